"""A furnished room or house as frozen values. Metres and radians; z is up and the floor is at z = 0."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.box import Box, Vector
from scenemem.model.categories import normalize_category
from scenemem.model.errors import InputError

Point = tuple[float, float]

WALL_THICKNESS = 0.1  # metres


class Rect(NamedTuple):
    """A rectangle on the world's x and y axes."""

    x0: float
    y0: float
    x1: float
    y1: float

    def contains(self, points: Array, margin: float = 0.0) -> Array:
        """(n,) booleans for (n, 2) or (n, 3) points."""
        x, y = points[:, 0], points[:, 1]
        return (
            (x >= self.x0 - margin)
            & (x <= self.x1 + margin)
            & (y >= self.y0 - margin)
            & (y <= self.y1 + margin)
        )


def on_axes_of(box: Box, points: Array) -> Array:
    """Points of shape (..., 2) or (..., 3) on the box's own axes, from its centre."""
    n = points.shape[-1]
    return (points - box.center[:n]) @ box.rotation()[:n, :n]


def footprint_covers(box: Box, points: Array, margin: float = 0.0) -> Array:
    """(n,) booleans for the (n, 2) points that lie within `margin` of the box, seen from above."""
    outside = np.maximum(np.abs(on_axes_of(box, points)) - np.array(box.size[:2]) / 2, 0)
    return np.hypot(outside[:, 0], outside[:, 1]) <= margin


@dataclass(frozen=True)
class Thing:
    """One object. Its category chooses its shape, which fills `box`.

    Args:
        name: unique in its room.
        category: stored as lower-case words; AI2-THOR's types have shapes of their own.
        box: its true box when closed. A thing on a table has its bottom at the table's top.
        facing: where its front (door, seat, screen) looks, counter-clockwise from the x axis.
            The nearest side of `box` is the front.
        parents: names of the things that it is on or in. Empty on the floor or on a wall.
        notch: the free floor within the box of an L- or U-shaped counter, desk or sofa, on the box's own
            axes and from its centre.
        surface: the height of its seat, mattress or work top above its bottom. By default, where things
            lie on it.
    """

    name: str
    category: str
    box: Box
    facing: float = 0.0
    parents: tuple[str, ...] = ()
    openable: bool = False
    is_open: bool = False
    pickupable: bool = False
    moveable: bool = False
    receptacle: bool = False
    notch: Rect | None = None
    surface: float | None = None

    def __post_init__(self) -> None:
        vars(self).update(category=normalize_category(self.category), parents=tuple(self.parents))

    @property
    def upright(self) -> Box:
        """`box` with its x axis through the front: its size is depth, width and height."""
        quarters = round((self.facing - self.box.yaw) / (math.pi / 2))
        x, y, z = self.box.size
        return Box(
            self.box.center, (y, x, z) if quarters % 2 else (x, y, z), self.box.yaw + quarters * math.pi / 2
        )

    def covers(self, points: Array, margin: float = 0.0) -> Array:
        """(n,) booleans for the (n, 2) points that lie within `margin` of its footprint."""
        covered = footprint_covers(self.box, points, margin)
        if self.notch is None:
            return covered
        # Where the notch reaches the box's side, the free floor goes on outside.
        half = [side / 2 - 1e-3 for side in self.box.size[:2]] * 2
        free = (v * 100 if abs(v) >= limit else v for v, limit in zip(self.notch, half, strict=True))
        return covered & ~Rect(*free).contains(on_axes_of(self.box, points), -margin)

    def moved(self, center: Vector, *, turn: float = 0.0, parents: Iterable[str] = ()) -> Self:
        """The same thing elsewhere, turned by `turn` about its centre."""
        box = Box(center, self.box.size, self.box.yaw + turn)
        return replace(self, box=box, facing=self.facing + turn, parents=tuple(parents))


class Opening(NamedTuple):
    """A doorway from the floor up to `height`, between two distances from its wall's start."""

    start: float
    end: float
    height: float = 2.05


