"""The pieces that shapes are made of: blocks, which can be cut, and turned surfaces, which cannot."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.box import Vector

SLIVER = 1e-4  # metres: a cut leaves nothing thinner
SIDES = 12  # of a turned surface; a multiple of four, so that it touches each side of its box

_CORNERS = np.array([(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)], dtype=bool)
_QUADS = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
_FACES = _CORNERS[np.concatenate([_QUADS[:, [0, 1, 2]], _QUADS[:, [0, 2, 3]]])]


class Block(NamedTuple):
    """A cuboid between two corners. `tint` scales its thing's colour."""

    low: Vector
    high: Vector
    tint: float = 1.0

    def overlaps(self, other: "Block") -> bool:
        return all(
            min(self.high[i], other.high[i]) - max(self.low[i], other.low[i]) > SLIVER for i in range(3)
        )

    def spanning(self, axis: int, low: float, high: float) -> "Block":
        """The same block with other ends on one axis."""
        return Block(_put(self.low, axis, low), _put(self.high, axis, high), self.tint)

    def grown(self, x: float, y: float, z: float) -> "Block":
        (x0, y0, z0), (x1, y1, z1) = self.low, self.high
        return Block((x0 - x, y0 - y, z0 - z), (x1 + x, y1 + y, z1 + z), self.tint)

    def within(self, other: "Block") -> "Block":
        (x0, y0, z0), (x1, y1, z1) = map(max, self.low, other.low), map(min, self.high, other.high)
        return Block((x0, y0, z0), (x1, y1, z1), self.tint)


class Mesh(NamedTuple):
    """(n, 3, 3) corners of triangles, and a tint for each."""

    triangles: Array
    tints: Array


Part = Block | Mesh


def _put(vector: Vector, axis: int, value: float) -> Vector:
    x, y, z = vector
    return (value if axis == 0 else x, value if axis == 1 else y, value if axis == 2 else z)


def cut(parts: Iterable[Part], holes: Iterable[Block]) -> list[Part]:
    """The parts, with the holes taken out of their blocks."""
    left = list(parts)
    for hole in holes:
        left = [piece for part in left for piece in _around(part, hole)]
    return left


def _around(part: Part, hole: Block) -> list[Part]:
    if isinstance(part, Mesh) or not part.overlaps(hole):
        return [part]
    pieces: list[Part] = []
    for axis in (2, 0, 1):
        low, high = part.low[axis], part.high[axis]
        first, last = max(low, hole.low[axis]), min(high, hole.high[axis])
        pieces += [part.spanning(axis, a, b) for a, b in ((low, first), (last, high)) if b - a > SLIVER]
        part = part.spanning(axis, first, last)
    return pieces


def turned(bounds: Block, profile: Sequence[tuple[float, float]]) -> Mesh:
    """A surface turned about the upright axis of `bounds`, from (radius, height) in shares of its size."""
    radius, height = np.array(profile, dtype=float).T[:, :, None]
    angle = np.linspace(0, 2 * np.pi, SIDES + 1)
    x, y = (1 + radius * np.cos(angle)) / 2, (1 + radius * np.sin(angle)) / 2
    rings = np.stack([x, y, np.broadcast_to(height, x.shape)], axis=-1)
    rings = bounds.low + rings * np.subtract(bounds.high, bounds.low)
    a, b, c, d = rings[:-1, :-1], rings[:-1, 1:], rings[1:, 1:], rings[1:, :-1]
    # A ring of no radius is one point, which leaves one triangle of each pair.
    lower = np.stack([a, b, c], axis=2)[radius[:-1, 0] > 0]
    upper = np.stack([a, c, d], axis=2)[radius[1:, 0] > 0]
    triangles = np.concatenate([lower, upper]).reshape(-1, 3, 3)
    return Mesh(triangles, np.full(len(triangles), bounds.tint))


def joined(parts: Iterable[Part]) -> Mesh:
    """All the parts as one mesh."""
    parts = list(parts)
    blocks = np.array([(*p.low, *p.high, p.tint) for p in parts if isinstance(p, Block)]).reshape(-1, 7)
    faces = np.where(_FACES, blocks[:, None, None, 3:6], blocks[:, None, None, :3]).reshape(-1, 3, 3)
    meshes = [Mesh(faces, blocks[:, 6].repeat(len(_FACES))), *(p for p in parts if isinstance(p, Mesh))]
    return Mesh(np.concatenate([m.triangles for m in meshes]), np.concatenate([m.tints for m in meshes]))


def normals(triangles: Array) -> Array:
    """(n, 3), each twice as long as its triangle's area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def sample_surface(triangles: Array, spacing: float, at_least: int) -> Array:
    """(n, 3) float32 points spread over the triangles, about `spacing` apart and the same at each call."""
    if not len(triangles):
        return np.empty((0, 3), np.float32)
    area = np.cumsum(np.linalg.norm(normals(triangles), axis=1) / 2)
    count = max(at_least, round(area[-1] / spacing**2))
    a, b, c = triangles[np.searchsorted(area, (np.arange(count) + 0.5) / count * area[-1])].swapaxes(0, 1)
    u, v = np.random.default_rng(0).random((2, count, 1))
    return (a + np.sqrt(u) * ((1 - v) * (b - a) + v * (c - a))).astype(np.float32)
