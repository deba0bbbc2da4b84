"""Rooms from AI2-THOR's `event.metadata`."""

import gzip
import json
import math
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.errors import InputError
from scenemem.sim import support
from scenemem.sim.axes import from_unity, heading_from_unity, to_unity
from scenemem.sim.rebuild import rebuild
from scenemem.sim.room import Point, Rect, Room, Thing

LAYOUTS = "layouts.json.gz"
KINDS = {0: "kitchen", 2: "living room", 3: "bedroom", 4: "bathroom"}  # by the hundreds of the room's number
MAX_FILE_BYTES = 64 << 20  # unpacked; a room takes about 0.2 MB
MAX_OBJECTS = 5000
THINNEST = 0.004  # metres: cards and discs have boxes of almost no height
STRAY = 0.3  # metres beyond its owner, at which the box of a basin is wrong
RIM = 0.05  # metres around a basin
WIDEST_BAY = 1.5  # metres: no window is deeper
FARTHEST = 100.0  # metres from the origin; more is a mistake of units

Metres = Annotated[float, msgspec.Meta(ge=-FARTHEST, le=FARTHEST)]
Degrees = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]
Corners = Annotated[list[tuple[Metres, Metres, Metres]], msgspec.Meta(min_length=8, max_length=8)]
Source = str | PathLike[str]


class _Vector(msgspec.Struct):
    x: Metres
    y: Metres
    z: Metres


class _Rotation(msgspec.Struct):
    y: Degrees


class _Size(msgspec.Struct):
    x: float
    y: float
    z: float


class _Aligned(msgspec.Struct):
    center: _Vector
    size: _Size

    def ends(self) -> Array:
        """(2, 3): the lowest and the highest corner, in our axes."""
        center, size = from_unity([msgspec.structs.astuple(v) for v in (self.center, self.size)])
        return np.array([center - size / 2, center + size / 2])


class _Oriented(msgspec.Struct, rename="camel"):
    corner_points: Corners | None = None


class _Object(msgspec.Struct, rename="camel"):
    object_id: str
    object_type: str
    axis_aligned_bounding_box: _Aligned
    rotation: _Rotation
    name: str | None = None
    position: _Vector | None = None
    object_oriented_bounding_box: _Oriented | None = None
    parent_receptacles: list[str] | None = None
    openable: bool = False
    is_open: bool = False
    pickupable: bool = False
    is_picked_up: bool = False
    moveable: bool = False
    receptacle: bool = False


class _Metadata(msgspec.Struct, rename="camel"):
    objects: Annotated[list[_Object], msgspec.Meta(max_length=MAX_OBJECTS)]
    scene_name: str | None = None
    scene_bounds: _Aligned | None = None


class _Layout(msgspec.Struct):
    layout: list[tuple[Metres, Metres]]


