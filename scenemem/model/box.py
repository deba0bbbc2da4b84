"""An upright box."""

import math

import msgspec
import numpy as np

from scenemem.model.arrays import Array

Vector = tuple[float, float, float]


class Box(msgspec.Struct, frozen=True, array_like=True):
    """Centre and full side lengths in metres, turned by `yaw` radians about the world's z axis."""

    center: Vector
    size: Vector
    yaw: float = 0.0

    @property
    def bottom(self) -> float:
        return self.center[2] - self.size[2] / 2

    @property
    def top(self) -> float:
        return self.center[2] + self.size[2] / 2

    @property
    def diagonal(self) -> float:
        return math.hypot(*self.size)

    def bounds(self, margin: float = 0.0) -> tuple[Vector, Vector]:
        """The lowest and highest corner of the enclosing box on the world's axes."""
        cos, sin = abs(math.cos(self.yaw)), abs(math.sin(self.yaw))
        (x, y, z), (length, width, height) = self.center, self.size
        dx = (cos * length + sin * width) / 2 + margin
        dy = (sin * length + cos * width) / 2 + margin
        dz = height / 2 + margin
        return (x - dx, y - dy, z - dz), (x + dx, y + dy, z + dz)

    def rotation(self) -> Array:
        """3x3 from the box's axes to the world's."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])

    def corners(self) -> Array:
        """(8, 3): the bottom four counter-clockwise, then the top four."""
        signs = np.array([(x, y, z) for z in (-1, 1) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))])
        return (signs * self.size / 2) @ self.rotation().T + self.center

    def contains(self, points: Array, margin: float = 0.0) -> Array:
        """(n,) booleans for (n, 3) points."""
        local = (points - self.center) @ self.rotation()
        return (np.abs(local) <= np.array(self.size) / 2 + margin).all(axis=1)
