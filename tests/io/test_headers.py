"""Headers over poses and intrinsics, as people write them."""

import numpy as np
import pytest

from scenemem import InputError
from scenemem.io.layouts.seven_scenes import _camera_numbers
from scenemem.io.poses import read_trajectory

HALF_TURN = [[-1, 0, 0, 1], [0, -1, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]]  # about z


@pytest.fixture
def saved(tmp_path):
    def save(*lines):
        (tmp_path / "file.txt").write_text("\n".join(lines))
        return tmp_path / "file.txt"

    return save


@pytest.mark.parametrize(
    "header",
    [
        "# timestamp tx ty tz qw qx qy qz (camera-to-world, metres)",
        "# timestamp tx ty tz qw qx qy qz, camera-to-world",
        "# timestamp, tx ty tz, qw qx qy qz",
        "# timestamp [tx ty tz] [qw qx qy qz]",
        "# timestamp pos_x pos_y pos_z quat_w quat_x quat_y quat_z",
        "#timestamp, p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], q_RS_y [], q_RS_z []",
        "timestamp x y z qw qx qy qz # metres, c2w",
    ],
)
def test_w_may_come_first(saved, header):
    [(time, pose)] = read_trajectory(saved(header, "5 1 2 3 0 0 0 1"))
    assert time == 5
    np.testing.assert_allclose(pose, HALF_TURN, atol=1e-9)


@pytest.mark.parametrize(
    "comment", ["# timestamp x y z w x y z", "# rotations are rot_w, rot_x, rot_y, rot_z"]
)
def test_a_comment_that_puts_w_first_is_not_passed_over(saved, comment):
    with pytest.raises(InputError, match="no header that names each column"):
        read_trajectory(saved(comment, "5 1 2 3 0 0 0 1"))


@pytest.mark.parametrize(("name", "spelling"), [("frame", "{}"), ("file", "depth/{}.png")])
def test_rows_sort_by_their_frame_which_is_no_clock(saved, name, spelling):
    rows = [f"{spelling.format(number)},{number},0,0,0,0,0,1" for number in (1, 10, 2)]
    trajectory = read_trajectory(saved(f"{name},x,y,z,qx,qy,qz,qw", *rows))
    assert [(time, pose[0, 3]) for time, pose in trajectory] == [(None, 1), (None, 2), (None, 10)]


@pytest.mark.parametrize(("columns", "seconds"), [("time (ms),gain", 0.1), ("time,exposure [ms]", 100)])
def test_a_time_has_its_own_unit(saved, columns, seconds):
    [(time, _)] = read_trajectory(saved(f"{columns},x,y,z,qx,qy,qz,qw", "100,7,0,0,0,0,0,0,1"))
    assert time == seconds


def test_intrinsics_go_by_their_names(saved):
    assert _camera_numbers(saved("# fx cx fy cy", "30 15 31 11")).tolist() == [30, 31, 15, 11]
