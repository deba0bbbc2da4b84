import math
from itertools import pairwise

import numpy as np
import pytest

import scenemem as sm
from scenemem.model.axes import camera_pose
from scenemem.spatial import FREE, OCCUPIED, UNKNOWN
from scenemem.spatial.grid import gaps
from tests.boxworld import MUG, TABLE, Block, one, shot, walk
from tests.spatial.flat import DOOR, FLAT, turn


def along(path):
    return np.concatenate([np.linspace(a, b, 400) for a, b in pairwise(path.points)])


def test_an_empty_memory_has_empty_maps():
    memory = sm.SceneMemory(":memory:")
    maps = memory.maps()
    for grid in (maps.feasible, maps.occupancy, maps.semantic, maps.heights, maps.last_seen, maps.assumed):
        assert grid.shape == (0, 0)
    assert maps.feasible.at((1, 2)) == UNKNOWN
    assert maps.cloud.points.shape == (0, 3)
    assert maps.path((0, 0), (1, 1)) is None
    assert memory.rooms() == []
    key, box = memory.add("key"), memory.add("box", center=(1, 1, 0.2), size=(0.4, 0.4, 0.4))
    maps = memory.maps()
    assert [maps.path(goal=key), maps.path((0, 0), key.id), maps.path((0, 0), box)] == [None] * 3
    assert (maps.semantic.at((1, 1)), maps.feasible.at((1, 1))) == (box.id, OCCUPIED)


def test_small_things_show_on_large_ones():
    memory = sm.SceneMemory(":memory:")
    walk(memory, [TABLE, MUG])
    maps = memory.maps()
    ids = maps.semantic.at([MUG.center, (-0.5, 0, 0), (0, 2, 0)])
    assert [maps.categories.get(id) for id in ids] == ["mug", "dining table", None]
    assert np.array_equal(maps.cloud.points[maps.cloud.ids == ids[0]], memory.points(ids[0]))
    assert maps.heights.at((-0.5, 0)) == pytest.approx(0.8, abs=0.06)
    assert maps.feasible.to_world(maps.feasible.to_cell((0.31, -0.49))) == pytest.approx((0.325, -0.475))


def test_a_low_robot_passes_under_a_shelf():
    memory = sm.SceneMemory(":memory:", check_frames=False)
    shelf = Block(None, (2, 0, 0.9), (0.6, 2, 0.1))
    memory.observe(*shot([shelf], camera_pose((-0.5, 0, 1.3), 0, 0.3)))
    assert [memory.maps(height=h).feasible.at((1.8, 0)) for h in (0.5, 1.5)] == [FREE, OCCUPIED]


def test_a_path_takes_the_doorway_and_keeps_its_distance(flat):
    maps = flat.maps(radius=0.25)
    path = maps.path((-3, 3), (3, -3))
    assert path.points[[0, -1]].tolist() == [[-3, 3], [3, -3]]
    assert math.dist((-3, 3), (3, -3)) < path.length < 9.2
    assert (maps.feasible.at(along(path)) == FREE).all()
    assert min(gaps(sm.Box(block.center, block.size), along(path)).min() for block in FLAT) >= 0.25
    assert flat.maps(radius=0.5).path((-3, 3), (3, -3)) is None
    assert maps.distances((-3, 3)).at((3, -3)) >= path.length


def test_a_path_to_an_object_ends_facing_it_on_its_side_of_the_wall(flat):
    painting = one(flat, "painting")
    path = flat.maps().path((-0.6, 2), painting)
    assert 0.25 < path.points[-1, 0] < 1.1
    towards = painting.center - path.pose[:3, 3]
    assert path.pose[:3, 2] == pytest.approx(towards / np.linalg.norm(towards))
    assert path.yaw == pytest.approx(math.atan2(towards[1], towards[0]))


def test_goals_that_are_solid_or_unseen_have_no_path(flat):
    maps = flat.maps()
    assert [maps.path(goal=goal) for goal in ((0, 2), (9, 9), (2.9, 2.9))] == [None] * 3
    assert math.dist(maps.path(goal=(2.9, 2.9), reach=1.5).points[-1], (2.9, 2.9)) < 1.5


def test_a_robot_backs_away_from_a_wall_and_may_stay_where_it_is(flat):
    maps = flat.maps()
    assert maps.feasible.at((0.2, -2)) == OCCUPIED
    assert maps.path((0.2, -2), (2, -2)).length == pytest.approx(1.8, abs=0.1)
    assert maps.path((2, -2), (2, -2)).length == 0


@pytest.mark.parametrize("pitch", [0.0, 0.5])
def test_a_path_leaves_the_place_of_the_only_frame(pitch):
    memory = sm.SceneMemory(":memory:")
    memory.observe(*shot([], camera_pose((-1, 0, 1.3), 0, pitch)))
    maps = memory.maps()
    assert maps.assumed.at((-1, 0))
    assert maps.path(goal=(2.5, 0)).length == pytest.approx(3.5, abs=0.05)
    assert maps.path(goal=(-2.5, 0)) is None


def test_a_closed_door_cuts_the_way_but_not_in_earlier_maps(flat):
    before = flat.maps()
    flat.observe_all(frames := turn(2, 0, [*FLAT, DOOR]))
    assert flat.maps().path(goal=(-2, 2)) is None
    assert before.path(goal=(-2, 2)) is not None
    seen = flat.maps().last_seen
    assert seen.at((9, 9)) < seen.at((-3, -3)) < seen.at((0.06, 0)) <= frames[-1][0].timestamp
    with pytest.raises(ValueError, match="read-only"):
        before.feasible.values[0, 0] = FREE


def test_a_scene_too_wide_for_one_map_comes_in_parts(flat):
    flat.add("shed", center=(900, 900, 1), size=(2, 2, 2))
    with pytest.raises(sm.InputError, match="within="):
        flat.maps()
    near = flat.maps(within=3)
    assert max(near.feasible.shape) <= 9 * 16
    assert near.path(goal=(1, 0)) is not None


def test_bad_arguments_name_their_cause(flat):
    maps = flat.maps()
    for call, cause in [
        (lambda: flat.maps(radius=-1), "radius must be metres"),
        (lambda: flat.maps(height=150), "height must be metres"),
        (lambda: flat.maps(floor=math.nan), "floor must be metres"),
        (lambda: maps.path((0, 0)), "needs a goal"),
        (lambda: maps.path(goal=9999), "no present object with id 9999"),
        (lambda: maps.path(goal="bed"), "goal must be"),
        (lambda: maps.path((1, 2, 3, 4), (0, 0)), "start must be"),
        (lambda: maps.path((math.nan, 0), (0, 0)), "NaN"),
        (lambda: maps.at([(0, 0)]), "shape"),
    ]:
        with pytest.raises(sm.InputError, match=cause):
            call()
