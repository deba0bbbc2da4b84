"""Works out what AI2-THOR's metadata leaves out: fronts, notches, heights of seats, stoves and ledges."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import fclusterdata

from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.sim import grid, support
from scenemem.sim.assembly import surface_of
from scenemem.sim.room import Point, Rect, Room, Thing, on_axes_of, walls_around
from scenemem.sim.walls import floor_extent, partitions

NOTCHED = frozenset({"counter top", "desk", "sofa"})
ARM_DEPTHS = np.arange(0.55, 2.0, 0.05)  # metres: the arms of an L
SMALLEST_NOTCH = 0.45  # metres a side
TURNED_ROUND = support.ON_WALL | {"cabinet", "drawer", "shelf", "faucet", "shelving unit", "stove knob"}
CLEARLY_NEARER = 0.3  # metres: free floor must be this much nearer to overrule the stated front
HEADROOM = 0.1  # metres from the highest thing to the ceiling
USUAL_CEILING, HIGHEST_CEILING = 2.5, 3.2  # metres; scene bounds take in roofs and trees
STOVE_SPAN = 0.6  # metres between neighbouring burners of one stove, at most
LEDGE = 0.03  # metres thick


def rebuild(
    name: str, things: list[Thing], limit: Rect | None, top: float | None, reachable: tuple[Point, ...] | None
) -> Room:
    """A whole room around these things. `limit` and `top` are the outer bounds of its scene."""
    given = None if reachable is None else np.array(reachable)
    floor = floor_extent(things, limit, given)
    things = [
        replace(t, notch=_notch(t, things, given, floor)) if t.category in NOTCHED else t for t in things
    ]
    ceiling = min(max((top or 0) - HEADROOM, USUAL_CEILING), HIGHEST_CEILING)
    ceiling = max(ceiling, max(thing.box.top for thing in things) + HEADROOM)
    room = Room(
        name, tuple(things), walls_around(floor), (floor,), ceiling, reachable, fixtures=_stoves(things)
    )
    free = grid.reachable(room) if len(grid.free_places(room)) else np.empty((0, 2))
    fittings = [t for t in things if t.category in ("cabinet", "drawer", "shelf", "fridge")]
    things = [
        replace(t, facing=_front(t, free, fittings)) if t.category in TURNED_ROUND else t for t in things
    ]
    resting = support.supporters(things)
    things = [
        replace(t, surface=surface_of(t, [r for r in things if r.name in resting and resting[r.name] is t]))
        for t in things
    ]
    ledges = [
        _ledge(t) for t in things if t.pickupable and support.needs_support(t) and t.name not in resting
    ]
    walls = room.walls + partitions(things, floor, None if given is None else free, ceiling)
    return replace(room, things=tuple(things), walls=walls, fixtures=(*room.fixtures, *ledges))


def _front(thing: Thing, free: Array, fittings: Sequence[Thing]) -> float:
    """Built-in things often carry their room's rotation, not their own; their front is towards free floor."""
    sides = [replace(thing, facing=thing.facing + turn * math.pi / 2).upright for turn in range(4)]
    if thing.category in support.FLAT_ON_WALL | {"curtains", "towel holder", "hand towel holder"}:
        sides = [box for box in sides if box.size[0] <= 1.2 * box.size[1]]
    elif thing.category not in ("cabinet", "drawer", "shelf"):
        sides = sides[::2]

    def cost(box: Box) -> float:
        depth, width, _ = box.size
        ahead, aside = on_axes_of(box, free).T
        way = ahead - depth / 2 + 2 * np.maximum(np.abs(aside) - width / 2, 0)
        before = np.array([box.center + (depth / 2 + 0.12) * box.rotation()[:, 0]])
        blocked = any(other.box.contains(before, 0.02)[0] for other in fittings)
        doubts = (box is not sides[0]) + (depth > 1.5 * width) + 5 * blocked
        return float(np.min(way[ahead > 0], initial=100.0)) + CLEARLY_NEARER * doubts

    return min(sides, key=cost).yaw


