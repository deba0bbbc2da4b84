"""A body with the measures that the rules ask for."""

import math

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.jit import kernel
from scenemem.model.protocols import Body
from scenemem.relations.traits import traits_of

# All in metres. Two bodies are related only within the shorter of their reaches, which bounds an update.
SMALL_REACH = 0.25
LARGE_REACH = 0.7  # from a cabinet's front to its wall
VERTICAL_REACH = 1.2  # from a chair's back to the floor
HEADROOM = 0.5  # searching this much higher lets one search serve a table and the things on it
LARGE_SIDE = 0.8  # a thing of unknown category with a side this long is in group A
THINNEST = 0.01  # a face seen from one side has no thickness, and would have no area

# How far a bottom may be off the surface it rests on: undersides are not seen, and masks spill.
CONTACT_GAP = 0.035
LOST_GAP = 0.08
RING = 0.03  # the surface under a thing is hidden, so look this far around it, plus the sample spacing
UPRIGHT_WEIGHT = 0.4  # a face that goes on upwards is more likely a neighbour's side than a support


class Shape:
    __slots__ = (
        "area", "body", "bottom", "cos", "east", "half_x", "half_y", "height", "id", "large", "north",
        "reach", "sin", "south", "top", "traits", "west", "x", "y",
    )  # fmt: skip

    def __init__(self, body: Body) -> None:
        box = body.box
        (x, y, z), (length, width, height) = box.center, box.size
        self.body, self.id, self.x, self.y, self.height = body, body.id, x, y, height
        self.traits = traits = traits_of(body.category)
        self.half_x, self.half_y = half_x, half_y = length / 2, width / 2
        self.cos, self.sin = cos, sin = math.cos(box.yaw), math.sin(box.yaw)
        self.bottom, self.top = z - height / 2, z + height / 2
        self.area = (length + THINNEST) * (width + THINNEST)
        large = traits.large
        self.large = traits.structure or max(box.size) >= LARGE_SIDE if large is None else large
        self.reach = LARGE_REACH if self.large or traits.hosts or traits.deep else SMALL_REACH
        dx, dy = abs(cos) * half_x + abs(sin) * half_y, abs(sin) * half_x + abs(cos) * half_y
        self.west, self.east, self.south, self.north = x - dx, x + dx, y - dy, y + dy

    def surroundings(self) -> Box:
        """Whatever this body reaches touches this box."""
        side = 2 * self.reach
        height = self.height + 2 * (VERTICAL_REACH + HEADROOM)
        return Box(
            self.body.box.center, (self.east - self.west + side, self.north - self.south + side, height)
        )

    def sees_all_around(self, other: "Shape") -> bool:
        """Whether whatever the other reaches touches this body's surroundings."""
        slack = self.reach - other.reach
        return (
            max(self.west - other.west, other.east - self.east) < slack
            and max(self.south - other.south, other.north - self.north) < slack
            and max(self.bottom - other.bottom, other.top - self.top) < HEADROOM
        )

    def reaches(self, other: "Shape") -> bool:
        reach = self.reach if self.reach < other.reach else other.reach
        return (
            self.west - other.east < reach
            and other.west - self.east < reach
            and self.south - other.north < reach
            and other.south - self.north < reach
            and self.bottom - other.top < VERTICAL_REACH
            and other.bottom - self.top < VERTICAL_REACH
            and self is not other
        )

    def offset(self, other: "Shape") -> tuple[float, float]:
        """The other's centre on this box's axes."""
        dx, dy = other.x - self.x, other.y - self.y
        return dx * self.cos + dy * self.sin, dy * self.cos - dx * self.sin

    def covers(self, other: "Shape", margin: float) -> bool:
        """Whether the other's centre is over or under this box."""
        along, across = self.offset(other)
        return abs(along) <= self.half_x + margin and abs(across) <= self.half_y + margin

    def side_gap(self, other: "Shape") -> float:
        """The distance between the footprints: exact for parallel boxes, a close lower bound for others."""
        return max(self._gap_on_own_axes(other), other._gap_on_own_axes(self))

    def gap(self, other: "Shape") -> float:
        return math.hypot(self.side_gap(other), max(self.bottom - other.top, other.bottom - self.top, 0.0))

    def _gap_on_own_axes(self, other: "Shape") -> float:
        along, across = self.offset(other)
        cos = abs(self.cos * other.cos + self.sin * other.sin)
        sin = abs(self.cos * other.sin - self.sin * other.cos)
        along = abs(along) - self.half_x - cos * other.half_x - sin * other.half_y
        across = abs(across) - self.half_y - sin * other.half_x - cos * other.half_y
        return math.hypot(along if along > 0 else 0.0, across if across > 0 else 0.0)

    def surface_under(self, other: "Shape") -> float:
        """How well this body's samples surround the other's bottom, from 0 to 1."""
        if not len(self.body.points):
            return 0.0
        spacing = float(self.body.spacing)
        ring = RING + spacing
        return _surface_under(
            np.ascontiguousarray(self.body.points, dtype=np.float32),
            float(other.x), float(other.y), other.bottom, other.cos, other.sin,
            other.half_x + ring, other.half_y + ring, spacing,
        )  # fmt: skip


@kernel
def _surface_under(
    points: Array, x: float, y: float, z: float, cos: float, sin: float, half_x: float, half_y: float,
    spacing: float,
) -> float:  # fmt: skip
    level = upright = 0  # a bit for each quadrant of the footprint
    for i in range(len(points)):
        rise = points[i, 2] - z
        if not -CONTACT_GAP <= rise <= LOST_GAP + max(spacing, CONTACT_GAP):
            continue
        dx, dy = points[i, 0] - x, points[i, 1] - y
        along, across = dx * cos + dy * sin, dy * cos - dx * sin
        if abs(along) > half_x or abs(across) > half_y:
            continue
        quadrant = 1 << ((1 if along > 0 else 0) + (2 if across > 0 else 0))
        if rise > LOST_GAP - CONTACT_GAP / 2:
            upright |= quadrant
        elif rise <= CONTACT_GAP:
            level |= quadrant
    surrounded = 0.0
    for bit in range(4):
        if level >> bit & 1:
            surrounded += UPRIGHT_WEIGHT / 4 if upright >> bit & 1 else 1 / 4
    return surrounded
