"""Seeded, furnished rooms and houses, made from no outside data."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Integral

import numpy as np

from scenemem.model.errors import InputError
from scenemem.sim.arrange import DoesNotFit, Plot, arrange
from scenemem.sim.floor_plan import floor_plan
from scenemem.sim.furnishings import furnishing
from scenemem.sim.room import Area, Rect, Room, Thing, walls_around
from scenemem.sim.scatter import scatter

KINDS = ("kitchen", "living room", "bedroom", "bathroom")
MAX_ROOMS = 40
TRIES_A_HOUSE = 20  # doors may happen to leave a room too little wall
LONGEST_ASPECT = 1.25


def generate_room(kind: str, seed: int = 0) -> Room:
    """A `kitchen`, `living room`, `bedroom` or `bathroom` of 30 to 60 things, named `mug 1`, `mug 2`, ..."""
    rng = _generator(seed, [kind])
    area = rng.uniform(*furnishing(kind).area)
    width = math.sqrt(area * rng.uniform(1, LONGEST_ASPECT))
    floor = Rect(0.0, 0.0, round(width, 2), round(area / width, 2))
    things = _named([_furnish(kind, Plot(floor), rng)])
    return Room(f"{kind} {seed}", things, walls_around(floor), (floor,), kind=kind)


def generate_house(seed: int = 0, rooms: int | Sequence[str] = KINDS) -> Room:
    """Furnished rooms joined by open doorways. `rooms` lists their kinds, or says how many there are."""
    kinds = _kinds(rooms)
    rng = _generator(seed, kinds)
    for _ in range(TRIES_A_HOUSE):
        with suppress(DoesNotFit):
            return _house(f"house {seed}", [kinds[index] for index in rng.permutation(len(kinds))], rng)
    raise DoesNotFit(f"no floor plan was found for house {seed}; try another seed")


def _house(name: str, kinds: Sequence[str], rng: np.random.Generator) -> Room:
    plan = floor_plan(kinds, [rng.uniform(*furnishing(kind).area) for kind in kinds], rng)
    things = _named([_furnish(kind, plot, rng) for kind, plot in zip(kinds, plan.plots, strict=True)])
    areas = tuple(map(Area, _numbered(kinds), kinds, (plot.floor for plot in plan.plots)))
    return Room(name, things, plan.walls, plan.floors, areas=areas, kind="house")


def _kinds(rooms: int | Sequence[str]) -> list[str]:
    if isinstance(rooms, str) or not isinstance(rooms, Integral | Sequence):
        raise InputError(f"rooms must be a number or a list of kinds, got {rooms!r}")
    count = len(rooms) if isinstance(rooms, Sequence) else int(rooms)
    if not 1 <= count <= MAX_ROOMS:
        raise InputError(f"a house may have 1 to {MAX_ROOMS} rooms, got {count}")
    return list(rooms) if isinstance(rooms, Sequence) else [KINDS[i % len(KINDS)] for i in range(count)]


def _generator(seed: int, kinds: Sequence[str]) -> np.random.Generator:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, got {seed!r}")
    for kind in kinds:
        if kind not in KINDS:
            raise InputError(f"a room's kind must be one of {', '.join(KINDS)}, got {kind!r}")
    return np.random.default_rng([*map(KINDS.index, kinds), int(seed)])


def _furnish(kind: str, plot: Plot, rng: np.random.Generator) -> list[Thing]:
    table = furnishing(kind)
    return scatter(arrange(table.groups, plot, rng), table, rng)


def _numbered(categories: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for category in categories:
        seen[category] += 1
        names.append(f"{category} {seen[category]}")
    return names


def _named(rooms: Sequence[Sequence[Thing]]) -> tuple[Thing, ...]:
    """All the rooms' things, numbered through by category."""
    things = [(index, thing) for index, room in enumerate(rooms) for thing in room]
    final = _numbered([thing.category for _, thing in things])
    names = {(index, thing.name): name for (index, thing), name in zip(things, final, strict=True)}
    return tuple(
        replace(thing, name=names[index, thing.name], parents=tuple(names[index, p] for p in thing.parents))
        for index, thing in things
    )
