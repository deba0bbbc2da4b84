"""Writing frames in the plain layout."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from scenemem.io.description import DESCRIPTION_FILE, Description
from scenemem.io.masks import write_detections
from scenemem.io.text import blaming
from scenemem.model.arrays import Array
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame

LARGEST_READING = 0xFFFE  # one more means "saturated"
JPEG_QUALITY = 85


def write_sequence(
    path: str | os.PathLike[str],
    frames: Iterable[Frame | tuple[Frame, Detections | None]],
    *,
    depth_scale: float = 1000.0,
    color_format: Literal["jpg", "png"] = "jpg",
) -> int:
    """Write frames of one camera, with their detections, into a new folder. Returns how many.

    The folder appears whole or not at all. Depth is rounded to `depth_scale` units a metre, in 16 bits.
    """
    folder = Path(path).expanduser()
    if color_format not in ("jpg", "png"):
        raise InputError(f"color_format must be jpg or png, got {color_format!r}")
    if not 0 < depth_scale < np.inf:
        raise InputError(f"depth_scale must be a positive number of units in a metre, got {depth_scale!r}")
    with new_folder(folder, "a recording") as draft:
        return _write(draft, frames, depth_scale, color_format)


@contextmanager
def new_folder(folder: Path, what: str) -> Iterator[Path]:
    """Yields a path to make a folder at, which becomes `folder` if all goes well."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already; {what} needs a new or empty folder")
    with blaming(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent)
    with scratch:
        draft = Path(scratch.name) / "draft"
        yield draft
        if folder.exists():
            folder.rmdir()
        draft.rename(folder)


def _write(
    folder: Path, items: Iterable[Frame | tuple[Frame, Detections | None]], scale: float, color_format: str
) -> int:
    first: Frame | None = None
    lines = []
    for index, item in enumerate(items):
        frame, detections = (item, None) if isinstance(item, Frame) else item
        first = first or frame
        if _description(frame, scale) != _description(first, scale):
            raise InputError(
                f"frame {index} has other intrinsics or axes than frame 0; a recording has one camera"
            )
        if (frame.color is None) != (first.color is None):
            raise InputError(f"frame {index} differs from frame 0: either all frames have colour or none has")
        name = f"{index:06d}"
        Image.fromarray(_quantised(frame.depth, scale)).save(
            _file(folder, f"depth/{name}.png"), optimize=True
        )
        if frame.color is not None:
            color_path = _file(folder, f"color/{name}.{color_format}")
            Image.fromarray(frame.color).save(color_path, optimize=True, quality=JPEG_QUALITY)
        detections = frame.detections if detections is None else detections
        if detections is not None:
            write_detections(_file(folder, f"masks/{name}.json"), detections)
        pose = [*frame.pose[:3, 3], *Rotation.from_matrix(frame.pose[:3, :3]).as_quat()]
        lines.append(f"{frame.timestamp:.6f} {' '.join(f'{number:.9f}' for number in pose)}\n")
    if first is None:
        raise InputError("there are no frames to write")
    (folder / "poses.txt").write_bytes("".join(["# timestamp tx ty tz qx qy qz qw\n", *lines]).encode())
    description = msgspec.json.format(msgspec.json.encode(_description(first, scale)))
    (folder / DESCRIPTION_FILE).write_bytes(description + b"\n")
    return len(lines)


def _file(folder: Path, name: str) -> Path:
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return folder / name


def _quantised(depth: Array, scale: float) -> Array:
    units = np.rint(depth.astype(np.float64) * scale)
    if units.max() > LARGEST_READING:
        raise InputError(
            f"a depth of {depth.max():g} m does not fit 16 bits at depth_scale={scale:g}; "
            "lower depth_scale, or set such readings to 0"
        )
    return units.astype(np.uint16)


def _description(frame: Frame, scale: float) -> Description:
    def pinhole(matrix: Array | None) -> list | None:
        return None if matrix is None else matrix[(0, 1, 0, 1), (0, 1, 2, 2)].tolist()

    def rows(matrix: Array | None) -> list | None:
        return None if matrix is None else matrix.tolist()

    return Description(
        intrinsics=pinhole(frame.intrinsics),
        depth_scale=float(scale),
        up="z",
        color_intrinsics=pinhole(frame.color_intrinsics),
        depth_to_color=rows(frame.depth_to_color),
        source_to_world=rows(frame.source_to_world),
    )
