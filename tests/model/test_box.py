import numpy as np
import pytest
from scipy.spatial import Delaunay

from scenemem.model.box import Box


def test_yaw_turns_counter_clockwise():
    box = Box((1, 2, 3), (4, 2, 1), np.pi / 2)
    assert (box.bottom, box.top, box.diagonal) == (2.5, 3.5, pytest.approx(21**0.5))
    np.testing.assert_allclose(
        box.corners()[:4], [(2, 0, 2.5), (2, 4, 2.5), (0, 4, 2.5), (0, 0, 2.5)], atol=1e-12
    )


@pytest.mark.parametrize("yaw", [0, 0.4, -2.0, np.pi])
def test_bounds_and_containment_agree_with_the_corners(yaw):
    box = Box((1, 2, 3), (4, 2, 1), yaw)
    corners = box.corners()
    points = np.random.default_rng(0).uniform(-2.5, 2.5, (2000, 3)) + box.center

    np.testing.assert_allclose(box.bounds(0.1), (corners.min(axis=0) - 0.1, corners.max(axis=0) + 0.1))
    assert (box.contains(points) == (Delaunay(corners).find_simplex(points) >= 0)).all()
    assert (box.contains(points, 0.5) == Box(box.center, (5, 3, 2), yaw).contains(points)).all()
