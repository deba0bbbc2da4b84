"""Cut a storey into rooms where its open space narrows.

The plan is drawn above the furniture. Its distance to the walls is a landscape with a hill in each room and
a pass in each doorway; hills stay apart where the pass between them is both narrow and low.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from scenemem.model.arrays import Array
from scenemem.model.jit import kernel, returns_arrays
from scenemem.spatial.storey import STEP, Storey
from scenemem.spatial.tiles import CELL

PLAN_CELL = 2 * CELL  # metres
# Heights in metres.
OVER_FURNITURE = 1.25
UNDER_LINTELS = 1.9
KNEE = 0.5
TALL_STACK = 5  # solid layers with nothing seen over them: a wall of which only the foot was seen
# Lengths in metres, areas in square metres.
SHORTEST_WALL = 0.7  # anything shorter that stands alone is a lamp, a plant or a pillar
OVERHANG = 1.2  # open space counts this far from seen ground: about the camera, but not far out of a window
WIDEST_DOOR = 2.1
NARROWEST_DOOR = 0.4
NARROWEST_ROOM = 1.1
PINCH = 0.72  # a doorway is at most this share of the width of the rooms on both sides
LEAST_AREA = 1.5
LEAST_FLOOR = 0.3  # seen, in a room
SQUARE = np.ones((3, 3), bool)


class Plan(NamedTuple):
    """Boolean grids of `PLAN_CELL`."""

    walls: Array
    space: Array
    floor: Array
    passable: Array


def draw(storey: Storey) -> Plan:
    upright = storey.band(STEP, UNDER_LINTELS)
    solid, free = storey.solid & upright, storey.free & upright
    waist = storey.band(KNEE, OVER_FURNITURE)  # what has only air under it is no wall
    high = (solid & storey.band(OVER_FURNITURE, UNDER_LINTELS) != 0) & (free & waist != waist)
    walls = _coarse(high | ((np.bitwise_count(solid) >= TALL_STACK) & (solid > free)))
    floor = _coarse(storey.seen_clear(KNEE))
    ground = floor | (_coarse(storey.solid & storey.band(-KNEE, OVER_FURNITURE) != 0) & ~walls)
    grounded = ndimage.binary_fill_holes(ndimage.maximum_filter(ground, 2 * round(OVERHANG / PLAN_CELL) + 1))
    space = _coarse(free != 0) & ~walls & grounded
    return Plan(_without_posts(walls, space), space, floor, ~_coarse(solid != 0))


def segment(plan: Plan, taken: Array) -> Array:
    """Rooms numbered from 1, and 0 elsewhere. `taken` cells belong to rooms that are not in question."""
    space = np.pad(plan.space & ~taken, 1)
    widths = np.full(space.shape, 2 * WIDEST_DOOR)
    if plan.walls.any():
        widths = np.pad(2 * PLAN_CELL * ndimage.distance_transform_edt(~plan.walls) - PLAN_CELL, 1)
    cells = np.flatnonzero(space)
    order = cells[np.argsort(-widths.ravel()[cells], kind="stable")]
    hills = _flood(order, widths.ravel(), space.shape[1]).reshape(space.shape)[1:-1, 1:-1]
    areas, floors = (
        np.bincount(part, minlength=space.size) * PLAN_CELL**2 for part in (hills.ravel(), hills[plan.floor])
    )
    kept = (areas >= LEAST_AREA) & (floors >= LEAST_FLOOR)
    kept[0] = False
    return (np.cumsum(kept) * kept)[hills]


def doors(plan: Plan, rooms: Array) -> set[tuple[int, int]]:
    """The pairs of rooms, both ways round, between which one can walk."""
    walkable = np.where(plan.passable, rooms, 0)
    pairs = []
    for one, other in ((walkable[1:], walkable[:-1]), (walkable[:, 1:], walkable[:, :-1])):
        border = (one != other) & (one != 0) & (other != 0)
        pairs += [np.column_stack([one[border], other[border]])]
    found, lengths = np.unique(np.sort(np.concatenate(pairs)), axis=0, return_counts=True)
    wide = found[lengths >= round(NARROWEST_DOOR / PLAN_CELL)].tolist()
    return {pair for a, b in wide for pair in ((a, b), (b, a))}


def _coarse(cells: Array) -> Array:
    rows = cells[::2] | cells[1::2]
    return rows[:, ::2] | rows[:, 1::2]


def _without_posts(walls: Array, space: Array) -> Array:
    """Leave out what open space surrounds, unless it is long enough to divide a room."""
    pieces, _ = ndimage.label(~space, SQUARE)
    sides = [
        max(rows.stop - rows.start, columns.stop - columns.start)
        for rows, columns in ndimage.find_objects(pieces)
    ]
    return walls & (np.array([0, *sides]) * PLAN_CELL > SHORTEST_WALL)[pieces]


@returns_arrays
@kernel
def _flood(order: Array, widths: Array, stride: int) -> Array:
    """For each cell the summit of its hill, or 0. `order` runs from the widest place to the narrowest."""
    summits = np.zeros(len(widths), np.int64)
    for cell in order:
        uphill = summits[cell] = cell
        steepest = -1.0
        for step in (-stride, -1, 1, stride):
            if summits[cell + step] and widths[cell + step] > steepest:
                uphill, steepest = cell + step, widths[cell + step]
        summits[cell] = _summit(summits, uphill)
        for step in (-stride, -1, 1, stride):
            own = _summit(summits, cell)
            other = _summit(summits, cell + step) if summits[cell + step] else own
            if other != own:
                lower = min(widths[own], widths[other])
                if widths[cell] > min(WIDEST_DOOR, PINCH * lower) or lower < NARROWEST_ROOM:
                    summits[own] = summits[other] = other if widths[other] > widths[own] else own
    for cell in order:
        summits[cell] = _summit(summits, cell)
    return summits


@kernel
def _summit(summits: Array, cell: int) -> int:
    while summits[cell] != cell:
        summits[cell] = summits[summits[cell]]
        cell = summits[cell]
    return cell
