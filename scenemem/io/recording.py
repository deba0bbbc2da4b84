"""A recording on disk, as a sequence of frames that are decoded when they are asked for."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import overload

import numpy as np

from scenemem.io.images import Packed, read_depth, read_pixels
from scenemem.io.listing import Entry
from scenemem.io.masks import read_detections
from scenemem.io.text import blaming
from scenemem.model.arrays import Array, invert_rigid
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame

FINGERPRINT_FRAMES = 16  # hashed whole; the rest by pose and file size, so that it stays quick


@dataclass(frozen=True, eq=False)
class Calibration:
    """Settled conventions: all that turns an entry's numbers into a frame's."""

    intrinsics: Array
    depth_scale: float | None
    color_intrinsics: Array | None
    depth_to_color: Array | None
    pose_scale: float
    world_to_camera: bool
    camera_flip: Array  # from our camera axes to the source's
    to_world: Array  # from the world of the pose files to ours
    earlier_conversion: Array  # from the original source's world to that of the pose files

    def pose(self, given: Array) -> Array:
        pose = invert_rigid(given) if self.world_to_camera else given.copy()
        pose[:3, 3] /= self.pose_scale
        return self.to_world @ pose @ self.camera_flip

    @property
    def fingerprint(self) -> str:
        numbers = [np.ravel(np.nan if value is None else value) for value in vars(self).values()]
        return hashlib.sha256((np.concatenate(numbers).round(6) + 0.0).tobytes()).hexdigest()[:8]


@dataclass(frozen=True, eq=False, repr=False)
class Recording(Sequence[Frame]):
    """What `read_sequence` returns. Slicing decodes nothing: `recording[n:]` goes on after n frames.

    `skipped` counts the frames of the whole recording that have no pose, or no colour image of their moment.
    Without `has_clock`, the timestamps only count the frames.
    """

    path: Path
    layout: str
    entries: tuple[Entry, ...]
    calibration: Calibration
    skipped: int
    has_clock: bool

    def __len__(self) -> int:
        return len(self.entries)

    def __iter__(self) -> Iterator[Frame]:
        return map(self._frame, self.entries)

    @overload
    def __getitem__(self, index: int) -> Frame: ...
    @overload
    def __getitem__(self, index: slice) -> "Recording": ...
    def __getitem__(self, index: int | slice) -> "Frame | Recording":
        if isinstance(index, slice):
            return replace(self, entries=self.entries[index])
        return self._frame(self.entries[index])

    def __repr__(self) -> str:
        return f"Recording({str(self.path)!r}, {self.layout}, {len(self)} frames, {self.skipped} skipped)"

    @property
    def has_color(self) -> bool:
        return any(entry.color for entry in self.entries)

    @property
    def has_detections(self) -> bool:
        return any(entry.detections for entry in self.entries)

    @property
    def source_to_world(self) -> Array:
        return self.calibration.to_world @ self.calibration.earlier_conversion

    @property
    def fingerprint(self) -> str:
        """A name for these frames' poses and depth that survives moving or copying the folder."""
        digest = hashlib.sha256()
        whole = set(spread(len(self), FINGERPRINT_FRAMES))
        for index, entry in enumerate(self.entries):
            digest.update((np.round(np.asarray(entry.pose), 6) + 0.0).tobytes())
            if isinstance(entry.depth, Packed):
                digest.update(f"{entry.timestamp:.3f}".encode())
                digest.update(read_depth(entry.depth).tobytes() if index in whole else b"")
                continue
            with blaming(entry.depth):
                size = entry.depth.stat().st_size
                digest.update(f"{entry.timestamp:.3f} {size}".encode())
                digest.update(entry.depth.read_bytes() if index in whole else b"")
        return digest.hexdigest()[:16]

    def after(self, time: float | None) -> "Recording":
        """These frames, put off by as many whole seconds as it takes for them to follow `time`."""
        if time is None or not self.entries:
            return self
        delay = max(0, math.floor(time - self.entries[0].timestamp) + 1)
        return replace(self, entries=tuple(replace(e, timestamp=e.timestamp + delay) for e in self.entries))

    def without_detections(self) -> "Recording":
        return replace(self, entries=tuple(replace(entry, detections=None) for entry in self.entries))

    def geometry(self, index: int) -> Frame:
        """A frame with depth and pose alone, which is quicker to decode."""
        return self._frame(replace(self.entries[index], color=None, detections=None))

    def _frame(self, entry: Entry) -> Frame:
        assert entry.pose is not None
        calibration = self.calibration
        intrinsics, color_intrinsics = entry.cameras or (calibration.intrinsics, calibration.color_intrinsics)
        depth = read_depth(entry.depth)
        color = None if entry.color is None else read_pixels(entry.color, "RGB")
        detections = None if entry.detections is None else read_detections(entry.detections)
        with blaming(entry.depth):
            frame = Frame(
                depth,
                intrinsics,
                calibration.pose(entry.pose),
                color,
                entry.timestamp,
                depth_scale=calibration.depth_scale,
                color_intrinsics=color_intrinsics,
                depth_to_color=calibration.depth_to_color,
                detections=detections,
                source_to_world=self.source_to_world,
            )
        image = frame.depth if frame.color_intrinsics is None else frame.color
        masks = None if detections is None else detections.masks
        if masks is not None and image is not None and masks.shape[1:] != image.shape[:2]:
            raise InputError(
                f"{entry.detections}: its masks have shape {masks.shape[1:]} "
                f"but the image has {image.shape[:2]}"
            )
        return frame


def spread(length: int, count: int) -> list[int]:
    """Up to `count` indices, evenly from the first to the last."""
    return np.linspace(0, length - 1, min(length, count)).round().astype(int).tolist()
