"""One storey from above, with as many names as fit."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from scenemem.drawing.canvas import Canvas, text_width
from scenemem.drawing.footprint import footprint, smoothed, strips
from scenemem.drawing.style import FLOORS, INK, MUTED, PAPER, WALL, Color, color_of, shown, tint
from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.errors import InputError
from scenemem.model.graph import SceneObject, Snapshot
from scenemem.spatial.rooms import UNDER_A_ROOM, Room

Points = Callable[[int], Array]

ROOMY = 1.0  # metres; a narrower object is drawn as its box
STOREY_GAP = 1.8  # metres between floors; less is a step or a stage
MOST_NAMES = 120
# Pixels.
MARGIN = 44
NAME_SIZE, NAME_HEIGHT = 14, 19
SMALLEST = 6  # a fork is still a dot
LARGE = 45  # a name may cover part of an object this wide
NEIGHBOURLY = 110  # like objects this near share one name
LEADERS = (4, 14, 26, 42, 62, 90)  # how far from its object a name is tried
DIRECTIONS = np.array([(1, 0), (-1, 0), (0, -1), (0, 1), (0.8, -0.8), (-0.8, -0.8), (0.8, 0.8), (-0.8, 0.8)])


@dataclass
class Level:
    z: float
    objects: list[tuple[SceneObject, Box]] = field(default_factory=list)
    floors: list[Box] = field(default_factory=list)
    walls: list[Box] = field(default_factory=list)
    rooms: list[Room] = field(default_factory=list)


def levels(snapshot: Snapshot, rooms: Sequence[Room]) -> list[Level]:
    """The storeys that have something to draw, lowest first."""
    found: list[Level] = []
    floors = [box for each, box in placed(snapshot.structure) if each.category == "floor"]
    for z in sorted([box.top for box in floors] + [room.center[2] for room in rooms]) or [0.0]:
        if not found or z > found[-1].z + STOREY_GAP:
            found.append(Level(z))

    def at(z: float) -> Level:
        return next((level for level in reversed(found) if level.z <= z + UNDER_A_ROOM), found[0])

    for each, box in placed(snapshot.objects):
        at(box.bottom).objects.append((each, box))
    for each, box in placed(snapshot.structure):
        if each.category == "floor":
            at(box.top).floors.append(box)
        elif each.category == "wall":
            at(box.center[2]).walls.append(box)
    for room in rooms:
        at(room.center[2]).rooms.append(room)
    return [level for level in found if level.objects or level.floors or level.walls or level.rooms]


def placed(things: Sequence[SceneObject]) -> list[tuple[SceneObject, Box]]:
    return [(each, box) for each in things if (box := each.box)]


class Plan:
    """x runs to the right and y up. The longer side takes `side` pixels."""

    def __init__(self, level: Level, side: float, points: Points) -> None:
        boxes = [*level.floors, *level.walls, *(box for _, box in level.objects)]
        corners: list[Sequence[float]] = [corner[:2] for box in boxes for corner in box.bounds()]
        corners += [room.footprint.extent[end::2] for room in level.rooms for end in (0, 1)]
        low, high = np.min(corners, axis=0), np.max(corners, axis=0)
        span = np.maximum(high - low, max(0.4 * (high - low).max(), 1.0))
        self._scale = (side - 2 * MARGIN) / span.max()
        self._middle, self._size = (low + high) / 2, span * self._scale + 2 * MARGIN
        self.canvas = Canvas(*self._size.tolist())
        self._taken = np.empty((0, 4))  # left, top, right, bottom of what a name must not cover
        self._draw_ground(level)
        self._draw_scale()
        drawn = self._draw_objects(level, points)
        for box in level.walls:
            self.canvas.polygon(self._outline(box), WALL)
        for room in level.rooms:
            self._name_room(room)
        self._name_objects(drawn)

    def _pixels(self, points: ArrayLike) -> Array:
        return (np.asarray(points)[..., :2] - self._middle) * (self._scale, -self._scale) + self._size / 2

    def _outline(self, box: Box) -> Array:
        length, width = (max(side, SMALLEST / self._scale) for side in box.size[:2])
        return self._pixels(Box(box.center, (length, width, 0.0), box.yaw).corners()[:4])

    def _draw_ground(self, level: Level) -> None:
        for box in level.floors:
            self.canvas.polygon(self._outline(box), FLOORS[0])
        for index, room in enumerate(level.rooms):
            color = FLOORS[index % len(FLOORS)]
            for strip in self._pixels(strips(smoothed(room.footprint))):
                self.canvas.polygon(strip, color, color)

    def _draw_scale(self) -> None:
        most = self._size[0] / 4 / self._scale
        power = 10.0 ** math.floor(math.log10(most))
        metres = max(step * power for step in (1, 2, 5) if step * power <= most)
        left, right, y = MARGIN, MARGIN + metres * self._scale, self._size[1] - 8
        self.canvas.line([(left, y - 4), (left, y), (right, y), (right, y - 4)], MUTED)
        self.canvas.text(right + 6, y - 2, f"{metres:g} m", 11, MUTED)
        self._take((left, y - 10, right + 40, y + 8))

    def _draw_objects(self, level: Level, points: Points) -> list[tuple[str, Array]]:
        """Largest first, so that a mug shows on its table."""
        drawn = []
        for thing, box in sorted(level.objects, key=lambda each: -each[1].size[0] * each[1].size[1]):
            outline, color = self._outline(box), color_of(thing.category)
            large = np.ptp(outline, axis=0).min() > LARGE
            if large and min(box.size[:2]) > ROOMY:
                with suppress(InputError):  # another writer has just removed it
                    outline = self._pixels(footprint(box, points(thing.id)))
            self.canvas.polygon(outline, tint(color, 0.22 if large else 0.6), color)
            if not large:
                self._take((*outline.min(axis=0), *outline.max(axis=0)))
            drawn.append((thing.category, outline))
        return drawn

    def _name_objects(self, drawn: Sequence[tuple[str, Array]]) -> None:
        tags: list[tuple[str, Array, list[float]]] = []
        for category, outline in drawn[:MOST_NAMES]:
            target = _target(outline)
            repeated = any(category == name and math.dist(target, at) < NEIGHBOURLY for name, at, _ in tags)
            half = _half(shown(category))
            if self._write(shown(category), _spots_on(outline, half), INK) is not None or repeated:
                continue
            if (middle := self._write(shown(category), _spots_off(outline, half), INK)) is not None:
                self.canvas.line([target, middle], color_of(category), 0.75)
                tags.append((category, target, [*(middle - half), *(middle + half)]))
        for category, _, bounds in tags:
            self.canvas.pill(bounds, PAPER, tint(color_of(category), 0.7))

    def _name_room(self, room: Room) -> None:
        shifts = (np.array([0, rows * NAME_HEIGHT]) for rows in (0, 1, -1, 3, -3, 5, -5))
        self._write(shown(room.category).upper(), (self._pixels(room.center) + by for by in shifts), MUTED)

    def _write(self, text: str, spots: Iterable[Array], color: Color) -> Array | None:
        """At the first free spot, if any."""
        half = _half(text)
        for middle in spots:
            if self._is_free(bounds := np.concatenate([middle - half, middle + half])):
                self._take(bounds)
                self.canvas.text(middle[0], middle[1], text, NAME_SIZE, color, "middle")
                return middle
        return None

    def _is_free(self, bounds: Array) -> bool:
        overlaps = (bounds[:2] < self._taken[:, 2:] + 1) & (bounds[2:] > self._taken[:, :2] - 1)
        return bool(
            (bounds[:2] >= 0).all() and (bounds[2:] <= self._size).all() and not overlaps.all(1).any()
        )

    def _take(self, bounds: ArrayLike) -> None:
        self._taken = np.vstack([self._taken, bounds])


def _half(text: str) -> Array:
    return np.array([text_width(text, NAME_SIZE) + 12, NAME_HEIGHT]) / 2


def _target(outline: Array) -> Array:
    """A point within it. An L's last corner is its inner one."""
    return outline.mean(axis=0) if len(outline) == 4 else (outline[-1] + outline[0]) / 2


def _spots_on(outline: Array, half: Array) -> Iterator[Array]:
    if len(outline) == 4 and (spare := np.ptp(outline, axis=0) / 2 - half).min() > 0:
        yield from (_target(outline) + spare * share * way for share in (0, 0.5, 1) for way in DIRECTIONS)


def _spots_off(outline: Array, half: Array) -> Iterator[Array]:
    reach = np.ptp(outline, axis=0) / 2 if len(outline) == 4 else 0
    yield from (_target(outline) + (reach + half + gap) * way for gap in LEADERS for way in DIRECTIONS)
