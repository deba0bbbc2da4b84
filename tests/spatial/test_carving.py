import numpy as np
import pytest

import scenemem as sm
from scenemem.spatial import FREE, OCCUPIED, UNKNOWN
from scenemem.spatial.carving import carve
from tests.boxworld import STOOL, TABLE, Block, K, around, one, pose, shot, trace, walk

BACK = pose((0, -2.5, 1.5), (0, 0, 0.2))
CRATE = Block(None, (0, 0, 0.25), (0.5, 0.5, 0.5))


@pytest.fixture
def memory():
    return sm.SceneMemory(":memory:", check_frames=False)


def test_space_is_free_before_a_surface_and_unknown_behind_it(memory):
    memory.observe(shot([CRATE], BACK)[0])
    points = [(0, -1, 0.55), (0.02, -0.24, 0.25), (0, 0, 0.25), (0, -3, 1), (0, 0, 50)]
    states = memory.maps().at(points).tolist()
    assert states[0] == FREE
    assert states[2:] == [UNKNOWN] * 3
    assert OCCUPIED in memory.maps().at([(0.02, y, 0.25) for y in (-0.26, -0.24)])


def test_what_is_taken_away_is_carved_out_and_what_is_brought_appears(memory):
    for blocks, here, there in (([CRATE], OCCUPIED, FREE), ([CRATE.at(1, 0)], FREE, OCCUPIED)):
        for angle in (0, 50):
            memory.observe(shot(blocks, around(angle, (0.4, 0, 0.2), 2.5))[0])
        assert memory.maps().feasible.at([(0, -0.2), (1, -0.2)]).tolist() == [here, there]


def test_a_late_frame_does_not_bring_back_what_has_left(memory):
    memory.observe(*shot([], BACK, time=100))
    memory.observe(*shot([CRATE], BACK, time=50))
    assert memory.maps().feasible.at((0, 0)) == FREE


def test_a_thin_pole_stays(memory):
    pole = Block(None, (0.011, 0.013, 0.6), (0.02, 0.02, 1.2))
    for angle in range(0, 360, 45):
        memory.observe(*shot([pole], around(angle, (0, 0, 0.4))))
        assert memory.maps().occupancy.at(pole.center) == OCCUPIED


def test_people_leave_no_trace(memory):
    memory.observe(*shot([], BACK))
    before = memory.maps().occupancy.values
    memory.observe(*shot([Block("person", (0, 0, 0.85), (0.5, 0.3, 1.7))], BACK))
    assert ((memory.maps().occupancy.values == OCCUPIED) <= (before == OCCUPIED)).all()


@pytest.mark.parametrize("label", ["stool", None])
def test_a_held_thing_leaves_no_trace(memory, label):
    walk(memory, [STOOL], (-30, 0))
    carried = Block(label, (0, -1.8, 0.9), (0.4, 0.4, 0.6))
    memory.observe(*shot([carried], BACK), held=[one(memory, "stool")])
    assert memory.maps().feasible.at((0, -1.9)) == FREE


def test_noise_in_a_known_room_writes_no_space():
    rng, known, writes = np.random.default_rng(0), {}, []
    views = [(camera, trace([TABLE, STOOL], camera)[0]) for camera in map(around, range(0, 360, 60))]
    for camera, depth in views * 8:
        noisy = depth + rng.normal(size=depth.shape) * (0.0012 + 0.0019 * (depth - 0.4) ** 2)
        shaken = camera.copy()
        shaken[:3, 3] += rng.normal(0, 0.005, 3)
        changed = carve(known, sm.Frame(noisy, K, shaken, timestamp=0))
        known |= changed
        writes.append(bool(changed))
    assert all(writes[:6])
    assert sum(writes[-18:]) <= 3


@pytest.mark.parametrize("shift", [(0, 0, -1.43), (-500.02, 9000, 3.55), (3, 3, -40)])
def test_the_floor_may_be_at_any_height(memory, shift):
    for angle in (0, 60):
        claimed = around(angle, distance=2.5)
        claimed[:3, 3] += shift
        memory.observe(*shot([TABLE], around(angle, distance=2.5), claimed_pose=claimed))
    maps = memory.maps()
    assert maps.floor == pytest.approx(shift[2], abs=0.02)
    assert maps.feasible.at(np.add([(0, 0, 0), (1.3, 0, 0)], shift)).tolist() == [OCCUPIED, FREE]


def test_space_follows_corrected_poses(memory):
    drifted = BACK.copy()
    drifted[0, 3] += 1.0
    memory.observe(*shot([CRATE], BACK, time=1, claimed_pose=drifted))
    (room,) = memory.rooms()
    assert memory.maps().feasible.at([(0, -0.2), (1, -0.2)]).tolist() == [FREE, OCCUPIED]
    memory.correct_poses({1: BACK})
    assert memory.maps().feasible.at([(0, -0.2), (1, -0.2)]).tolist() == [OCCUPIED, FREE]
    (moved,) = memory.rooms()
    assert (moved.id, moved.center[0]) == (room.id, pytest.approx(room.center[0] - 1, abs=0.2))
