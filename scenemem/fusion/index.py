"""A grid over the ground plane, so that a frame's cost does not depend on the map's size."""

import math
from collections import defaultdict
from collections.abc import Iterable

from scenemem.model.box import Vector

CELL = 1.0  # metres: a view spans a few dozen cells, and most objects one or two
MOST_CELLS = 1600  # anything wider, such as a hall's floor, is tested on every query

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
        cells, keys = self._cells, _keys(_cells(bounds))
        if keys[0] is None or len(keys) > len(self._bounds):
            near: Iterable[int] = self._bounds
        else:
            near = cells[None].union(*[cells[key] for key in keys if key in cells])
        (x0, y0, z0), (x1, y1, z1) = bounds
        found = []
        for id in near:
            low, high = self._bounds[id]
            if (
                low[0] <= x1
                and high[0] >= x0
                and low[1] <= y1
                and high[1] >= y0
                and low[2] <= z1
                and high[2] >= z0
            ):
                found.append(id)
        return sorted(found)


def _cells(bounds: Bounds) -> Cells:
    low, high = bounds
    return (
        math.floor(low[0] / CELL),
        math.floor(low[1] / CELL),
        math.floor(high[0] / CELL),
        math.floor(high[1] / CELL),
    )


def _keys(cells: Cells) -> list[tuple[int, int] | None]:
    left, back, right, front = cells
    if (right - left + 1) * (front - back + 1) > MOST_CELLS:
        return [None]
    return [(x, y) for x in range(left, right + 1) for y in range(back, front + 1)]
