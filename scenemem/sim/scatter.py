"""Lays small things on and in the furniture of a room."""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np

from scenemem.model.box import Box, Vector
from scenemem.sim.arrange import overlapping
from scenemem.sim.furnishings import Furnishing, Rest, Small, catalogue
from scenemem.sim.room import Thing

SCALE = (0.9, 1.1)  # of a category's size; one draw a room, so that twins are alike
APART = 0.01  # metres between two things, at least
UNDER_ROOF = 0.02  # metres
TRIES = 80


def scatter(furniture: Sequence[Thing], table: Furnishing, rng: np.random.Generator) -> list[Thing]:
    """The furniture and the small things. One that finds no room is left out."""
    things = list(furniture)
    wanted = rng.integers(*table.things, endpoint=True)
    scales: dict[str, float] = {}
    extras = [table.sometimes[index] for index in rng.permutation(len(table.sometimes))]
    for index, small in enumerate([*table.always, *extras]):
        if index >= len(table.always) and len(things) >= wanted:
            break
        scale = scales.setdefault(small.a, rng.uniform(*SCALE))
        width, depth, height = (side * scale for side in catalogue().size(small.a))
        if thing := _lay(small, (depth, width, height), things, rng):
            things.append(thing)
    return things


def _lay(small: Small, size: Vector, things: Sequence[Thing], rng: np.random.Generator) -> Thing | None:
    # The category is drawn first, or six drawers would outbid one table.
    choices = [hosts for category in small.on if (hosts := [t for t in things if t.category == category])]
    bounds = np.array([thing.box.bounds() for thing in things])
    for _ in range(TRIES if choices else 0):
        hosts = choices[rng.integers(len(choices))]
        host = hosts[rng.integers(len(hosts))]
        box = _box_on(host, size, rng)
        if box is None:
            continue
        touched = compress(things, overlapping(bounds, np.array(box.bounds()), APART))
        if {thing.name for thing in touched} <= _with_ancestors(host, things):
            return catalogue().thing(f"small {len(things)}", small.a, box, host)
    return None


def _box_on(host: Thing, size: Vector, rng: np.random.Generator) -> Box | None:
    """A random place on the host's resting surface, or None if the thing overhangs there."""
    rest = catalogue().rests.get(host.category, Rest())
    depth, width, height = host.box.size
    level = rest.levels[rng.integers(len(rest.levels))] if rest.levels else height
    turn = rng.uniform(-math.pi, math.pi)
    _, (ahead, aside, _) = Box((0, 0, 0), size, turn).bounds()
    back, side, front = rest.inset
    low = np.array([back + ahead - depth / 2, side + aside - width / 2])
    high = np.array([depth / 2 - front - ahead, width / 2 - side - aside])
    if (low > high).any() or (rest.roof and level + size[2] > height - UNDER_ROOF):
        return None
    x, y = (host.box.rotation()[:2, :2] @ rng.uniform(low, high) + host.box.center[:2]).tolist()
    center = (x, y, host.box.bottom + level + size[2] / 2)
    footprint = Box(center, (2 * ahead, 2 * aside, 0), host.box.yaw).corners()[:, :2]
    return (
        Box(center, size, math.remainder(host.box.yaw + turn, math.tau))
        if host.covers(footprint).all()
        else None
    )


def _with_ancestors(host: Thing, things: Sequence[Thing]) -> set[str]:
    parents = (thing for thing in things if thing.name in host.parents)
    return {host.name}.union(*(_with_ancestors(parent, things) for parent in parents))
