"""ScanNet as its Python exporter writes it: `depth/`, `color/`, `pose/` and `intrinsic/`."""

from pathlib import Path

from scenemem.io.images import DEPTH_SUFFIXES, color_images, numbered, read_pixels, require_same_frames
from scenemem.io.listing import Conventions, Entry, Listing, nominal_time
from scenemem.io.poses import read_pose
from scenemem.io.text import read_numbers
from scenemem.model.arrays import Array
from scenemem.model.errors import InputError

NAME = "ScanNet"
SIGN = "depth/ and pose/"


def matches(folder: Path) -> bool:
    return (folder / "pose").is_dir()


def read(folder: Path) -> Listing:
    depths, colors = numbered(folder / "depth", DEPTH_SUFFIXES), color_images(folder)
    poses = numbered(folder / "pose", [".txt"])
    if not poses:
        raise InputError(f"{folder / 'pose'} has no numbered .txt files")
    require_same_frames(depths, colors, poses)
    entries = [
        Entry(depth, read_pose(poses[number]), nominal_time(number, position), colors.get(number))
        for position, (number, depth) in enumerate(depths.items())
    ]
    intrinsics = _intrinsics(folder, "depth")
    if intrinsics is None or not entries:
        return Listing(entries)  # these folder names alone do not prove ScanNet's units and axes
    first = entries[0]
    # Depth is aligned to colour, so colour that was resized to match needs no camera of its own.
    resized = first.color is None or read_pixels(first.color).shape[:2] == read_pixels(first.depth).shape
    return Listing(
        entries, Conventions(intrinsics, 1000.0, "z", None if resized else _intrinsics(folder, "color"))
    )


def _intrinsics(folder: Path, camera: str) -> Array | None:
    name = f"intrinsic_{camera}.txt"
    path = next((path for path in (folder / "intrinsic" / name, folder / name) if path.exists()), None)
    return None if path is None else read_numbers(path, 16)
