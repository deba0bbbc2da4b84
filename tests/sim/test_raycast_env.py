"""Hands and appliances in the ray-cast environment."""

import math

import numpy as np
import pytest

pytest.importorskip("open3d", reason="needs the sim extra")
pytest.importorskip("gymnasium", reason="needs the sim extra")

import scenemem as sm
from scenemem.model.box import Box
from scenemem.sim.actions import LOOK_UP, TURN_LEFT, AgentPose, Interact
from scenemem.sim.generate import generate_room
from scenemem.sim.raycast_env import RaycastEnvironment
from scenemem.sim.rearrange import rearranged
from scenemem.sim.room import Rect, Room, Thing, walls_around
from scenemem.sim.support import volume
from scenemem.sim.thor_metadata import load_room

KITCHEN = generate_room("kitchen", 5)


def do(env, verb, category):
    """Go to where the largest thing of the category shows, and act on it."""
    truth = env.truth
    for thing in sorted((t for t in truth.room.things if t.category == category), key=volume, reverse=True):
        offsets = np.array(thing.box.center[:2]) - truth.reachable
        for index in np.abs(np.linalg.norm(offsets, axis=1) - 0.9).argsort()[:12]:
            env.step(AgentPose(*truth.reachable[index], math.atan2(*offsets[index, ::-1])))
            if thing.name in env.truth.sources:
                return env.step(Interact(verb, env.truth.sources.index(thing.name)))[0]
    raise AssertionError(f"no {category} can be seen")


def run(env, *plan):
    for verb, category in plan:
        seen = do(env, verb, category)
        assert seen.error is None, (verb, category)
    return seen


def started(room=KITCHEN, **options):
    env = RaycastEnvironment(room, 160, 160, **options)
    env.reset(seed=0)
    return env


@pytest.fixture(params=["generated", "FloorPlan1"])
def kitchen(request):
    if request.param == "generated":
        return started()
    return started(load_room(request.getfixturevalue("data_dir") / "ithor/events/FloorPlan1.json.gz"))


def test_a_held_thing_stays_before_the_camera_until_it_is_put_down():
    env = started(ids=True)
    assert run(env, ("pick up", "mug")).held == "mug"
    name = env.truth.held
    views = [env.step(action)[0] for action in (TURN_LEFT, LOOK_UP)]
    first, second = (view.detections.masks[view.detections.ids.index(name)] for view in views)
    assert (first == second).all() and first.sum() > 100 and views[0].frame.depth[first].max() < 0.5
    assert name not in env.truth.room.by_name
    assert run(env, ("put", "counter top")).held is None
    mug = env.truth.room.thing(name)
    assert mug.box.bottom == pytest.approx(env.truth.room.thing(mug.parents[0]).box.top, abs=1e-3)


def test_cleaning_heating_and_cooling(kitchen):
    run(kitchen, ("pick up", "mug"))
    mug = kitchen.truth.held
    run(kitchen, ("put", "sink basin"), ("turn on", "faucet"), ("turn off", "faucet"))
    assert kitchen.truth.states[mug] == {"clean"}
    for appliance, between, state in (("microwave", ("turn on", "turn off"), "hot"), ("fridge", (), "cold")):
        go_and_take(kitchen, mug)
        run(kitchen, ("open", appliance), ("put", appliance), ("close", appliance))
        assert mug not in kitchen.truth.sources
        run(kitchen, *((verb, appliance) for verb in (*between, "open")))
        assert kitchen.truth.states[mug] == {"clean", state}


def go_and_take(env, name):
    x, y, _ = env.truth.room.thing(name).box.center
    for px, py in sorted(env.truth.reachable.tolist(), key=lambda place: math.dist(place, (x, y)))[:40]:
        env.step(AgentPose(px, py, math.atan2(y - py, x - px)))
        if env.step(Interact("pick up", name))[0].error is None:
            return
    raise AssertionError(f"{name} cannot be taken")


def test_slicing_needs_a_knife_and_a_slice_is_carried_in_a_mug(kitchen):
    assert "knife" in do(kitchen, "slice", "apple").error
    run(
        kitchen,
        ("pick up", "butter knife"),
        ("slice", "apple"),
        ("put", "counter top"),
        ("pick up", "apple sliced"),
    )
    piece = kitchen.truth.held
    assert kitchen.truth.states[piece] == {"sliced"}
    run(kitchen, ("put", "mug"))
    (mug,) = kitchen.truth.room.thing(piece).parents
    go_and_take(kitchen, mug)
    assert piece not in kitchen.truth.room.by_name
    run(kitchen, ("put", "counter top"))
    assert kitchen.truth.room.thing(piece).parents == (mug,)


def test_a_thing_is_not_put_behind_the_open_door():
    env = started(generate_room("kitchen", 2))  # its microwave stands in a corner
    run(env, ("pick up", "mug"))
    mug = env.truth.held
    run(env, ("open", "microwave"), ("put", "microwave"))
    go_and_take(env, mug)
    assert env.truth.held == mug


def test_refusals_say_why_and_leave_the_room_alone():
    env = started()
    for verb, category, error in [
        ("put", "counter top", "hand is empty"),
        ("pick up", "fridge", "cannot be picked up"),
        ("open", "mug", "does not open"),
        ("close", "fridge", "already closed"),
        ("turn on", "mug", "no switch"),
    ]:
        assert error in do(env, verb, category).error
    assert env.truth.room is KITCHEN
    run(env, ("pick up", "mug"))
    assert "is closed" in do(env, "put", "fridge").error
    assert "already holds" in do(env, "pick up", "apple").error


def test_reset_restores_the_room_or_takes_another():
    env = started()
    run(env, ("pick up", "mug"))
    assert env.reset()[0].held is None and env.truth.room is KITCHEN
    later = rearranged(KITCHEN)
    env.reset(options={"room": later})
    assert env.truth.room is later
    with pytest.raises(sm.InputError, match="load_room"):
        env.reset(options={"room": "FloorPlan1"})


def test_a_box_on_the_floor_is_lifted_with_what_was_put_in_it():
    floor = Rect(0, 0, 3, 3)
    flags = {"pickupable": True, "receptacle": True, "openable": True, "is_open": True}
    box = Thing("box", "box", Box((1, 1, 0.15), (0.4, 0.4, 0.3)), **flags)
    ball = Thing("ball", "basket ball", Box((2, 2, 0.1), (0.2, 0.2, 0.2)), pickupable=True)
    env = started(Room("bare", [box, ball], walls_around(floor), [floor]))
    run(env, ("pick up", "basket ball"), ("put", "box"), ("pick up", "box"))
    assert env.truth.room.things == ()
