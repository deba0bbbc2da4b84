import math

import numpy as np
import pytest

import scenemem as sm
from scenemem.exploration import PlannerSettings, next_view
from scenemem.exploration.likely import holders_of, is_a
from scenemem.sim.actions import AgentPose
from scenemem.spatial import FREE
from tests.exploration.rooms import room_of, thing, two_rooms


def look_round(memory, env, x, y):
    env.reset(seed=0)
    for quarter in range(4):
        seen = env.step(AgentPose(x, y, quarter * math.pi / 2))[0]
        memory.observe(seen.frame, seen.detections)


def test_following_it_covers_the_rooms_ends_and_starts_again_much_later(memory, environment):
    env, avoid = environment(two_rooms()), []
    look_round(memory, env, 1.75, 0.75)
    for _ in range(80):
        if (view := next_view(memory, avoid=avoid)) is None:
            break
        assert (memory.maps(height=1.6).feasible.at(view.path[1:]) == FREE).all()
        assert np.allclose(view.path[-1], view.position)
        seen = env.step(AgentPose.of_camera(view.pose))[0]
        avoid += [view.pose] * bool(seen.error)
        memory.observe(seen.frame, seen.detections)
    assert view is None
    assert len(memory.objects("mug")) == 1
    assert next_view(memory, now=memory.latest + 86_400).worth > 0.2
    to_mug = next_view(memory, find="mug")
    assert to_mug.reason == "the sought object"
    assert math.dist(to_mug.position, (4.2, 0.6)) < 1.2


@pytest.mark.parametrize(("find", "east"), [("pillow", False), ("pen", True)])
def test_a_search_goes_to_the_likely_furniture(memory, environment, find, east):
    bed, desk = thing("bed", 0.7, 1.5, (1.3, 1.9, 0.6)), thing("desk", 6.5, 1.5, (0.8, 1.6, 0.75))
    look_round(memory, environment(room_of(bed, desk, size=(7.0, 3.0))), 3.75, 1.5)
    x, _ = next_view(memory, find=find).position
    assert x > 4.5 if east else x < 3


def test_a_doubtful_object_is_looked_at_again(memory, environment):
    env = environment(room_of(thing("box", 3.6, 1.5, (0.3, 0.3, 0.3))))
    seen, _ = env.reset(options={"start": AgentPose(0.5, 1.5, 0.0)})
    memory.observe(seen.frame, sm.Detections(seen.detections.masks, ["box"], [0.4]))
    view = next_view(memory, settings=PlannerSettings(unseen=0, tops=0, furniture=0, bare=0))
    assert view.reason == "doubtful objects"
    assert view.position[0] > 1.5


def test_views_keep_the_tilt_of_a_fixed_camera(memory, environment):
    seen, _ = environment(two_rooms()).reset(options={"start": AgentPose(1.75, 0.75, 0.0, 0.2)})
    memory.observe(seen.frame, seen.detections)
    assert AgentPose.of_camera(next_view(memory).pose).pitch == pytest.approx(0.2)


def test_a_place_to_avoid_is_not_offered(memory, environment):
    look_round(memory, environment(two_rooms()), 1.75, 0.75)
    first = next_view(memory)
    assert math.dist(next_view(memory, avoid=[first.position]).position, first.position) > 0.4
    with pytest.raises(sm.InputError, match="a place to avoid"):
        next_view(memory, avoid=first.position)


def test_a_reopened_memory_gives_the_same_view(engine, environment):
    with sm.SceneMemory(**engine) as memory:
        look_round(memory, environment(two_rooms()), 1.75, 0.75)
        before = next_view(memory)
    with sm.SceneMemory(**engine, read_only=True) as memory:
        assert np.array_equal(next_view(memory).pose, before.pose)


def test_with_no_frame_it_says_so(memory):
    with pytest.raises(sm.InputError, match="seen no frame"):
        next_view(memory)


def test_a_frame_with_no_reading_is_no_error(memory):
    from scenemem.model.axes import camera_pose, intrinsics

    memory.observe(sm.Frame(np.zeros((48, 64)), intrinsics(64, 48, 60), camera_pose((0, 0, 1.5), 0.0)))
    view = next_view(memory)
    assert view is None or math.hypot(*view.position) < 0.5


def test_names_match_by_their_last_words():
    assert is_a("wine bottle", "bottle") and is_a("counter top", "countertop")
    assert not is_a("cupboard", "board")
    assert (holders_of("soap bottle")[0], holders_of("wine bottle")[0]) == ("sink", "counter top")
    assert holders_of("unicorn") == ()
