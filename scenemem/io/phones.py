"""What ARKit's scans share: a y-up world, a camera that refocuses, and confidence for each depth pixel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scenemem.io.images import Packed, Picture, read_depth, read_pixels, require_whole
from scenemem.io.listing import Conventions, Entry, Listing, resized_camera
from scenemem.io.text import blaming
from scenemem.model.arrays import Array, finite
from scenemem.model.errors import InputError

LEAST_CONFIDENCE = 1  # of ARKit's 0, 1 and 2; readings at 0 smear across edges
# From the axes of an image that `np.rot90` has turned to those that it had.
_QUARTER_TURN = np.array([[0.0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])


class Shot(NamedTuple):
    """`pose` has our camera axes, and `camera` is the colour image's 3x3."""

    time: float
    pose: Array | None
    camera: Array
    depth: Picture
    confidence: Picture | None
    color: Picture | None


@dataclass(frozen=True, slots=True)
class _Upright(Packed):
    image: Picture
    turns: int
    is_depth: bool = False
    confidence: Picture | None = None

    def __str__(self) -> str:
        return str(self.image)

    def check(self) -> None:
        for part in filter(None, (self.image, self.confidence)):
            require_whole(part)

    def pixels(self) -> Array:
        pixels = read_depth(self.image) if self.is_depth else read_pixels(self.image, "RGB")
        if self.confidence is not None:
            confidence = read_pixels(self.confidence)
            if confidence.shape != pixels.shape:
                raise InputError(f"{self.confidence} is not the size of its depth image")
            pixels = np.where(confidence >= LEAST_CONFIDENCE, pixels, 0)
        return np.rot90(pixels, self.turns)


def listing(shots: Sequence[Shot], color_shape: tuple[int, int], depth_scale: float) -> Listing:
    """Images are turned upright, as detectors need: a phone stores them one way, however it is held."""
    if not shots:
        return Listing([])
    depth_shape = read_depth(shots[0].depth).shape
    ups = np.sum([np.zeros(2), *(shot.pose[1, :2] for shot in shots if shot.pose is not None)], axis=0)
    turns = int(np.argmax([-ups[1], ups[0], ups[1], -ups[0]]))
    entries = []
    for shot in shots:
        with blaming(shot.depth):
            depth_camera = resized_camera(finite("its camera", shot.camera, (3, 3)), color_shape, depth_shape)
        entries.append(
            Entry(
                _Upright(shot.depth, turns, True, shot.confidence),
                None if shot.pose is None else shot.pose @ np.linalg.matrix_power(_QUARTER_TURN, turns),
                shot.time - shots[0].time,  # the phone's clock starts when it boots
                shot.color and _Upright(shot.color, turns),
                cameras=(_turned(depth_camera, depth_shape, turns), _turned(shot.camera, color_shape, turns)),
            )
        )
    assert entries[0].cameras is not None
    return Listing(entries, Conventions(entries[0].cameras[0], depth_scale, "y", entries[0].cameras[1]))


def _turned(camera: Array, shape: tuple[int, ...], turns: int) -> Array:
    for _ in range(turns):
        (fx, _, cx), (_, fy, cy), _ = camera
        camera, shape = np.array([[fy, 0, cy], [0, fx, shape[1] - 1 - cx], [0, 0, 1]]), shape[::-1]
    return camera