@dataclass(frozen=True)
class Wall:
    """A slab from floor to ceiling. `start` and `end` lie on its centre line."""

    start: Point
    end: Point
    openings: tuple[Opening, ...] = ()
    thickness: float = WALL_THICKNESS

    def box(self, height: float) -> Box:
        """The whole wall, doorways included."""
        return self._part(0.0, math.dist(self.start, self.end), 0.0, height)

    def solids(self, height: float) -> list[Box]:
        """The pieces beside and above the doorways."""
        spans, done = [], 0.0
        for opening in sorted(self.openings):
            spans += [(done, opening.start, 0.0), (opening.start, opening.end, opening.height)]
            done = opening.end
        spans.append((done, math.dist(self.start, self.end), 0.0))
        return [self._part(a, b, bottom, height) for a, b, bottom in spans if b > a and height > bottom]

    def _part(self, first: float, last: float, bottom: float, top: float) -> Box:
        (x, y), middle = self.start, (first + last) / 2
        yaw = math.atan2(self.end[1] - y, self.end[0] - x)
        center = (x + middle * math.cos(yaw), y + middle * math.sin(yaw), (bottom + top) / 2)
        return Box(center, (last - first, self.thickness, top - bottom), yaw)


def walls_around(floor: Rect, thickness: float = WALL_THICKNESS) -> tuple[Wall, ...]:
    """South, east, north and west walls whose inner faces are the rectangle's sides."""
    half = thickness / 2
    x0, y0, x1, y1 = floor.x0 - half, floor.y0 - half, floor.x1 + half, floor.y1 + half
    corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
    return tuple(Wall(corners[i], corners[(i + 1) % 4], thickness=thickness) for i in range(4))


class Area(NamedTuple):
    """One room of a house, such as `Area("bedroom 2", "bedroom", rect)`."""

    name: str
    kind: str
    extent: Rect


@dataclass(frozen=True)
class Room:
    """A room, or a house with `areas`. A change makes a new `Room` that shares all the rest.

    Args:
        floors: rectangles that together cover the floor, doorways too. The ceiling lies over them.
        reachable: where an agent can stand, if the source says so; `grid.reachable` works it out otherwise.
        kind: `kitchen`, `living room`, `bedroom`, `bathroom`, `house`, or empty if unknown.
        fixtures: built-in solids that no detector names, such as the body of a stove.
    """

    name: str
    things: tuple[Thing, ...] = field(repr=False)
    walls: tuple[Wall, ...] = field(repr=False)
    floors: tuple[Rect, ...]
    ceiling_height: float = 2.6
    reachable: tuple[Point, ...] | None = field(default=None, repr=False)
    areas: tuple[Area, ...] = ()
    kind: str = ""
    fixtures: tuple[Box, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        vars(self).update(things=tuple(self.things), walls=tuple(self.walls), floors=tuple(self.floors))
        if not self.floors:
            raise InputError(f"room {self.name} has no floor")
        repeated = [name for name, count in Counter(t.name for t in self.things).items() if count > 1]
        if repeated:
            raise InputError(f"room {self.name} has several things named {repeated[0]!r}")

    @cached_property
    def by_name(self) -> Mapping[str, Thing]:
        return {thing.name: thing for thing in self.things}

    @property
    def extent(self) -> Rect:
        x0, y0, x1, y1 = zip(*self.floors, strict=True)
        return Rect(min(x0), min(y0), max(x1), max(y1))

    def thing(self, name: str) -> Thing:
        if name not in self.by_name:
            raise InputError(f"room {self.name} has no thing named {name!r}")
        return self.by_name[name]

    def structure(self) -> list[tuple[str, Box]]:
        """The category and box of each floor, wall and ceiling."""
        slabs = [("wall", wall.box(self.ceiling_height)) for wall in self.walls]
        for category, z in (
            ("floor", -WALL_THICKNESS / 2),
            ("ceiling", self.ceiling_height + WALL_THICKNESS / 2),
        ):
            for x0, y0, x1, y1 in self.floors:
                box = Box(((x0 + x1) / 2, (y0 + y1) / 2, z), (x1 - x0, y1 - y0, WALL_THICKNESS))
                slabs.append((category, box))
        return slabs

    def with_things(self, *things: Thing) -> Self:
        """With these things in place of those of the same names, or added at the end."""
        return replace(self, things=tuple({**self.by_name, **{t.name: t for t in things}}.values()))

    def changed(self, name: str, **fields: Any) -> Self:
        """With one thing's fields changed, as in `room.changed("fridge", is_open=True)`."""
        return self.with_things(replace(self.thing(name), **fields))

    def without(self, *names: str) -> Self:
        gone = {self.thing(name).name for name in names}
        kept = (thing for thing in self.things if thing.name not in gone)
        return replace(
            self,
            things=tuple(
                t
                if gone.isdisjoint(t.parents)
                else replace(t, parents=tuple(p for p in t.parents if p not in gone))
                for t in kept
            ),
        )
