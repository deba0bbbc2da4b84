"""What a layout's files say, before any image is decoded."""

from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from scenemem.io.axes import Up
from scenemem.io.images import FrameNumber, Picture
from scenemem.model.arrays import Array, numeric
from scenemem.model.errors import InputError

PoseDirection = Literal["camera-to-world", "world-to-camera"]
CameraAxes = Literal["opencv", "opengl"]

ASPECT_TOLERANCE = 0.02  # sides are rounded when an image is scaled; more than this means a crop
NOMINAL_FRAME_RATE = 30.0  # Hz, that of the cameras behind the public sets that keep no clock


@dataclass(frozen=True)
class Conventions:
    """How to read a recording's numbers; None where nobody has said. See `read_sequence`."""

    intrinsics: ArrayLike | None = None
    depth_scale: float | None = None
    up: Up | None = None
    color_intrinsics: ArrayLike | None = None
    depth_to_color: ArrayLike | None = None
    poses: PoseDirection | None = None
    camera_axes: CameraAxes | None = None
    pose_scale: float | None = None

    def overridden_by(self, other: "Conventions") -> "Conventions":
        given = {item.name: getattr(other, item.name) for item in fields(other)}
        return replace(self, **{name: value for name, value in given.items() if value is not None})


@dataclass(frozen=True, slots=True)
class Entry:
    """One frame's files, and its pose as the source gives it. With no pose, the frame is skipped."""

    depth: Picture
    pose: Array | None
    timestamp: float
    color: Picture | None = None
    detections: Path | None = None
    cameras: tuple[Array, Array] | None = None  # depth's and colour's 3x3, where they change with the focus


@dataclass(frozen=True)
class Listing:
    """A recording's frames in order, and the conventions that its files or its publishers state."""

    entries: list[Entry]
    conventions: Conventions = field(default_factory=Conventions)
    # The (height, width) that the intrinsics are for, if they were published and not read from a file.
    published_for: tuple[int, int] | None = None
    has_clock: bool = False  # or else the timestamps only count the frames


def nominal_time(number: FrameNumber, position: int) -> float:
    """Seconds for a frame of a recording that keeps no clock, the same at every reading."""
    is_counter = len(number) == 1 and number[0] == int(number[0]) and number[0] < 10**8
    return (int(number[0]) if is_counter else position) / NOMINAL_FRAME_RATE


def camera_matrix(name: str, value: ArrayLike) -> Array:
    """A 3x3 from `fx, fy, cx, cy`, or from a 3x3 or 4x4 matrix."""
    numbers = numeric(name, value).astype(np.float64).ravel()
    if len(numbers) == 4:
        fx, fy, cx, cy = numbers
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    if len(numbers) not in (9, 16):
        raise InputError(f"{name} must be fx, fy, cx, cy or a 3x3 matrix, got {len(numbers)} numbers")
    return numbers.reshape(3 if len(numbers) == 9 else 4, -1)[:3, :3].copy()


def resized_camera(camera: Array, stated: tuple[int, ...], shape: tuple[int, ...]) -> Array:
    """The 3x3 of an image of the `stated` height and width, once that is scaled to `shape`."""
    y, x = shape[0] / stated[0], shape[1] / stated[1]
    if abs(x - y) > ASPECT_TOLERANCE * x:
        raise InputError(f"the camera is for {stated[1]}x{stated[0]}, but the image is {shape[1]}x{shape[0]}")
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]]) @ camera


def nearby(folder: Path, name: str) -> Path | None:
    """A file that stands in a recording's folder or, shared by several recordings, just above it."""
    return next((path for path in (folder / name, folder.resolve().parent / name) if path.is_file()), None)
