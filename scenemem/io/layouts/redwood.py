"""Redwood and Open3D's reconstruction system: `depth/`, `image/` and a `.log` trajectory."""

from pathlib import Path

import msgspec
import numpy as np

from scenemem.io.images import DEPTH_SUFFIXES, color_images, numbered, require_same_frames
from scenemem.io.listing import Conventions, Entry, Listing, nominal_time
from scenemem.io.poses import matrix_of, require_pose_count
from scenemem.io.text import read_json, read_rows
from scenemem.model.arrays import Array
from scenemem.model.errors import InputError

NAME = "Redwood"
SIGN = "depth/ and trajectory.log"

PRIMESENSE_INTRINSICS = (525.0, 525.0, 319.5, 239.5)


class _Open3DCamera(msgspec.Struct):
    intrinsic_matrix: tuple[float, float, float, float, float, float, float, float, float]  # by columns


def matches(folder: Path) -> bool:
    return (folder / "depth").is_dir() and bool(_logs(folder))


def read(folder: Path) -> Listing:
    depths, colors = numbered(folder / "depth", DEPTH_SUFFIXES), color_images(folder)
    require_same_frames(depths, colors)
    log, *others = _logs(folder)
    if others:
        raise InputError(f"{folder} has several .log files; name the one with the poses trajectory.log")
    poses = _read_log(log)
    require_pose_count(log, len(poses), len(depths))
    entries = [
        Entry(depths[number], pose, nominal_time(number, position), colors.get(number))
        for position, (number, pose) in enumerate(zip(depths, poses, strict=True))
    ]
    for name in ("camera_intrinsic.json", "intrinsic.json"):
        if (folder / name).exists():
            columns = read_json(folder / name, _Open3DCamera).intrinsic_matrix
            return Listing(entries, Conventions(np.reshape(columns, (3, 3)).T, 1000.0))
    return Listing(entries, Conventions(PRIMESENSE_INTRINSICS, 1000.0), (480, 640))


def _logs(folder: Path) -> list[Path]:
    usual = [path for path in (folder / "trajectory.log", folder / "scene/trajectory.log") if path.is_file()]
    return usual[:1] or sorted(folder.glob("[!.]*.log"))


def _read_log(path: Path) -> list[Array | None]:
    rows = read_rows(path)
    poses = []
    for start in range(0, len(rows), 5):
        header, *matrix = rows[start : start + 5]
        if len(header.numbers()) != 3 or not matrix:
            raise InputError(f"{header.where}: expected three frame numbers, and a 4x4 matrix below them")
        poses.append(matrix_of(matrix))
    return poses