def load_room(source: Source | Mapping | Sequence, *, layouts: Source | None = None) -> Room:
    """A room from `event.metadata` or its `objects`, given as they are or as a .json or .json.gz file.

    `layouts` is a file that maps rooms' names to `{"layout": [[x, z], ...]}`, the places where an agent can
    stand. By default it is the `layouts.json.gz` beside the room's file or its folder, if there is one.
    """
    if isinstance(source, str | PathLike):
        path = Path(source)
        where, name, raw = str(path), re.sub(r"(?i)(\.json)?(\.gz)?$", "", path.name), read_json(path)
        folder = path.absolute().parent
        layouts = layouts or next(
            (f / LAYOUTS for f in (folder, folder.parent) if (f / LAYOUTS).is_file()), None
        )
    else:
        where, name, raw = "metadata", "", source
    metadata = _parse({"objects": raw} if isinstance(raw, list | tuple) else raw, _Metadata, where)
    scene = (metadata.scene_name or name).removesuffix("_physics")
    try:
        room = _room(metadata, name or scene or "room", _layout(layouts, scene))
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    number = re.fullmatch(r"FloorPlan(\d+)", scene)
    return replace(room, kind=KINDS.get(int(number[1]) // 100, "")) if number else room


def room_files(folder: Source) -> list[Path]:
    """The .json and .json.gz files in and below a folder, in natural order, less layouts and dot files."""
    root = Path(folder)
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    files = [
        path
        for path in root.rglob("*")
        if path.name.lower().endswith((".json", ".json.gz"))
        and path.name.lower() not in (LAYOUTS, LAYOUTS.removesuffix(".gz"))
        and not any(part.startswith(".") for part in path.relative_to(root).parts)
    ]
    if not files:
        raise InputError(f"{root} holds no .json or .json.gz file of AI2-THOR metadata")
    return sorted(
        files, key=lambda path: (re.sub(r"\d+", lambda digits: digits[0].zfill(9), path.name), path)
    )


def load_rooms(folder: Source, *, layouts: Source | None = None) -> list[Room]:
    """The room of each of `room_files(folder)`."""
    return [load_room(path, layouts=layouts) for path in room_files(folder)]


def read_json(path: Path) -> Any:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {MAX_FILE_BYTES >> 20} MB")
        return json.loads(content)
    except (OSError, EOFError, ValueError, RecursionError, zlib.error) as error:
        raise InputError(f"{path} cannot be read as JSON: {error}") from None


def _parse[Parsed](raw: Any, kind: type[Parsed], where: str) -> Parsed:
    try:
        return msgspec.convert(raw, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{where}: {error}") from None


def _layout(path: Source | None, scene: str) -> tuple[Point, ...] | None:
    if path is None:
        return None
    file = Path(path)
    layouts = _layouts(file.absolute(), file.stat().st_mtime_ns if file.exists() else 0)
    return tuple(layouts[scene].layout) or None if scene in layouts else None


@lru_cache(maxsize=4)
def _layouts(path: Path, _modified: int) -> dict[str, _Layout]:
    return _parse(read_json(path), dict[str, _Layout], str(path))


def _room(metadata: _Metadata, name: str, reachable: tuple[Point, ...] | None) -> Room:
    kept = {
        i: o
        for i, o in enumerate(metadata.objects)
        if o.object_type not in ("Floor", "Wall") and not o.is_picked_up
    }
    # `name` lasts through moves and resets, but some builds repeat it; `objectId` holds a position.
    unique = len({o.name for o in kept.values()} - {None, ""}) == len(kept)
    names = {o.object_id: o.name if unique and o.name else o.object_id for o in kept.values()}
    by_id = {o.object_id: o for o in kept.values()}
    things = []
    for index, entry in kept.items():
        try:
            things += _thing(_within_owner(entry, by_id), names)
        except InputError as error:
            raise InputError(f"`$.objects[{index}]`: {error}") from None
    if not things:
        raise InputError("`objects` holds nothing but floor and walls")
    outer = [o.axis_aligned_bounding_box.ends() for o in metadata.objects if o.object_type == "Floor"]
    outer = [np.array([np.min(outer, axis=(0, 1)), np.max(outer, axis=(0, 1))])] if outer else []
    scene = [metadata.scene_bounds.ends()] if metadata.scene_bounds else []
    limits = [ends for ends in outer + scene if (np.abs(ends) <= FARTHEST).all()]
    limit = Rect(*np.max(limits, axis=0)[0, :2], *np.min(limits, axis=0)[1, :2]) if limits else None
    return rebuild(name, things, limit, float(scene[0][1, 2]) if scene else None, reachable)


def _within_owner(entry: _Object, by_id: Mapping[str, _Object]) -> _Object:
    """A basin cut down to its sink or bathtub: some basins' boxes reach to the scene's origin."""
    owner = by_id.get(entry.object_id.rpartition("|")[0])
    if owner is None or not entry.object_type.endswith("Basin"):
        return entry
    (low, high), outer = entry.axis_aligned_bounding_box.ends(), owner.axis_aligned_bounding_box.ends()
    if (high - outer[1]).max() < STRAY and (outer[0] - low).max() < STRAY:
        return entry
    low[:2], high[:2] = np.maximum(low, outer[0] + RIM)[:2], np.minimum(high, outer[1] - RIM)[:2]
    low[2] = max(low[2], outer[0, 2])
    if (high <= low).any():
        return entry
    box = _Aligned(_Vector(*to_unity((low + high) / 2)), _Size(*to_unity(high - low)))
    return msgspec.structs.replace(entry, axis_aligned_bounding_box=box)


def _thing(entry: _Object, names: Mapping[str, str]) -> list[Thing]:
    """The entry's thing; none if AI2-THOR gave it no box."""
    size = msgspec.structs.astuple(entry.axis_aligned_bounding_box.size)
    if not any(size) or all(side < -FARTHEST for side in size):
        return []
    if not all(0 <= side <= FARTHEST for side in size):
        raise InputError(f"axisAlignedBoundingBox.size must be from 0 to {FARTHEST:g} metres, got {size}")
    facing = heading_from_unity(entry.rotation.y)
    parents = tuple(names[p] for p in entry.parent_receptacles or () if p in names and p != entry.object_id)
    flags = (entry.openable, entry.is_open, entry.pickupable, entry.moveable, entry.receptacle)
    try:
        thing = Thing(names[entry.object_id], entry.object_type, _box(entry, facing), facing, parents, *flags)
    except InputError as error:
        raise InputError(f"objectType: {error}") from None
    return [support.slid(thing, thing, -1) if thing.category == "drawer" and thing.is_open else thing]


def _box(entry: _Object, facing: float) -> Box:
    """The tightest upright box that the entry vouches for."""
    low, high = entry.axis_aligned_bounding_box.ends()
    center, size, yaw = (low + high)[:2] / 2, (high - low)[:2], 0.0
    oriented = entry.object_oriented_bounding_box
    if entry.object_type == "Window" and entry.position and size.min() > WIDEST_BAY:
        # Its box has swallowed a stray point; the window is on the side where its pivot is.
        pivot = from_unity(msgspec.structs.astuple(entry.position))[:2]
        center, size, facing = pivot, 2 * np.minimum(pivot - low[:2], high[:2] - pivot).clip(0, 0.6), 0.0
    if oriented and oriented.corner_points:
        tight = _least_rectangle(from_unity(oriented.corner_points)[:, :2])
        # Round things have a smaller box on the world's axes; a little smaller would cost a chair its front.
        if tight[1].prod() < 1.3 * size.prod() or not entry.pickupable:
            center, size, yaw = tight
    else:
        size, yaw = _unturned(size, math.remainder(facing, math.pi / 2))
    height = max(float(high[2] - low[2]), THINNEST)
    (x, y), (length, width) = center.tolist(), np.maximum(size, THINNEST).tolist()
    return Box((x, y, float(low[2]) + height / 2), (length, width, height), yaw)


def _least_rectangle(points: Array) -> tuple[Array, Array, float]:
    """The centre, size and yaw of the rectangle of least area around a box's corners, seen from above."""
    edges = points[1:] - points[0]
    yaws = (np.arctan2(edges[:, 1], edges[:, 0]) + np.pi / 4) % (np.pi / 2) - np.pi / 4
    turns = np.array([[np.cos(yaws), -np.sin(yaws)], [np.sin(yaws), np.cos(yaws)]]).transpose(2, 0, 1)
    local = points @ turns
    best = np.ptp(local, axis=1).prod(axis=1).argmin()
    low, high = local[best].min(axis=0), local[best].max(axis=0)
    return turns[best] @ (low + high) / 2, high - low, float(yaws[best])


def _unturned(size: Array, yaw: float) -> tuple[Array, float]:
    """The size of the rectangle, turned by `yaw`, whose bounds have this size; the bounds if none is sure."""
    cos, sin = math.cos(yaw), abs(math.sin(yaw))
    if not math.radians(2) < abs(yaw) < math.radians(40):  # at 45 degrees all rectangles have square bounds
        return size, 0.0
    sides = np.linalg.solve([[cos, sin], [sin, cos]], size)
    return (sides, yaw) if sides.min() > 0 else (size, 0.0)
