import numpy as np
import pytest

from scenemem.viewer.detail import MOST_NEAR_BATCHES, MOST_POINTS, Detail
from scenemem.viewer.mirror import Item
from tests.drawing.test_sheet import thing

SURFACE = np.zeros((20_000, 3), np.float32)


def row(count):
    """A batch every metre."""
    return Detail([Item(thing(n, "shelf", (n, 0, 1)), n, np.zeros((8, 3)), SURFACE) for n in range(count)])


@pytest.mark.parametrize("count", [0, 5])
def test_a_small_scene_is_drawn_whole_from_anywhere(count):
    assert row(count).strides(np.array([0, 0, 500])) == dict.fromkeys(range(count), 1)


def test_a_large_scene_keeps_to_the_budget_but_for_what_is_near():
    detail = row(100)
    drawn = sum(len(SURFACE[::stride]) for stride in detail.strides(np.array([50, 0, 500])).values())
    assert MOST_POINTS / 2 < drawn <= MOST_POINTS
    whole = [batch for batch, stride in detail.strides(np.array([50.4, 0, 2])).items() if stride == 1]
    assert whole == [49, 50, 51, 52] and len(whole) == MOST_NEAR_BATCHES
