"""Infers walls from the things that stand before them and hang on them."""

import math
from collections.abc import Sequence

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.sim import grid, support
from scenemem.sim.room import WALL_THICKNESS, Opening, Rect, Thing, Wall, on_axes_of, walls_around

PROUD = 0.02  # metres by which a window stands out of its wall, at least
OUTER_SHELL = 0.15  # metres from the bounds of a scene to the inner face of its wall, as a rule
NEAR_SHELL = 0.5  # metres: things this near the bounds stand against the wall
BARE_MARGIN = 1.0  # metres of floor around the things of a scene without bounds
TOUCHES = 0.02  # metres
BITE = 0.06  # metres of a piece of furniture that a partition may hide
BESIDE = 0.15  # metres of wall beside a hung thing, where the free floor is not known
HIGH = 1.0  # metres: a cabinet or shelf above this hangs on a wall


def floor_extent(things: Sequence[Thing], limit: Rect | None, given: Array | None) -> Rect:
    """The least rectangle around the things and the given places, or the scene's where they stop short."""
    ends = np.array([_indoors(thing) for thing in things])
    # As distances outwards on the four sides, which lets one rule serve them all.
    sides = np.concatenate([-ends[:, 0], ends[:, 1]], axis=1)
    reach = sides.max(axis=0)
    if given is not None:
        reach = np.maximum(reach, np.concatenate([-given.min(axis=0), given.max(axis=0)]) + grid.STEP)
    else:
        hung = sides[[thing.category in support.ON_WALL for thing in things]]
        walled = (hung > reach - NEAR_SHELL / 2).any(axis=0)
        shell = reach + BARE_MARGIN if limit is None else np.multiply(limit, (-1, -1, 1, 1))
        reach = np.where(walled | (shell - reach < NEAR_SHELL), reach, shell - OUTER_SHELL)
    return Rect(*(reach * (-1, -1, 1, 1)).tolist())


def _indoors(thing: Thing) -> Array:
    """(2, 2) corners of the part of a thing that must be inside the walls."""
    ends = np.array(thing.box.bounds())[:, :2]
    if thing.category == "window":
        thin = np.ptp(ends, axis=0).argmin()
        # Swapped ends: either wall may come up to the window's near face, less PROUD.
        depth = min(PROUD, ends[1, thin] - ends[0, thin])
        ends[:, thin] = ends[1, thin] - depth, ends[0, thin] + depth
    return ends


def hangs(thing: Thing, things: Sequence[Thing]) -> bool:
    """Whether only a wall can hold it up."""
    if thing.category not in support.ON_WALL and not (
        thing.category in ("cabinet", "shelf") and thing.box.bottom > HIGH
    ):
        return False
    center = np.array([thing.box.center])
    frames = (t for t in things if t.box.bottom < support.ON_FLOOR and t.category not in support.ON_WALL)
    return thing.category in support.ON_WALL or not any(frame.box.contains(center)[0] for frame in frames)


def partitions(things: Sequence[Thing], floor: Rect, free: Array | None, ceiling: float) -> tuple[Wall, ...]:
    """A stretch of wall behind each hung thing that touches none: rooms are seldom plain rectangles."""
    outer = walls_around(floor)
    added: list[Wall] = []
    hung = sorted(
        (t for t in things if hangs(t, things)),
        key=lambda t: (t.category not in support.ON_WALL, -t.upright.size[1]),
    )
    corners = np.array([thing.box.corners() for thing in things])
    for thing in hung:
        if not any(touches(thing, box) for wall in (*outer, *added) for box in wall.solids(ceiling)):
            added += _behind(thing, things, corners, floor, free)
    return tuple(added)


def touches(thing: Thing, wall: Box) -> bool:
    """Whether the wall is at the thing's back, or around it."""
    box = thing.upright
    line = np.linspace((-box.size[0] / 2, 0, 0), (box.size[0] / 2, 0, 0), 8)
    return bool(wall.contains(line @ box.rotation().T + box.center, TOUCHES).any())


def _behind(
    thing: Thing, things: Sequence[Thing], corners: Array, floor: Rect, free: Array | None
) -> list[Wall]:
    box = thing.upright
    face, half = -box.size[0] / 2, box.size[1] / 2
    if thing.category == "window":
        face = max(face, -face - WALL_THICKNESS)
    local = on_axes_of(box, corners)
    low, high = local.min(axis=1), local.max(axis=1)
    # A wall may bite into furniture, but must leave the greater part of a small thing in sight.
    bite = np.minimum(BITE, (high - low)[:, 0] / 2)
    bite = np.where([t.category == "window" for t in things], (high - low)[:, 0] - PROUD / 2, bite)
    blocked = (low[:, 0] + bite < face) & (high[:, 0] > face - WALL_THICKNESS)
    blocked[things.index(thing)] = False
    spans = np.column_stack([low[:, 1], high[:, 1], high[:, 2] + box.center[2]])[blocked]
    if free is not None:
        ahead, aside = on_axes_of(box, free).T
        aside = aside[np.abs(ahead - face + WALL_THICKNESS / 2) < WALL_THICKNESS / 2 + grid.STEP * 0.6]
        spans = np.vstack([spans, *([y - grid.STEP, y + grid.STEP, grid.AGENT_HEIGHT] for y in aside)])
    across = (
        (spans[:, 0] < half - BITE) & (spans[:, 1] > BITE - half)
        if half > 2 * BITE
        else (spans[:, 0] < 0) & (spans[:, 1] > 0)
    )
    if across.any():  # something is in the way below: the wall starts over it
        first, last, bottom = -half, half, min(spans[across, 2].max(), box.bottom)
    else:
        room = on_axes_of(box, np.array([(x, y) for x in floor[::2] for y in floor[1::2]]))[:, 1]
        reach = math.inf if free is not None else half + BESIDE
        first = max(spans[spans[:, 0] < -spans[:, 1], 1].max(initial=-reach), room.min())
        last, bottom = min(spans[spans[:, 0] >= -spans[:, 1], 0].min(initial=reach), room.max()), 0.0
    line = np.array([(face - WALL_THICKNESS / 2, y) for y in (first, last)])
    start, end = (line @ box.rotation()[:2, :2].T + box.center[:2]).tolist()
    openings = (Opening(0.0, math.dist(start, end), float(bottom)),) if bottom > 0 else ()
    return [Wall(tuple(start), tuple(end), openings)]
