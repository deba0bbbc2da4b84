"""7-Scenes, and the sets that borrow its names: `frame-N.depth.png`, `.color.png` and `.pose.txt`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from scenemem.io.axes import up_vector
from scenemem.io.images import COLOR_SUFFIXES, DEPTH_SUFFIXES, numbered, require_same_frames
from scenemem.io.listing import (
    NOMINAL_FRAME_RATE,
    Conventions,
    Entry,
    Listing,
    camera_matrix,
    nearby,
    nominal_time,
)
from scenemem.io.poses import read_pose
from scenemem.io.table import read_table
from scenemem.io.text import blaming, read_numbers
from scenemem.model.arrays import Array
from scenemem.model.errors import InputError

NAME = "7-Scenes"
SIGN = "frame-N.depth.png and frame-N.pose.txt"

DEPTH_INTRINSICS = (585.0, 585.0, 320.0, 240.0)  # as published
# The publishers did not calibrate their Kinect's colour camera. These align the edges in the colour and
# depth images of the red kitchen; its two halves give the same within 1 px and 4 mm.
COLOR_INTRINSICS = (527.0, 527.0, 323.0, 238.0)
DEPTH_TO_COLOR = ((1, 0, 0, -0.033), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))


def matches(folder: Path) -> bool:
    return any(any(part.glob("frame-*.depth.*")) for part in _sequences(folder))


def read(folder: Path) -> Listing:
    entries: list[Entry] = []
    sequences = _sequences(folder)
    for sequence in sequences:  # a scene's sequences share one world
        start = entries[-1].timestamp + 1 / NOMINAL_FRAME_RATE if entries else 0.0
        entries += read_frames(sequence, start)

    conventions = Conventions(depth_scale=1000.0)
    if gravity := nearby(folder, "gravity-direction.txt"):
        down = read_numbers(gravity, 3)
        with blaming(gravity):
            conventions = replace(conventions, up=up_vector(-down))
    if path := nearby(folder, "camera-intrinsics.txt"):
        intrinsics = camera_matrix(str(path), _camera_numbers(path))
        if not np.allclose(intrinsics, camera_matrix("intrinsics", DEPTH_INTRINSICS)):
            return Listing(entries, replace(conventions, intrinsics=intrinsics))  # another set's camera
    elif not sequences[0].resolve().name.startswith("seq-"):
        return Listing(entries, conventions)
    kinect = Conventions(DEPTH_INTRINSICS, color_intrinsics=COLOR_INTRINSICS, depth_to_color=DEPTH_TO_COLOR)
    return Listing(entries, conventions.overridden_by(kinect), (480, 640))


def read_frames(folder: Path, start_time: float = 0.0) -> list[Entry]:
    depths = numbered(folder, DEPTH_SUFFIXES, "frame-*.depth.*")
    colors = numbered(folder, COLOR_SUFFIXES, "frame-*.color.*")
    poses = numbered(folder, [".txt"], "frame-*.pose.*")
    if not poses:
        raise InputError(f"{folder} has no frame-N.pose.txt files")
    require_same_frames(depths, colors, poses)
    return [
        Entry(
            depth, read_pose(poses[number]), start_time + nominal_time(number, position), colors.get(number)
        )
        for position, (number, depth) in enumerate(depths.items())
    ]


def _sequences(folder: Path) -> list[Path]:
    return [path for path in numbered(folder, [""], "seq-*").values() if path.is_dir()] or [folder]


def _camera_numbers(path: Path) -> Array:
    """Four of them go by the names of a header, if there is one."""
    names = ("fx", "fy", "cx", "cy")
    if (table := read_table(path, names)) and len(table.rows) == 1:
        [(_, row)] = table.columns(names)
        return np.array([row[name] for name in names])
    return read_numbers(path, 4, 9, 16)
