"""Walls: which vertical faces are one, and which are furniture. Lengths are in metres."""

import math
from typing import NamedTuple

from scenemem.fusion.structure_columns import WIDEST_GAP, share_seen_past, stretches, survey
from scenemem.fusion.structure_samples import upright_planes
from scenemem.fusion.structure_surface import BETTER_VIEW, GROWTH, THICKNESS, Draft, Surface
from scenemem.model.arrays import Array
from scenemem.model.box import Box

PARALLEL_COSINE = math.cos(math.radians(15))
SAME_PLANE = 0.13  # pictures, skirting and drift
SAME_PLANE_GROWTH = 0.03  # for each metre past a wall's end, since its direction is a little off
LOWEST_WALL = 1.15  # over the floor: counters, sofas and dressers end below this
ABOVE_FURNITURE = 2.15  # and wardrobes, fridges and doors below this
LOWEST_CEILING = 2.4
LEAST_HEIGHT = 0.35  # what shows between a worktop and the cabinets over it
LEAST_LENGTH, LEAST_LENGTH_IF_TALL = 0.9, 0.4  # the side of a fridge is shorter than the first
FURNITURE_DEPTH, FURNITURE_LENGTH = 0.9, 2.5
REFUTING_SHARE = 0.6


class Face(NamedTuple):
    """A vertical rectangle: its middle, its normal into the room, and its extent."""

    x: float
    y: float
    nx: float
    ny: float
    half: float
    bottom: float
    top: float
    area: float

    @classmethod
    def of(cls, wall: Surface) -> "Face":
        (x, y, z), (length, _, height), yaw = wall.box.center, wall.box.size, wall.box.yaw
        nx, ny = -math.sin(yaw), math.cos(yaw)
        x, y = x + nx * THICKNESS / 2, y + ny * THICKNESS / 2
        return cls(x, y, nx, ny, length / 2, z - height / 2, z + height / 2, wall.evidence)

    def box(self) -> Box:
        center = (
            self.x - self.nx * THICKNESS / 2,
            self.y - self.ny * THICKNESS / 2,
            (self.bottom + self.top) / 2,
        )
        return Box(center, (2 * self.half, THICKNESS, self.top - self.bottom), math.atan2(-self.nx, self.ny))

    def locate(self, other: "Face") -> tuple[float, float]:
        """The other's middle: along this face, and in front of it."""
        dx, dy = other.x - self.x, other.y - self.y
        return dx * self.ny - dy * self.nx, dx * self.nx + dy * self.ny

    def between(self, start: float, end: float) -> "Face":
        middle = (start + end) / 2
        return self._replace(x=self.x + middle * self.ny, y=self.y - middle * self.nx, half=(end - start) / 2)

    def is_parallel(self, other: "Face") -> bool:
        return self.nx * other.nx + self.ny * other.ny > PARALLEL_COSINE


def update_walls(draft: Draft, samples: Array, eye: Array) -> None:
    floors = [floor.box.top for floor in draft.of("floor")]
    ground = max((height for height in floors if height < eye[2]), default=None)
    walls = _storey_walls(draft, floors, ground)
    for wall, face in walls:
        if not _is_tall(face, ground) and _is_refuted(face, samples, eye):
            draft.remove(wall)
            walls = [other for other in walls if other[0] is not wall]

    for plane in upright_planes(samples):
        x, y, nx, ny = plane
        for start, end, bottom, top, area, solid, open_length in stretches(survey(samples, eye, *plane)):
            face = Face(x, y, nx, ny, 0.0, bottom, top, area).between(start, end)
            same = [(wall, known) for wall, known in walls if _is_same_wall(known, face)]
            if same:
                whole = _grown(face, [known for _, known in same])
            else:
                whole = face if _looks_like_wall(face, solid, open_length, ground) else None
                if any(_stands_before(face, known, ground) for _, known in walls):
                    whole = None
            if whole is not None:
                _store(draft, whole, [wall for wall, _ in same], walls, ground)
                walls = _storey_walls(draft, floors, ground)


def _storey_walls(draft: Draft, floors: list[float], ground: float | None) -> list[tuple[Surface, Face]]:
    """The walls between the camera's floor and the next."""
    low = -math.inf if ground is None else ground
    high = min((height for height in floors if height > low), default=math.inf)
    return [(wall, Face.of(wall)) for wall in draft.of("wall") if low < wall.box.center[2] < high]


