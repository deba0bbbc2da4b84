"""A depth image as a coarse grid with a plane in each flat cell: enough to check poses and find floors."""

from dataclasses import dataclass

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.frame import Frame

GRID_CELLS = 40  # along the image's longer side
MAX_BEND = 0.015  # second difference of inverse depth, as a share of it; above a Kinect's noise at 3 m
MIN_PATCHES = 60  # fewer say nothing
PROBES = 200  # patches that are carried into another view
ON_SURFACE = 0.012  # distance from a patch's plane as a share of depth, so that units do not matter


@dataclass(frozen=True, eq=False)
class PlaneGrid:
    """In camera axes. `planes` has (normal, offset) for each grid cell, zero where it is not flat."""

    pose: Array
    to_grid: Array  # 3x3 from camera axes to cells; there is a border of empty cells
    planes: Array  # (4, rows, columns)
    points: Array  # (3, n), of the flat cells
    normals: Array  # (3, n), facing the camera

    @property
    def probes(self) -> slice:
        return slice(None, None, -(-self.points.shape[1] // PROBES))

    def meet(self, other: "PlaneGrid", motions: Array) -> tuple[Array, Array]:
        """Carry the probes into `other` by each of (m, 4, 4) motions.

        Returns two (m, probes) masks: those that land on a flat cell, and those that lie on its plane.
        """
        motions = motions.astype(np.float32)
        moved = motions[:, :3, :3] @ self.points[:, self.probes] + motions[:, :3, 3:]
        x, y, z = moved[:, 0], moved[:, 1], moved[:, 2]
        (fx, _, cx), (_, fy, cy), _ = other.to_grid.tolist()
        _, rows, columns = other.planes.shape
        ahead = np.maximum(z, 1e-6)
        column = np.minimum(np.maximum(x / ahead * fx + cx, 0), columns - 1).astype(np.intp)
        row = np.minimum(np.maximum(y / ahead * fy + cy, 0), rows - 1).astype(np.intp)
        nx, ny, nz, offset = other.planes.reshape(4, -1).take(row * columns + column, axis=1)
        landed = (offset > 0) & (z > 0)
        return landed, landed & (np.abs(nx * x + ny * y + nz * z + offset) < ON_SURFACE * z)


def plane_grid(frame: Frame) -> PlaneGrid | None:
    """None where the image is too small, empty or rough to tell anything."""
    step = max(1, round(max(frame.depth.shape) / GRID_CELLS))
    depth = frame.depth[step // 2 :: step, step // 2 :: step]
    if min(depth.shape) < 3:
        return None
    (fx, _, cx), (_, fy, cy), _ = (frame.intrinsics / step).tolist()
    cx, cy = cx - step // 2 / step, cy - step // 2 / step
    # On a plane, inverse depth is linear in the pixel coordinates, and its slopes give the normal.
    inverse = 1 / np.where(depth > 1e-6, depth, np.float32(np.nan))
    middle = inverse[1:-1, 1:-1]
    left, right, above, below = inverse[1:-1, :-2], inverse[1:-1, 2:], inverse[:-2, 1:-1], inverse[2:, 1:-1]
    bend = np.maximum(np.abs(left + right - 2 * middle), np.abs(above + below - 2 * middle))
    row, column = np.nonzero(bend < MAX_BEND * middle)
    if len(row) < MIN_PATCHES:
        return None
    x, y, w = (column + (1 - cx)) / fx, (row + (1 - cy)) / fy, middle[row, column]
    a, b = (right - left)[row, column] * (fx / 2), (below - above)[row, column] * (fy / 2)
    flat = np.array([-a, -b, a * x + b * y - w, np.ones_like(w)], np.float32)
    flat /= np.sqrt((flat[:3] ** 2).sum(axis=0))
    planes = np.zeros((4, *depth.shape), np.float32)
    planes[:, row + 1, column + 1] = flat
    to_grid = np.array([[fx, 0, cx + 0.5], [0, fy, cy + 0.5], [0, 0, 1]])
    return PlaneGrid(frame.pose, to_grid, planes, np.array([x / w, y / w, 1 / w], np.float32), flat[:3])
