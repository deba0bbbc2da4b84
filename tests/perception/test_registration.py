import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.perception.registration import color_pixels

K = np.array([[100.0, 0, 39.5], [0, 100, 29.5], [0, 0, 1]])


def rig(depth, color_intrinsics=K, shift=(0, 0, 0), turn=(0, 0, 0)):
    transform = np.eye(4)
    transform[:3, :3] = Rotation.from_rotvec(turn).as_matrix()
    transform[:3, 3] = shift
    return Frame(depth, K, np.eye(4), color_intrinsics=color_intrinsics, depth_to_color=transform)


def test_agrees_with_plain_projection():
    wide = np.array([[260.0, 0, 81], [0, 255, 58], [0, 0, 1]])
    frame = rig(np.full((60, 80), 2.0), wide, (0.03, -0.01, 0.005), (0.01, -0.02, 0.015))
    v, u = np.mgrid[:60, :80]
    points = 2.0 * np.stack([u, v, np.ones_like(u)], -1) @ np.linalg.inv(K).T
    image = (points @ frame.depth_to_color[:3, :3].T + frame.depth_to_color[:3, 3]) @ wide.T
    x, y = np.moveaxis(np.rint(image[..., :2] / image[..., 2:]), -1, 0)
    expected = np.where((x >= 0) & (x < 160) & (y >= 0) & (y < 120), y * 160 + x, -1)

    pixels = color_pixels(frame, (120, 160))

    assert pixels.dtype == np.int32
    assert 0.1 < (expected < 0).mean() < 0.9
    assert (pixels == expected).mean() > 0.999


@pytest.mark.parametrize("zoom", [1, 3])
def test_the_wall_behind_a_post_is_hidden_from_the_colour_camera(zoom):
    depth = np.full((60, 80), 2.0)
    depth[:, 30:50] = 1.0
    pixels = color_pixels(rig(depth, np.diag([zoom, zoom, 1]) @ K, (0.1, 0, 0)), (60 * zoom, 100 * zoom))
    # The post shifts by 10 px and the wall by 5, so the post covers 5 px of wall.
    assert np.flatnonzero(pixels[30] < 0).tolist() == [50, 51, 52, 53, 54]


def test_holes_and_points_behind_the_colour_camera_see_nothing():
    depth = np.full((60, 80), 2.0)
    depth[10, 10] = 0
    assert np.argwhere(color_pixels(rig(depth), (60, 80)) < 0).tolist() == [[10, 10]]
    assert (color_pixels(rig(depth, shift=(0, 0, -3)), (60, 80)) == -1).all()


def test_registered_colour_maps_to_itself():
    frame = Frame(np.ones((60, 80)), K, np.eye(4))
    assert (color_pixels(frame, (60, 80)).ravel() == np.arange(4800)).all()
    with pytest.raises(InputError, match="color_intrinsics"):
        color_pixels(frame, (120, 160))
