"""Rooms before and after an episode of the AI2-THOR Rearrangement data set."""

import gzip
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from scipy.spatial.transform import Rotation

from scenemem.model.arrays import Array
from scenemem.model.errors import InputError
from scenemem.sim import support
from scenemem.sim.rearrange import differences
from scenemem.sim.room import Room
from scenemem.sim.thor_metadata import Source, load_room, read_json

AJAR = 0.5  # of a door's travel, from which it counts as open


class _Vector(msgspec.Struct):
    x: float
    y: float
    z: float


class Placement(msgspec.Struct):
    """An object's pivot and Euler angles, in Unity's axes."""

    name: str
    position: _Vector
    rotation: _Vector


class _Door(msgspec.Struct):
    name: str
    start_openness: float
    target_openness: float


class Episode(msgspec.Struct):
    """The agent first walks through the room in its target state, then meets it in its starting state."""

    scene: str
    target_poses: list[Placement]
    starting_poses: list[Placement]
    openable_data: list[_Door] = []


def read_episodes(path: Source) -> dict[str, list[Episode]]:
    """The episodes of a .jsonl.gz file, by their room's name."""
    try:
        episodes = msgspec.json.Decoder(Episode).decode_lines(gzip.decompress(Path(path).read_bytes()))
    except (OSError, EOFError, zlib.error, msgspec.DecodeError) as error:
        raise InputError(f"{path} cannot be read as rearrangement episodes: {error}") from None
    by_room: dict[str, list[Episode]] = {}
    for episode in episodes:
        by_room.setdefault(episode.scene, []).append(episode)
    return by_room


def before_and_after(room_file: Source, episode: Episode) -> tuple[Room, Room]:
    """The room of a metadata file as an episode has it. The two share every thing that did not change.

    The file is needed, and not only its `Room`, since placements are of pivots and a room keeps boxes.
    """
    room, metadata = load_room(room_file), read_json(Path(room_file))
    objects = metadata["objects"] if isinstance(metadata, Mapping) else metadata
    if not any(placement.name in room.by_name for placement in episode.target_poses):
        raise InputError(f"{room_file} has none of the objects of this episode, which is in {episode.scene}")
    first, second = (_posed(objects, poses) for poses in (episode.target_poses, episode.starting_poses))
    # Ledges under things on sills and mantelpieces are there at both times.
    room = replace(room, fixtures=tuple(dict.fromkeys(room.fixtures + first.fixtures + second.fixtures)))
    before = _with_moves(room, first)
    after = _with_moves(before, second)
    for door in episode.openable_data:
        if door.name in room.by_name:
            before = support.set_open(before, door.name, door.target_openness >= AJAR)
            after = support.set_open(after, door.name, door.start_openness >= AJAR)
    return before, after


def _with_moves(room: Room, posed: Room) -> Room:
    moved = [posed.thing(name) for name in differences(room, posed).moved]
    room = room.with_things(*(replace(thing, parents=()) for thing in moved))
    resting = support.supporters(room.things)
    names = {thing.name for thing in moved}
    return room.with_things(
        *(
            replace(thing, parents=(resting[thing.name].name,) if thing.name in resting else ())
            for thing in room.things
            if thing.name in names or not names.isdisjoint(thing.parents)
        )
    )


def _posed(objects: Sequence[Mapping], placements: Sequence[Placement]) -> Room:
    by_name = {placement.name: msgspec.to_builtins(placement) for placement in placements}
    return load_room([_moved(o, by_name[o["name"]]) if o.get("name") in by_name else o for o in objects])


def _moved(entry: Mapping, placement: Mapping) -> dict[str, Any]:
    """An object's metadata with its boxes carried from its own pivot to the placement's."""
    boxes = (entry.get("objectOrientedBoundingBox") or {}, entry["axisAlignedBoundingBox"])
    corners = next((box["cornerPoints"] for box in boxes if box.get("cornerPoints")), None)
    if corners is None or "position" not in entry:
        raise InputError(f"{entry['name']} needs a position and cornerPoints to be moved")
    turn = _rotation(placement) * _rotation(entry).inv()
    corners = turn.apply(corners - _xyz(entry["position"])) + _xyz(placement["position"])
    low, high = corners.min(axis=0), corners.max(axis=0)
    center, size = (dict(zip("xyz", v.tolist(), strict=True)) for v in ((low + high) / 2, high - low))
    return {
        **entry,
        **placement,
        "axisAlignedBoundingBox": {"center": center, "size": size},
        "objectOrientedBoundingBox": {"cornerPoints": corners.tolist()},
        "parentReceptacles": None,
    }


def _xyz(vector: Mapping[str, float]) -> Array:
    return np.array([vector[axis] for axis in "xyz"])


def _rotation(pose: Mapping) -> Rotation:
    """Unity turns about z, then x, then y."""
    return Rotation.from_euler("zxy", _xyz(pose["rotation"])[[2, 0, 1]], degrees=True)
