"""A room as the map keeps it and as users get it, and what it is called."""

import math
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import resources

import msgspec
import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.box import Box, Vector
from scenemem.spatial.grid import Grid
from scenemem.spatial.segmentation import PLAN_CELL

UNNAMED = "room"
LEAST_EVIDENCE = 3  # the weight of one telling thing, such as a sofa
HEIGHT = 2.6  # metres, for want of a ceiling
UNDER_A_ROOM = 0.3  # metres by which a thing may seem to lie under its floor
STRAY = 1.5  # metres from a room's open space to the back of its deepest cupboard


@dataclass(frozen=True)
class Room:
    """`area` is the floor seen so far in square metres, furniture included, and `center` its middle.

    `objects` are ids, as are `neighbours`, the rooms that it opens to. `footprint` is true within it.
    """

    id: int
    category: str
    area: float
    center: Vector
    objects: tuple[int, ...]
    neighbours: tuple[int, ...]
    footprint: Grid = field(compare=False, repr=False)


class Region(msgspec.Struct, frozen=True, array_like=True):
    """A room's record. `cells` is a bit a plan cell, in rows from the world's cell (`row`, `column`)."""

    id: int
    row: int
    column: int
    shape: tuple[int, int]
    cells: bytes
    area: float
    center: Vector
    """On the floor."""
    neighbours: tuple[int, ...] = ()
    category: str = UNNAMED
    pinned: bool = False

    @property
    def box(self) -> Box:
        rows, columns = self.shape
        x, y = (self.column + columns / 2) * PLAN_CELL, (self.row + rows / 2) * PLAN_CELL
        return Box((x, y, self.center[2] + HEIGHT / 2), (columns * PLAN_CELL, rows * PLAN_CELL, HEIGHT))

    def footprint(self) -> Grid:
        bits = np.unpackbits(np.frombuffer(self.cells, np.uint8), count=math.prod(self.shape))
        return Grid(
            bits.view(bool).reshape(self.shape), (self.column * PLAN_CELL, self.row * PLAN_CELL), PLAN_CELL
        )

    def covers(self, x: float, y: float) -> bool:
        row, column = math.floor(y / PLAN_CELL) - self.row, math.floor(x / PLAN_CELL) - self.column
        rows, columns = self.shape
        byte, bit = divmod(row * columns + column, 8)
        return 0 <= row < rows and 0 <= column < columns and bool(self.cells[byte] << bit & 0x80)


def region(id: int, cells: Array, row: int, column: int, floor: float) -> Region:
    """From a mask whose first cell is the world's (`row`, `column`)."""
    rows, columns = np.nonzero(cells)
    top, left = int(rows[0]), int(columns.min())
    cut = cells[top : rows[-1] + 1, left : columns.max() + 1]
    x, y = (
        round((first + float(each.mean()) + 0.5) * PLAN_CELL, 3)
        for first, each in ((column, columns), (row, rows))
    )
    area = round(len(rows) * PLAN_CELL**2, 2)
    return Region(
        id,
        row + top,
        column + left,
        (cut.shape[0], cut.shape[1]),
        np.packbits(cut).tobytes(),
        area,
        (x, y, floor),
    )


def room_of(place: Vector, seen_from: Vector | None, near: Iterable[Region]) -> int | None:
    """A thing in a cupboard or on a wall is in the first room on the way back to the camera that saw it."""
    x, y, z = place
    below = [each for each in near if each.center[2] - UNDER_A_ROOM <= z]
    top = max((each.center[2] for each in below), default=0.0)
    regions = [each for each in below if each.center[2] > top - HEIGHT / 2]
    dx, dy = (seen_from[0] - x, seen_from[1] - y) if seen_from else (0.0, 0.0)
    length = max(math.hypot(dx, dy), PLAN_CELL)
    for step in range(1, round(min(length, STRAY) / PLAN_CELL) + 1):
        share = step * PLAN_CELL / length
        for each in regions:
            if each.covers(x + share * dx, y + share * dy):
                return each.id
    return None if seen_from else _nearest(x, y, regions)


def _nearest(x: float, y: float, regions: Sequence[Region]) -> int | None:
    found = []
    for each in regions:
        grid = each.footprint()
        found.append((np.hypot(*(grid.to_world(np.argwhere(grid.values)) - (x, y)).T).min(), each.id))
    distance, id = min(found, default=(math.inf, None))
    return id if distance < STRAY / 2 else None


def name(holds: Callable[[str], bool]) -> str:
    """The kind of room with most evidence. Each category counts once, so that six chairs outvote nothing."""
    scores = {
        kind: sum(weight for category, weight in cues.items() if holds(category))
        for kind, cues in _cues().items()
    }
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] >= LEAST_EVIDENCE else UNNAMED


@cache
def _cues() -> Mapping[str, Mapping[str, int]]:
    table = tomllib.loads(resources.files(__package__).joinpath("room_kinds.toml").read_text("utf-8"))
    return {
        kind: {each.strip(): int(weight) for weight, names in groups.items() for each in names.split(",")}
        for kind, groups in table.items()
    }
