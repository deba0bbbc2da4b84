"""Stray Scanner: `odometry.csv`, `depth/`, `confidence/` and `rgb.mp4`, as in the app's docs/format.md."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from scenemem.io import phones
from scenemem.io.images import DEPTH_SUFFIXES, numbered, require_same_frames
from scenemem.io.listing import Listing, camera_matrix
from scenemem.io.poses import POSE_COLUMNS, require_pose_count, to_pose
from scenemem.io.table import read_table
from scenemem.io.text import blaming, read_numbers
from scenemem.io.video import Video
from scenemem.model.arrays import Array, finite
from scenemem.model.errors import InputError
from scenemem.model.frame import unix_seconds

NAME = "Stray Scanner"
SIGN = "odometry.csv and rgb.mp4"

DEPTH_SCALE = 1000.0
LOST_AT_THE_END = 3  # frames that the video may lack, as its encoder stops apart from the rest
_CAMERA = ("fx", "fy", "cx", "cy")


def matches(folder: Path) -> bool:
    return (folder / "odometry.csv").is_file()


def read(folder: Path) -> Listing:
    depths, confidences = (numbered(folder / name, DEPTH_SUFFIXES) for name in ("depth", "confidence"))
    require_same_frames(depths, confidences)
    if not depths:
        return Listing([])
    rows = sorted(_odometry(folder / "odometry.csv"), key=lambda row: row[1]["frame"])
    require_pose_count(folder / "odometry.csv", len(rows), len(depths))
    video = Video(folder / "rgb.mp4")
    if abs(len(video) - len(rows)) > LOST_AT_THE_END:
        raise InputError(f"{video.path} has {len(video)} frames but there are {len(rows)} depth images")
    # Older versions of the app give one camera for all frames.
    shared = None if set(_CAMERA) <= rows[0][1].keys() else _shared_camera(folder / "camera_matrix.csv")
    shots = []
    for position, ((where, row), number) in enumerate(zip(rows, depths, strict=True)):
        with blaming(where):
            if number != (Decimal(row["frame"]),):
                raise InputError(f"expected the frame of {depths[number].name}, got {row['frame']:g}")
            time = unix_seconds("the timestamp", row["timestamp"])
        color = video.frame(position)
        pose = None if color is None else to_pose([row[name] for name in POSE_COLUMNS], where)
        camera = camera_matrix("camera", [row[name] for name in _CAMERA] if shared is None else shared)
        shots.append(phones.Shot(time, pose, camera, depths[number], confidences.get(number), color))
    return phones.listing(shots, video.shape, DEPTH_SCALE)


def _odometry(path: Path) -> Iterator[tuple[str, dict[str, float]]]:
    needed = ("timestamp", "frame", *POSE_COLUMNS)
    if (table := read_table(path, needed)) is None:
        raise InputError(f"{path} has no header line with the columns {', '.join(needed)}")
    return table.columns((*needed, *_CAMERA))


def _shared_camera(path: Path) -> Array:
    return finite(str(path), read_numbers(path, 9), (9,))
