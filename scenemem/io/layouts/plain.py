"""Our own layout: `poses.txt`, `depth/`, and optionally `color/` and `masks/`."""

from pathlib import Path

from scenemem.io.images import DEPTH_SUFFIXES, color_images, numbered, require_same_frames
from scenemem.io.listing import Entry, Listing, nominal_time
from scenemem.io.poses import read_trajectory, require_pose_count
from scenemem.model.errors import InputError

NAME = "plain"
SIGN = "depth/ and poses.txt"
POSE_FILES = ("poses.txt", "pose.txt", "poses.csv")


def matches(folder: Path) -> bool:
    return any((folder / name).is_file() for name in POSE_FILES)


def read(folder: Path) -> Listing:
    depths, colors = numbered(folder / "depth", DEPTH_SUFFIXES), color_images(folder)
    require_same_frames(depths, colors)
    labels = numbered(folder / "masks", [".json"])
    for number, image in numbered(folder / "masks", [".png"]).items():
        if number not in labels:
            raise InputError(f"{image.with_suffix('.json')} is missing: it names the masks in {image.name}")
    if stray := labels.keys() - depths.keys():
        raise InputError(f"{labels[min(stray)]} has no depth image with its number")
    path = next(folder / name for name in POSE_FILES if (folder / name).is_file())
    trajectory = read_trajectory(path)
    require_pose_count(path, len(trajectory), len(depths))
    entries = []
    for position, (number, (timestamp, pose)) in enumerate(zip(depths, trajectory, strict=True)):
        time = nominal_time(number, position) if timestamp is None else timestamp
        entries.append(Entry(depths[number], pose, time, colors.get(number), labels.get(number)))
    return Listing(entries, has_clock=any(timestamp is not None for timestamp, _ in trajectory))
