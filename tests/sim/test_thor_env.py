import numpy as np
import pytest

pytest.importorskip("open3d", reason="needs the sim extra")
pytest.importorskip("gymnasium", reason="needs the sim extra")

import scenemem as sm
from scenemem.cli import main
from scenemem.sim import grid
from scenemem.sim.actions import TURN_LEFT, Interact
from scenemem.sim.axes import UNITY_TO_WORLD
from scenemem.sim.generate import generate_room
from scenemem.sim.raycast_env import RaycastEnvironment
from scenemem.sim.thor_dump import dump_rooms
from scenemem.sim.thor_env import ThorEnvironment
from scenemem.sim.thor_metadata import load_rooms
from tests.thor_stand_in import StandIn

KITCHEN = generate_room("kitchen", 0)


def test_both_environments_show_the_same_from_the_same_seed():
    thor, own = ThorEnvironment(StandIn(KITCHEN)), RaycastEnvironment(KITCHEN, 120, 120)
    (a, _), (b, _) = thor.reset(seed=3), own.reset(seed=3)
    np.testing.assert_allclose(a.frame.depth, b.frame.depth, atol=1e-4)
    assert a.detections.categories == b.detections.categories


def test_noisy_frames_keep_the_way_back_to_unity():
    seen, _ = ThorEnvironment(StandIn(KITCHEN), noise="hard").reset(seed=0)
    np.testing.assert_array_equal(seen.frame.source_to_world, UNITY_TO_WORLD)


def test_interactions_reach_the_controller_and_its_refusals_come_back():
    controller = StandIn(KITCHEN)
    with ThorEnvironment(controller, "FloorPlan2", ids=True) as env:
        found = env.reset(seed=3)[0].detections
        env.step(Interact("turn on", found.masks[1]))
        assert env.truth.states == {found.ids[1]: {"on"}}
        assert env.step(Interact("pick up", 0))[0].held == found.categories[0]
        assert controller.sent[-1] == ("PickupObject", {"objectId": found.ids[0]})
        assert env.truth.held == found.ids[0] and found.ids[0] not in env.truth.room.by_name
        controller.failing["Teleport"] = "Cannot teleport due to hand object collision."
        assert "hand object" in env.step(TURN_LEFT)[0].error
    env.close()
    assert (controller.scene, controller.stops) == ("FloorPlan2", 1)


def test_the_command_saves_rooms_that_load_and_goes_on_where_it_stopped(tmp_path, monkeypatch, capsys):
    controller = StandIn(KITCHEN)
    monkeypatch.setattr("ai2thor.controller.Controller", lambda platform: controller)
    for arguments, saved in ((["--room", "FloorPlan2"], "1 room"), ([], "2 rooms")):
        with pytest.raises(SystemExit, match="0"):
            main(["thor-rooms", str(tmp_path / "rooms"), *arguments])
        assert f"saved {saved}" in capsys.readouterr().out
    rooms = load_rooms(tmp_path / "rooms")
    assert [room.name for room in rooms] == controller.ithor_scenes() and controller.stops == 2
    assert set(rooms[0].by_name) == set(KITCHEN.by_name)
    assert set(rooms[0].reachable) == set(map(tuple, grid.reachable(KITCHEN).tolist()))


def test_an_unknown_room_is_refused(tmp_path):
    with pytest.raises(sm.InputError, match="Kitchen1"):
        list(dump_rooms(StandIn(KITCHEN), tmp_path, ["Kitchen1"]))
