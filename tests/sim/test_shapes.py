import numpy as np
import pytest

from scenemem.model.box import Box
from scenemem.sim.assembly import Assembly
from scenemem.sim.room import Rect, Room, Thing
from scenemem.sim.shapes import SHAPES


@pytest.mark.parametrize("category", sorted(SHAPES))
def test_each_shape_fills_its_box(category):
    box = Box((1, 2, 0.4), (0.5, 0.7, 0.8))
    room = Room("room", (Thing("it", category, box, facing=np.pi / 2),), (), (Rect(0, 0, 3, 3),))
    corners = Assembly(room).mesh("it").triangles.reshape(-1, 3)
    assert np.allclose([corners.min(axis=0), corners.max(axis=0)], box.bounds(), atol=0.005)
