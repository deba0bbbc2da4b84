"""A 2D array laid on the world."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from scenemem.model.arrays import Array
from scenemem.model.box import Box


class Cell(IntEnum):
    """The values of a ROS occupancy grid."""

    UNKNOWN = -1
    FREE = 0
    OCCUPIED = 100


UNKNOWN, FREE, OCCUPIED = Cell.UNKNOWN, Cell.FREE, Cell.OCCUPIED


@dataclass(frozen=True, eq=False)
class Grid:
    """`values[row, column]`: rows go along y and columns along x. `origin` is the lowest corner, in metres.

    `outside` is the value everywhere else. `np.asarray(grid)` gives the values, which cannot be written.
    """

    values: Array
    origin: tuple[float, float]
    resolution: float
    outside: float = 0

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    def __array__(self, dtype: None = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"Grid({self.shape[1]}x{self.shape[0]} cells of {self.resolution} m from {self.origin})"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """Least and greatest x, then y, as in `imshow(grid, origin="lower", extent=grid.extent)`."""
        (x, y), (rows, columns) = self.origin, self.shape
        return x, x + columns * self.resolution, y, y + rows * self.resolution

    def to_cell(self, points: ArrayLike) -> Array:
        """(..., 2) rows and columns of (..., 2 or 3) points. They may lie outside the grid."""
        return np.floor((np.asarray(points)[..., 1::-1] - self.origin[::-1]) / self.resolution).astype(int)

    def to_world(self, cells: ArrayLike) -> Array:
        """(..., 2) x and y of the middles of (..., 2) rows and columns."""
        return (np.asarray(cells)[..., ::-1] + 0.5) * self.resolution + self.origin

    def at(self, points: ArrayLike) -> Array:
        """(...) values at (..., 2 or 3) points."""
        cells = self.to_cell(points)
        inside = ((cells >= 0) & (cells < self.shape)).all(axis=-1)
        found = np.full(inside.shape, self.outside, self.values.dtype)
        found[inside] = self.values[tuple(cells[inside].T)]
        return found[()]

    def footprint(self, box: Box, margin: float = 0.0) -> tuple[Array, Array]:
        """Rows and columns of the cells whose middles lie within `margin` of a box, seen from above."""
        low, high = self.to_cell(box.bounds(margin))
        (top, left), (bottom, right) = np.clip([low, high + 1], 0, self.shape)
        cells = np.mgrid[top:bottom, left:right].reshape(2, -1).T
        rows, columns = cells[gaps(box, self.to_world(cells)) <= margin].T
        return rows, columns


def gaps(box: Box, points: Array) -> Array:
    """(n,) metres from (n, 2) points to a box, seen from above."""
    local = (points - box.center[:2]) @ box.rotation()[:2, :2]
    return np.hypot(*np.maximum(np.abs(local) - np.array(box.size[:2]) / 2, 0).T)
