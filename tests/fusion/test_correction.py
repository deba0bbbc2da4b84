from collections import Counter

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import scenemem as sm
from tests.boxworld import CARD, MUG, STOOL, TABLE, around, categories, shot, state, triples

ROOM = [TABLE, MUG, CARD, STOOL]


def drift(share, metres):
    motion = np.eye(4)
    motion[:3, :3] = Rotation.from_euler("z", 8 * metres * share, degrees=True).as_matrix()
    motion[:3, 3] = np.array([0.8, 0.6, 0]) * metres * share
    return motion


def told(memory):
    return Counter((event.kind, event.category) for event in memory.events())


def drifted(memory, metres, sudden):
    """Two laps; returns the true poses by timestamp."""
    truth = {100.0 + step: around(30 * step, distance=2.0) for step in range(24)}
    for step, (time, pose) in enumerate(truth.items()):
        share = float(step >= 12) if sudden else step / 23
        memory.observe(*shot(ROOM, pose, time, claimed_pose=drift(share, metres) @ pose))
    return truth


@pytest.mark.parametrize(
    ("metres", "sudden", "every"), [(0.3, True, 1), (1.0, True, 1), (0.5, False, 1), (0.5, False, 4)]
)
def test_a_loop_closure_leaves_no_double_and_no_false_event(metres, sudden, every):
    memory = sm.SceneMemory(":memory:")
    truth = drifted(memory, metres, sudden)
    memory.correct_poses({time: truth[time] for time in [*list(truth)[::every], 123.0]})
    assert categories(memory) == ["credit card", "dining table", "mug", "stool"]
    for block, found in zip(ROOM, memory.objects(), strict=True):
        assert found.center == pytest.approx(block.center, abs=0.04)
        assert sorted(found.size) == pytest.approx(sorted(block.size), abs=0.08)
    steady = sm.SceneMemory(":memory:")
    drifted(steady, 0, sudden)
    assert told(memory) <= told(steady)
    assert not memory.objects(status="gone")
    assert {("mug", "standing_on", "dining table"), ("stool", "supported_by", "floor")} <= triples(memory)
    assert sorted(each.category for each in memory.structure()) == ["floor", *["wall"] * 4]


def test_a_correction_is_stored_and_a_second_one_moves_nothing(engine):
    with sm.SceneMemory(**engine) as memory:
        truth = drifted(memory, 0.3, True)
        memory.correct_poses(truth)
        corrected = state(memory)
    with sm.SceneMemory(**engine) as memory:
        assert state(memory) == corrected
        memory.correct_poses(truth)
        assert state(memory)[1] == corrected[1]


def test_unknown_timestamps_are_refused():
    memory = sm.SceneMemory(":memory:")
    memory.observe(*shot(ROOM, time=5))
    with pytest.raises(sm.InputError, match="none of these timestamps"):
        memory.correct_poses({6: np.eye(4)})
