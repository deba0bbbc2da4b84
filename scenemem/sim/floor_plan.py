"""The walls and doorways of a house: two rows of rooms, back to back along the x axis."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from scenemem.sim.arrange import Plot
from scenemem.sim.room import WALL_THICKNESS, Opening, Rect, Wall

ROW_DEPTH = (4.2, 4.6)  # metres
NARROWEST_ROOM = 2.5  # metres
DOOR_WIDTH = 0.9  # metres: an agent fits through wherever the grid's lines fall
DOOR_POST = 0.15  # metres of wall beside a doorway, at least
DOOR_CLEARANCE = 0.8  # metres of free floor either side of a doorway
SIDE_DOOR_PLAY = 0.6  # metres: doors within a row stay by the middle wall, to leave two corners free
# Doors go first between rooms that people walk through.
PRIVACY = {"living room": 0, "kitchen": 1, "bedroom": 3, "bathroom": 7}
HALF = WALL_THICKNESS / 2


class FloorPlan(NamedTuple):
    plots: tuple[Plot, ...]
    walls: tuple[Wall, ...]
    floors: tuple[Rect, ...]


def floor_plan(kinds: Sequence[str], areas: Sequence[float], rng: np.random.Generator) -> FloorPlan:
    """A plot for each room, of about its area in square metres, and just enough doorways to join them all."""
    split = math.ceil(len(areas) / 2)
    rows = [_row(part, sign, rng) for part, sign in ((areas[:split], 1), (areas[split:], -1)) if part]
    cells = [cell for row in rows for cell in row]
    doors = _doors(cells, kinds, rng)
    plots = tuple(
        Plot(_grown(cell, -HALF, -HALF), tuple(map(_approach, doors)), _outer_sides(cell, row))
        for row in rows
        for cell in row
    )
    lines = [Rect(0.0, 0.0, max(row[-1].x1 for row in rows), 0.0)]
    for row in rows:
        _, y0, end, y1 = row[-1]
        lines.append(Rect(0.0, y0 + y1, end, y0 + y1))  # one of the two is the middle wall's 0
        lines += [Rect(x, y0, x, y1) for x in (0.0, *(cell.x1 for cell in row))]
    floors = tuple(Rect(0.0, row[0].y0, row[-1].x1, row[0].y1) for row in rows)
    return FloorPlan(plots, tuple(_wall(line, doors) for line in lines), floors)


def _row(areas: Sequence[float], sign: int, rng: np.random.Generator) -> list[Rect]:
    """Cells between the centre lines of walls, north of the x axis for `sign` 1 and south for -1."""
    depth = round(rng.uniform(*ROW_DEPTH), 2)
    y0, y1 = sorted((0.0, sign * (depth + WALL_THICKNESS)))
    ends = np.cumsum([max(area / depth, NARROWEST_ROOM) + WALL_THICKNESS for area in areas]).round(2).tolist()
    return [Rect(x0, y0, x1, y1) for x0, x1 in zip([0.0, *ends], ends, strict=False)]


def _doors(cells: Sequence[Rect], kinds: Sequence[str], rng: np.random.Generator) -> list[Rect]:
    """Doorways as stretches of centre line."""
    joined, doors = DisjointSet(range(len(cells))), []
    pairs = sorted(combinations(range(len(cells)), 2), key=lambda pair: sum(PRIVACY[kinds[i]] for i in pair))
    for first, second in pairs:
        low, high = (
            np.maximum(cells[first][:2], cells[second][:2]),
            np.minimum(cells[first][2:], cells[second][2:]),
        )
        shared = high - low
        slack = shared.max() - DOOR_WIDTH - 2 * (DOOR_POST + HALF)
        if shared.min() == 0 and slack > 0 and joined.merge(first, second):
            along = shared / shared.max()
            offset = rng.uniform(0, slack if along[0] else SIDE_DOOR_PLAY)
            start = low + along * (DOOR_POST + HALF + (slack - offset if low[1] < 0 else offset))
            doors.append(Rect(*start.tolist(), *(start + along * DOOR_WIDTH).tolist()))
    return doors


def _grown(rect: Rect, x: float, y: float) -> Rect:
    return Rect(rect.x0 - x, rect.y0 - y, rect.x1 + x, rect.y1 + y)


def _approach(door: Rect) -> Rect:
    reach = DOOR_CLEARANCE + HALF
    return _grown(door, reach, 0) if door.x0 == door.x1 else _grown(door, 0, reach)


def _outer_sides(cell: Rect, row: Sequence[Rect]) -> tuple[int, ...]:
    outer = (cell.y0 < 0, cell == row[-1], cell.y1 > 0, cell == row[0])
    return tuple(side for side, is_outer in enumerate(outer) if is_outer)


def _wall(line: Rect, doors: Sequence[Rect]) -> Wall:
    own = [door for door in doors if line.contains(np.reshape(door, (2, 2))).all()]
    starts = sorted(math.dist(line[:2], door[:2]) for door in own)
    return Wall(line[:2], line[2:], tuple(Opening(start, start + DOOR_WIDTH) for start in starts))