def _store(
    draft: Draft,
    face: Face,
    replacing: list[Surface],
    walls: list[tuple[Surface, Face]],
    ground: float | None,
) -> None:
    if ground is not None:
        face = face._replace(bottom=ground)  # furniture hides the foot of most walls
    draft.put("wall", face.box(), face.area, replacing)
    for wall, known in walls:
        if wall not in replacing and _stands_before(known, face, ground):
            draft.remove(wall)


def _reach(face: Face, ground: float | None) -> float:
    """How high the face is known to go."""
    return face.top - (face.bottom if ground is None else ground)


def _is_tall(face: Face, ground: float | None) -> bool:
    return _reach(face, ground) >= ABOVE_FURNITURE


def _is_refuted(face: Face, samples: Array, eye: Array) -> bool:
    if (eye[0] - face.x) * face.nx + (eye[1] - face.y) * face.ny <= 0:
        return False
    columns = survey(samples, eye, face.x, face.y, face.nx, face.ny)
    return share_seen_past(columns, face.half, face.bottom, face.bottom + LOWEST_CEILING) > REFUTING_SHARE


def _looks_like_wall(face: Face, solid: float, open_length: float, ground: float | None) -> bool:
    if face.top - face.bottom < LEAST_HEIGHT or _reach(face, ground) < LOWEST_WALL:
        return False
    if _is_tall(face, ground):
        return solid >= LEAST_LENGTH_IF_TALL and solid >= open_length / 2
    return min(solid, 2 * face.half) >= LEAST_LENGTH and solid >= open_length


def _is_same_wall(first: Face, second: Face) -> bool:
    if not first.is_parallel(second):
        return False
    longer, shorter = (first, second) if first.half >= second.half else (second, first)
    along, off = longer.locate(shorter)
    past_end = max(abs(along) - longer.half, 0.0)
    return past_end - shorter.half < WIDEST_GAP and abs(off) < SAME_PLANE + SAME_PLANE_GROWTH * past_end


def _stands_before(front: Face, wall: Face, ground: float | None) -> bool:
    """Whether `front` is furniture against `wall`: the wall shows behind it, or comes up to its side."""
    if not wall.is_parallel(front):
        return False
    along, off = wall.locate(front)
    if not SAME_PLANE <= off <= FURNITURE_DEPTH:
        return False
    if abs(along) < wall.half and front.half < 2 * wall.half:
        return True
    beside = abs(along) - wall.half - front.half < FURNITURE_DEPTH
    return beside and 2 * front.half < FURNITURE_LENGTH and not _is_tall(front, ground)


def _grown(seen: Face, known: list[Face]) -> Face | None:
    """One face for them all, or None if `seen` adds nothing worth a write."""
    if len(known) == 1:
        old = known[0]
        longer = abs(old.locate(seen)[0]) + seen.half - old.half
        if max(longer, seen.top - old.top) < GROWTH and seen.area < BETTER_VIEW * old.area:
            return None
    faces = [*known, seen]
    line = _fit_line(faces)
    places = [(line.locate(face)[0], face.half) for face in faces]
    return line.between(min(at - half for at, half in places), max(at + half for at, half in places))


def _fit_line(faces: list[Face]) -> Face:
    """The principal axis of the faces' footprints, each weighted by the area that was seen of it."""
    total = sum(face.area for face in faces)
    x, y = (
        sum(face.area * face.x for face in faces) / total,
        sum(face.area * face.y for face in faces) / total,
    )
    # Squaring a direction as a complex number makes opposite directions add up.
    spread = sum(
        face.area * (complex(face.x - x, face.y - y) ** 2 + (face.half * complex(face.ny, -face.nx)) ** 2 / 3)
        for face in faces
    )
    yaw = math.atan2(spread.imag, spread.real) / 2
    nx, ny = -math.sin(yaw), math.cos(yaw)
    if nx * faces[0].nx + ny * faces[0].ny < 0:
        nx, ny = -nx, -ny
    bottom, top = min(face.bottom for face in faces), max(face.top for face in faces)
    return Face(x, y, nx, ny, 0.0, bottom, top, max(face.area for face in faces))
