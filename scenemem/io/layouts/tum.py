"""TUM RGB-D: `depth.txt`, `rgb.txt` and `groundtruth.txt`, each on its own clock."""

import re
from pathlib import Path

import numpy as np

from scenemem.io.listing import Conventions, Entry, Listing
from scenemem.io.poses import read_trajectory, require_pose_count
from scenemem.io.text import blaming, read_rows, read_text
from scenemem.io.timeline import nearest, pose_at
from scenemem.model.arrays import Array
from scenemem.model.errors import InputError
from scenemem.model.frame import unix_seconds

NAME = "TUM RGB-D"
SIGN = "depth.txt and groundtruth.txt"

MAX_POSE_GAP = 0.1  # s; its motion capture runs at 100 Hz
# fx, fy, cx, cy of the colour cameras, to which the benchmark registered its depth.
FREIBURG_INTRINSICS = {
    "1": (517.3, 516.5, 318.6, 255.3),
    "2": (520.9, 521.0, 325.1, 249.7),
    "3": (535.4, 539.2, 320.1, 247.6),
}
FREIBURG_DEPTH_SCALE = 5000.0
_FREIBURG = re.compile(r"(?:freiburg|(?<![a-z])fr)_?([123])(?!\d)", re.IGNORECASE)

Images = list[tuple[float, Path]]


def matches(folder: Path) -> bool:
    return (folder / "depth.txt").is_file()


def read(folder: Path) -> Listing:
    depths = _images(folder / "depth.txt")
    colors = _images(folder / "rgb.txt") if (folder / "rgb.txt").exists() else []
    color_times = np.array([time for time, _ in colors])
    entries = []
    for (listed, depth), (time, pose) in zip(depths, _poses(folder, depths), strict=True):
        match = nearest(color_times, listed)
        if colors and match is None:
            entries.append(Entry(depth, None, time))
        else:
            entries.append(Entry(depth, pose, time, None if match is None else colors[match][1]))
    # Many other sets borrow this layout, with their own cameras, units and axes.
    camera = _FREIBURG.search(read_text(folder / "depth.txt")[:500]) or _FREIBURG.search(
        folder.resolve().name
    )
    if camera is None:
        return Listing(entries, has_clock=True)
    published = Conventions(FREIBURG_INTRINSICS[camera[1]], FREIBURG_DEPTH_SCALE, "z")
    return Listing(entries, published, (480, 640), has_clock=True)


def _images(path: Path) -> Images:
    images = set()
    for row in read_rows(path):
        if len(row.words) != 2:
            raise InputError(f"{row.where}: expected a timestamp and a file name")
        [time] = row.numbers(1)
        with blaming(row.where):
            images.add((unix_seconds("the timestamp", time), path.parent / row.words[1].replace("\\", "/")))
    if not images:
        raise InputError(f"{path} lists no images")
    return sorted(images)


def _poses(folder: Path, depths: Images) -> list[tuple[float, Array | None]]:
    """A time and a pose for each depth image."""
    path = folder / "groundtruth.txt"
    if not path.exists() and len(others := list(folder.glob("[!.]*poses.txt"))) == 1:
        path = others[0]
    trajectory = [(time, pose) for time, pose in read_trajectory(path) if time is not None]
    if not trajectory:
        raise InputError(f"{path} has no timestamps; each line must be: timestamp tx ty tz qx qy qz qw")
    trajectory.sort(key=lambda stamped: stamped[0])
    times, poses = np.array([time for time, _ in trajectory]), [pose for _, pose in trajectory]
    if [time for time, _ in depths] == list(range(len(depths))) and times[0] >= len(depths):
        # Key frames: the lists hold row numbers in place of times.
        require_pose_count(path, len(trajectory), len(depths))
        return trajectory
    return [(time, pose_at(times, poses, time, MAX_POSE_GAP)) for time, _ in depths]
