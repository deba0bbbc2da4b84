"""A grid over the ground plane, so that a frame's cost does not depend on the map's size."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from math import floor

from scenemem.model.box import Vector

CELL = 1.0  # metres: a view spans a few dozen cells, and most objects one or two
MOST_CELLS = 1600  # anything wider, such as a hall's floor, is tested on every query
FEW = 48  # entries; testing them all is quicker than gathering cells

Bounds = tuple[Vector, Vector]
Cells = tuple[int, int, int, int]


class SpatialIndex:
    def __init__(self) -> None:
        self._bounds: dict[int, Bounds] = {}
        self._cells: defaultdict[tuple[int, int] | None, set[int]] = defaultdict(set)

    def put(self, id: int, bounds: Bounds | None) -> None:
        """Enter, move or, with None, remove an entry."""
        old = self._bounds.pop(id, None)
        before, after = old and _cells(old), bounds and _cells(bounds)
        if bounds:
            self._bounds[id] = bounds
        if before != after:
            for key in _keys(before) if before else ():
                self._cells[key].discard(id)
            for key in _keys(after) if after else ():
                self._cells[key].add(id)

    def overlapping(self, bounds: Bounds) -> list[int]:
        """In ascending order, so that results do not depend on the order of entry."""
        (x0, y0, z0), (x1, y1, z1) = bounds
        near: Iterable[tuple[int, Bounds]] = self._bounds.items()
        if len(self._bounds) > FEW and _count(span := _cells(bounds)) <= min(len(self._bounds), MOST_CELLS):
            cells = self._cells
            ids = cells[None].union(*[cells[key] for key in _keys(span) if key in cells])
            near = zip(ids, map(self._bounds.__getitem__, ids), strict=True)
        found = [
            id
            for id, (low, high) in near
            if low[0] <= x1 and high[0] >= x0 and low[1] <= y1 and high[1] >= y0
            if low[2] <= z1 and high[2] >= z0
        ]
        found.sort()
        return found


def _cells(bounds: Bounds) -> Cells:
    low, high = bounds
    return floor(low[0] / CELL), floor(low[1] / CELL), floor(high[0] / CELL), floor(high[1] / CELL)


def _count(cells: Cells) -> int:
    left, back, right, front = cells
    return (right - left + 1) * (front - back + 1)


def _keys(cells: Cells) -> Iterable[tuple[int, int] | None]:
    left, back, right, front = cells
    return product(range(left, right + 1), range(back, front + 1)) if _count(cells) <= MOST_CELLS else [None]
