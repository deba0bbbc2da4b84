"""What both environments promise."""

import math
import runpy
from pathlib import Path

import numpy as np
import pytest

import scenemem as sm

pytest.importorskip("open3d", reason="needs the sim extra")
pytest.importorskip("gymnasium", reason="needs the sim extra")

from gymnasium.utils.env_checker import check_env

from scenemem.sim.actions import ACTIONS, AHEAD, LOOK_DOWN, LOOK_UP, STOP, AgentPose, Interact, Move
from scenemem.sim.generate import generate_room
from scenemem.sim.raycast_env import RaycastEnvironment
from scenemem.sim.room import Rect, Room, walls_around
from scenemem.sim.thor_env import ThorEnvironment

KITCHEN = generate_room("kitchen", 0)
EMPTY = Room("empty", (), walls_around(Rect(0, 0, 2, 2)), [Rect(0, 0, 2, 2)])


@pytest.fixture(params=["ray-cast", "thor"])
def make(request):
    if request.param == "ray-cast":
        return lambda room, **options: RaycastEnvironment(room, 120, 120, **options)
    from tests.thor_stand_in import StandIn

    return lambda room, **options: ThorEnvironment(StandIn(room), **options)


@pytest.mark.parametrize("noise", ["none", "standard"])
def test_gymnasium_accepts_it(make, noise):
    check_env(make(KITCHEN, noise=noise), skip_render_check=True)


def test_the_seed_decides_start_and_noise(make):
    env = make(KITCHEN, noise="standard")
    first, again, other = (env.reset(seed=seed)[0] for seed in (1, 1, 2))
    assert first == again != other
    assert first.frame.timestamp < again.frame.timestamp


def test_moves_are_relative_to_the_heading_and_stay_on_the_grid(make):
    env = make(EMPTY)
    env.reset(options={"start": AgentPose(1, 1, math.pi / 2)})
    assert env.step(Move(2, turn=-1))[0].agent[:3] == pytest.approx((0.75, 1, math.pi / 4))
    seen = env.step(ACTIONS.index(AHEAD))[0]
    assert seen.agent[:2] == pytest.approx((1, 1.25))
    assert AgentPose.of_camera(seen.frame.pose) == pytest.approx(seen.agent)


def test_impossible_actions_are_reported_and_change_nothing(make):
    env = make(EMPTY)
    start, _ = env.reset(options={"start": AgentPose(1.75, 1, 0, math.radians(60))})
    for action, error in [
        (Move(0, turn=2), "blocked"),
        (LOOK_DOWN, "tilts"),
        (AgentPose(5, 5), "no free floor"),
        (Interact("open", 0), "no such thing"),
        (Interact("open", "fridge"), "no such thing"),
        (Interact("open", np.ones((120, 120))), "no such thing"),
    ]:
        seen, _, ended, _, info = env.step(action)
        assert error in seen.error and not info["success"] and not ended
        assert seen.agent == start.agent
    seen = env.step(LOOK_UP)[0]
    assert seen.error is None and seen.agent.pitch == pytest.approx(math.radians(30))


def test_episodes_end(make):
    env = make(EMPTY, max_steps=2)
    env.reset(seed=0)
    assert [env.step(action)[2:4] for action in (AHEAD, AHEAD)] == [(False, False), (False, True)]
    env.reset()
    assert env.step(STOP)[2:4] == (True, False)


def test_mistakes_of_the_caller_raise(make):
    env = make(EMPTY)
    with pytest.raises(sm.InputError, match="reset"):
        env.step(0)
    with pytest.raises(sm.InputError, match="no free floor"):
        env.reset(options={"start": AgentPose(9, 9)})
    env.reset()
    for action in (-1, len(ACTIONS), "MoveAhead", AgentPose(math.nan, 0)):
        with pytest.raises(sm.InputError):
            env.step(action)


def test_an_observation_holds_no_truth(make):
    env = make(KITCHEN, noise="standard")
    found = env.reset(seed=3)[0].detections
    assert type(found) is sm.Detections and found.ids is None
    assert len(found) == len(env.truth.sources) > 0
    assert set(env.truth.sources) - {None} <= set(env.truth.room.by_name)


def test_the_example_loop_remembers_things_where_they_are(make):
    run = runpy.run_path(str(Path(__file__).parents[2] / "examples/agent_loop.py"))["run"]
    with make(KITCHEN) as env, sm.SceneMemory(":memory:") as memory:
        run(env, memory)
        (fridge,), (true,) = memory.objects("fridge"), (t for t in KITCHEN.things if t.category == "fridge")
        assert true.box.contains(np.array([fridge.center]), 0.05).all()
