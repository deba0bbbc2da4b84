"""Pose files. A pose of None is a frame that the tracker lost."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from scenemem.io.images import frame_number
from scenemem.io.table import Table, read_table
from scenemem.io.text import Row, blaming, read_numbers, read_rows, read_text
from scenemem.model.arrays import Array, rigid_transform
from scenemem.model.errors import InputError
from scenemem.model.frame import unix_seconds

QUATERNION_TOLERANCE = 0.02  # of its length; files round to as few as two decimals
_POSE_WIDTHS = (7, 12, 16)  # position and quaternion, 3x4, 4x4; one more with a timestamp in front
POSE_COLUMNS = ("x", "y", "z", "qx", "qy", "qz", "qw")
_ALIASES = {
    **{start + axis: axis for start in ("t", "p", "pos", "position", "prsr") for axis in "xyz"},
    **{start + axis: f"q{axis}" for start in ("quat", "orientation", "qrs") for axis in "xyzw"},
    **dict.fromkeys(("t", "ts", "time", "times", "stamp", "timestamps"), "timestamp"),
    **dict.fromkeys(("file", "filename", "image", "index", "frameid", "framenumber"), "frame"),
}
_TIME_UNIT = re.compile(r"\b(?i:ts?|time\w*|stamp)\s*[\[(](ms|us|ns)[\])]")
_PER_SECOND = {"ms": 1e3, "us": 1e6, "ns": 1e9}
_W_FIRST = re.compile(r"\b(\w*)w\W+\1x\W+\1y\W+\1z\b", re.IGNORECASE)


class Stamped(NamedTuple):
    timestamp: float | None
    pose: Array | None


def to_pose(numbers: ArrayLike, where: object) -> Array | None:
    """A 4x4 from `tx ty tz qx qy qz qw`, or from the 12 or 16 numbers of a matrix, row by row."""
    values = np.ravel(numbers)
    if not np.isfinite(values).all() or not values.any():
        return None
    pose = np.eye(4)
    with blaming(where):
        if len(values) != 7:
            pose.flat[: len(values)] = values
            return rigid_transform("the pose", pose)
        length = np.linalg.norm(values[3:])
        if abs(length - 1) > QUATERNION_TOLERANCE:
            raise InputError(f"the quaternion has length {length:.3g}; the order is tx ty tz qx qy qz qw")
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(values[3:]).as_matrix(), values[:3]
    return pose


def read_pose(path: Path) -> Array | None:
    """A file that holds one matrix."""
    return to_pose(read_numbers(path, 12, 16), path)


def read_trajectory(path: Path) -> list[Stamped]:
    """A file with a pose on each line, with or without timestamps, or with 4x4 matrices below each other.

    Under a header, columns go by their names.
    """
    table = read_table(path, POSE_COLUMNS, _ALIASES)
    rows = read_rows(path) if table is None else table.rows
    if not rows:
        raise InputError(f"{path} holds no poses")
    if table is not None:
        return _named(table)
    if rows[0].words[-1].isalpha() and rows[0].words[-1].lower() not in ("nan", "inf"):
        raise InputError(f"{rows[0].where}: expected numbers, or a header that names tx ty tz qx qy qz qw")
    width = len(rows[0].numbers())
    if width == 4:
        return [Stamped(None, matrix_of(rows[start : start + 4])) for start in range(0, len(rows), 4)]
    if width not in _POSE_WIDTHS and width - 1 not in _POSE_WIDTHS:
        raise InputError(
            f"{rows[0].where}: a pose is tx ty tz qx qy qz qw or a 3x4 or 4x4 matrix, "
            f"with or without a timestamp in front, got {width} numbers"
        )
    if width in (7, 8) and (named := _W_FIRST.search(read_text(path))):
        raise InputError(
            f"{path} says {named[0]!r}, but has no header that names each column, "
            "such as: timestamp tx ty tz qw qx qy qz"
        )
    return [_stamped(row, width) for row in rows]


def matrix_of(rows: list[Row]) -> Array | None:
    if len(rows) != 4 or any(len(row.words) != 4 for row in rows):
        raise InputError(f"{rows[0].where}: expected four lines of four numbers; is the file truncated?")
    return to_pose([row.numbers() for row in rows], rows[0].where)


def require_pose_count(path: Path, poses: int, images: int) -> None:
    if poses != images:
        raise InputError(
            f"{path} has {poses} poses but there are {images} depth images; "
            "is it truncated, or an image missing?"
        )


def _named(table: Table) -> list[Stamped]:
    first, *rest = table.header
    if first != "frame" and set(rest) == set(POSE_COLUMNS):  # a number in front is the time, as ever
        table = table._replace(header=["timestamp", *rest])
    if "frame" in table.header:
        at = table.header.index("frame")
        table.rows.sort(key=lambda row: frame_number("".join(row.words[at : at + 1])))
    per_second = _PER_SECOND[unit[1]] if (unit := _TIME_UNIT.search(table.line)) else 1
    trajectory = []
    for where, row in table.columns(("timestamp", *POSE_COLUMNS)):
        if (time := row.get("timestamp")) is not None:
            with blaming(where):
                time = unix_seconds("the timestamp", time / per_second)
        trajectory.append(Stamped(time, to_pose([row[name] for name in POSE_COLUMNS], where)))
    return trajectory


def _stamped(row: Row, width: int) -> Stamped:
    numbers = row.numbers()
    if len(numbers) != width:
        raise InputError(f"{row.where}: expected {width} numbers, as on the first line, got {len(numbers)}")
    if width in _POSE_WIDTHS:
        return Stamped(None, to_pose(numbers, row.where))
    with blaming(row.where):
        timestamp = unix_seconds("the timestamp", numbers[0])
    return Stamped(timestamp, to_pose(numbers[1:], row.where))
