"""The cells that a box frames, and the patches that end inside it."""

from dataclasses import dataclass

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.frame import Frame
from scenemem.model.jit import kernel, returns_arrays
from scenemem.perception.surface_patches import Patches

SLACK_SHARE = 0.04  # of a box's size: how far its object may stick out of it
SLACK_CELLS = 1.5  # and this much more, as colour and depth are never quite aligned
INSIDE_SHARE = 0.8  # of a patch must be inside a box for it to end there


@dataclass(frozen=True)
class Window:
    """The smallest rectangle of cells about one box and a narrow rim round it."""

    cells: tuple[slice, slice]
    inside: Array  # the cells with a reading that are in the box
    labels: Array
    depth: Array
    points: Array
    pixels: Array  # (h, w, 2) x and y in the boxes' image
    room: float  # the cells that the box would hold if all of it had readings
    counts: Array  # (P,) each patch's cells in the box
    ends_inside: Array  # (P,) booleans


class BoxImage:
    """A frame's cells as they fall in the image that its boxes are in."""

    def __init__(self, frame: Frame, patches: Patches) -> None:
        projection = frame.intrinsics @ np.eye(4)[:3]
        if frame.color_intrinsics is not None and frame.depth_to_color is not None:
            projection = frame.color_intrinsics @ frame.depth_to_color[:3]
        self._patches = patches
        self._cell = float(patches.step * projection[0, 0] / frame.intrinsics[0, 0])
        self._size = (np.inf, np.inf) if frame.color is None else frame.color.shape[1::-1]
        if frame.color_intrinsics is None:
            self._size = frame.depth.shape[::-1]
        projection[:, :3] = projection[:, :3] @ frame.pose[:3, :3].T
        self._pixels = _project(patches.points, patches.depth, projection)

    def window(self, box: Array) -> Window | None:
        """None if the box holds no reading."""
        box = box.clip(0, (*self._size, *self._size))
        if (box[2:] <= box[:2]).any():
            return None
        middle = (box[:2] + box[2:]) / 2
        half = np.maximum(box[2:] - box[:2], self._cell) / 2  # a box smaller than a cell still holds one
        reach = half * (1 + 2 * SLACK_SHARE) + SLACK_CELLS * self._cell
        patches = self._patches
        inside, counts, nearly, bounds = _tally(
            self._pixels, patches.labels, len(patches.sizes), middle, half, reach
        )
        if not counts.any():
            return None
        cells = (slice(bounds[0], bounds[1] + 1), slice(bounds[2], bounds[3] + 1))
        return Window(
            cells=cells,
            inside=inside[cells].copy(),
            labels=patches.labels[cells].astype(np.intp),
            depth=patches.depth[cells].copy(),
            points=patches.points[cells],
            pixels=self._pixels[cells],
            room=float(4 * half[0] * half[1] / self._cell**2),
            counts=counts,
            ends_inside=nearly >= INSIDE_SHARE * patches.sizes,
        )


@returns_arrays
@kernel
def _project(points: Array, depth: Array, projection: Array) -> Array:
    """NaN without a reading. Boxes count from a pixel's corner, and intrinsics from its centre."""
    pixels = np.empty((depth.shape[0], depth.shape[1], 2), np.float32)
    m = projection
    for v in range(depth.shape[0]):
        for u in range(depth.shape[1]):
            x, y, z = points[v, u, 0], points[v, u, 1], points[v, u, 2]
            ahead = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3]
            scale = 1 / ahead if depth[v, u] > 0 and ahead > 0 else np.nan
            pixels[v, u, 0] = (m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]) * scale + 0.5
            pixels[v, u, 1] = (m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]) * scale + 0.5
    return pixels


@returns_arrays
@kernel
def _tally(
    pixels: Array, labels: Array, patches: int, middle: Array, half: Array, reach: Array
) -> tuple[Array, Array, Array, tuple[int, int, int, int]]:
    """The cells in the box, each patch's count in it and within reach, and the bounds of those in reach."""
    height, width = labels.shape
    inside = np.zeros((height, width), np.bool_)
    counts, nearly = np.zeros(patches, np.int64), np.zeros(patches, np.int64)
    top, bottom, left, right = height, 0, width, 0
    x, y, reach_x, reach_y = middle[0], middle[1], reach[0], reach[1]
    for v in range(height):
        for u in range(width):
            across, down = abs(pixels[v, u, 0] - x), abs(pixels[v, u, 1] - y)
            if across <= reach_x and down <= reach_y:
                nearly[labels[v, u]] += 1
                top, bottom, left, right = min(top, v), v, min(left, u), max(right, u)
                if across <= half[0] and down <= half[1]:
                    inside[v, u] = True
                    counts[labels[v, u]] += 1
    return inside, counts, nearly, (top, bottom, left, right)