def _notch(host: Thing, things: Sequence[Thing], given: Array | None, floor: Rect) -> Rect | None:
    """The largest corner or bay of the host's box in which nothing shows that the host is there."""
    if min(host.box.size[:2]) < ARM_DEPTHS[0] + SMALLEST_NOTCH + (0.4 if host.category == "sofa" else 0.1):
        return None
    corners = [on_axes_of(host.box, t.box.corners()[:, :2]) for t in things if _shows(t, host, things)]
    proof = np.array([(c.min(axis=0), c.max(axis=0)) for c in corners]).reshape(-1, 2, 2)
    standing = [
        t.box.center[:2] for t in things if t.moveable and t is not host and t.box.bottom < support.ON_FLOOR
    ]
    empty = on_axes_of(host.box, np.array([*standing, *(() if given is None else given)]).reshape(-1, 2))
    xs, ys = (_spans(side / 2, 0.3 * (host.category == "sofa")) for side in host.box.size[:2])
    overlap = [
        np.maximum(
            np.minimum(s[:, 1:], proof[:, 1, axis]) - np.maximum(s[:, :1], proof[:, 0, axis]) - 0.02, 0
        )
        for axis, s in enumerate((xs, ys))
    ]
    inside = [
        ((s[:, :1] < empty[:, axis]) & (empty[:, axis] < s[:, 1:])) * 1.0 for axis, s in enumerate((xs, ys))
    ]
    witnesses = inside[0] @ inside[1].T
    score = (
        np.outer(np.ptp(xs, axis=1), np.ptp(ys, axis=1)) + 0.2 * witnesses - 50 * overlap[0] @ overlap[1].T
    )
    # Other things being equal, an L opens towards the middle of its room.
    middle = on_axes_of(host.box, np.array([floor.x0 + floor.x1, floor.y0 + floor.y1]) / 2)
    score += 0.02 * np.add.outer(xs.mean(axis=1) * middle[0], ys.mean(axis=1) * middle[1])
    opens = [np.abs(s).max(axis=1) >= side / 2 for s, side in zip((xs, ys), host.box.size, strict=False)]
    score[~np.logical_or.outer(*opens) | ((witnesses == 0) & (given is not None))] = -np.inf
    if not score.size or score.max() < SMALLEST_NOTCH**2:
        return None
    i, j = np.unravel_index(score.argmax(), score.shape)
    return Rect(float(xs[i, 0]), float(ys[j, 0]), float(xs[i, 1]), float(ys[j, 1]))


def _spans(half: float, deeper: float) -> Array:
    """(n, 2) ranges on one axis that leave an arm at one end or both."""
    insets = [0.0, *(ARM_DEPTHS + deeper)]
    spans = [
        (a - half, half - b)
        for a in insets
        for b in insets
        if (a or b) and 2 * half - a - b >= SMALLEST_NOTCH
    ]
    return np.array(spans).reshape(-1, 2)


def _shows(thing: Thing, host: Thing, things: Sequence[Thing]) -> bool:
    """Whether `thing` lies on the host or is built into it."""
    if thing.category not in support.FITTINGS:
        return host.name in thing.parents and host.box.bottom + 0.2 < thing.box.bottom + (
            host.box.size[2] < 0.2
        )
    center = np.array([thing.box.center[:2]])
    smaller = (t for t in things if t.category == host.category and t.box.diagonal < host.box.diagonal)
    return thing.box.bottom < host.box.top and not any(other.covers(center)[0] for other in smaller)


def _stoves(things: Sequence[Thing]) -> tuple[Box, ...]:
    """A body under each group of burners."""
    burners = [thing.box for thing in things if thing.category == "stove burner"]
    if len(burners) < 2:
        return ()
    groups = fclusterdata([burner.center for burner in burners], STOVE_SPAN, criterion="distance")
    bodies = []
    for group in np.unique(groups):
        members = [burner for burner, own in zip(burners, groups, strict=True) if own == group]
        ends = np.array([burner.bounds(0.06) for burner in members])
        low, high, height = ends[:, 0].min(axis=0), ends[:, 1].max(axis=0), min(b.bottom for b in members)
        for knob in (thing.box for thing in things if thing.category == "stove knob"):
            if np.abs(np.clip(knob.center, low, high) - knob.center).max() < 0.2:
                low, high = np.minimum(low, knob.center), np.maximum(high, knob.center)
        (x, y, _), (length, width, _) = ((low + high) / 2).tolist(), (high - low).tolist()
        bodies.append(Box((x, y, height / 2), (length, width, height)))
    return tuple(bodies)


def _ledge(thing: Thing) -> Box:
    """For a thing on a mantelpiece or a sill, which are no objects in AI2-THOR."""
    (x, y, _), (length, width, _) = thing.box.center, thing.box.size
    return Box((x, y, thing.box.bottom - LEDGE / 2), (length + 0.1, width + 0.1, LEDGE), thing.box.yaw)
