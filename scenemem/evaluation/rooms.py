"""Rooms and paths in generated houses, against the true floor plan."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np

from scenemem.evaluation.trial import Outcome
from scenemem.memory import SceneMemory
from scenemem.model.arrays import Array
from scenemem.sim import grid
from scenemem.sim.metrics import share
from scenemem.sim.room import WALL_THICKNESS, Area, Room, Thing, footprint_covers
from scenemem.spatial import rooms
from scenemem.spatial.grid import gaps
from scenemem.spatial.maps import REACH
from scenemem.spatial.paths import Path

PATH_STEP = 0.02  # metres between the places on a path that are checked


def count_rooms(found: Sequence[rooms.Room], outcome: Outcome) -> Counter[str]:
    """Each true room is paired with at most one room found, so that splits and mergers both cost."""
    house, paired = outcome.room, _paired(found, outcome.room)
    homes = {id: room for room in found for id in room.objects}
    counts = Counter(rooms=len(house.areas), rooms_found=len(found), rooms_paired=len(paired))
    counts["rooms_named"] = sum(room.category == paired[room.id].kind for room in found if room.id in paired)
    for id, name in outcome.matching.names.items():
        area, home = _area_of(house.thing(name), house), homes.get(id)
        counts["objects"] += 1
        counts["objects_right"] += home is not None and paired.get(home.id) == area
        counts["objects_homeless"] += home is None
    true = _true_doors(house)
    doors = {(room.id, other) for room in found for other in room.neighbours if room.id < other}
    right = [door for door in doors if frozenset(paired.get(id) for id in door) in true]
    counts.update(doors=len(true), doors_found=len(doors), doors_right=len(right))
    return counts


def count_paths(memory: SceneMemory, outcome: Outcome, goals: int, seed: int) -> Counter[str]:
    """Paths from the last pose to some of the objects that a robot can truly come within reach of."""
    house, maps, places = (
        outcome.room,
        memory.maps(grid.AGENT_RADIUS, grid.AGENT_HEIGHT),
        grid.reachable(outcome.room),
    )
    things = {id: house.thing(name) for id, name in sorted(outcome.matching.names.items())}
    ids = [id for id, thing in things.items() if _within_reach(thing, places, house)]
    counts: Counter[str] = Counter()
    for id in np.random.default_rng(seed).permutation(ids)[:goals].tolist():
        counts["goals"] += 1
        if (path := maps.path(goal=id)) is not None:
            counts["paths"] += 1
            counts["paths_colliding"] += collides(path, house, maps.radius)
            ends_in = _area_of(things[id], house).extent.contains(path.points[-1:], WALL_THICKNESS)
            counts["paths_to_room"] += bool(ends_in[0])
    return counts


def figures(counts: Counter[str]) -> dict[str, float | int | None]:
    shares = {
        "object_room_accuracy": ("objects_right", "objects"),
        "room_recall": ("rooms_paired", "rooms"),
        "room_precision": ("rooms_paired", "rooms_found"),
        "room_name_accuracy": ("rooms_named", "rooms"),
        "door_recall": ("doors_right", "doors"),
        "door_precision": ("doors_right", "doors_found"),
        "path_found": ("paths", "goals"),
        "path_collisions": ("paths_colliding", "paths"),
        "path_ends_in_room": ("paths_to_room", "paths"),
    }
    totals = {name: counts[name] for name in ("objects", "rooms", "doors", "goals")}
    return {name: share(counts[part], counts[whole]) for name, (part, whole) in shares.items()} | totals


def collides(path: Path, house: Room, radius: float) -> bool:
    """Whether a disc on the path touches a wall, or a thing's true box, after leaving its start."""
    legs = [np.linspace(a, b, int(np.hypot(*(b - a)) / PATH_STEP) + 2)[1:] for a, b in pairwise(path.points)]
    points = np.concatenate([np.empty((0, 2)), *legs])
    solids = (*house.fixtures, *(box for wall in house.walls for box in wall.solids(house.ceiling_height)))
    return not grid.clear_of(house.things, points, radius).all() or any(
        footprint_covers(box, points, radius).any() for box in solids if box.bottom < grid.AGENT_HEIGHT
    )


def _within_reach(thing: Thing, places: Array, house: Room) -> bool:
    own = places[_area_of(thing, house).extent.contains(places)]
    return bool((gaps(thing.box, own) <= REACH).any())


def _area_of(thing: Thing, house: Room) -> Area:
    x, y, _ = thing.box.center
    return min(
        house.areas, key=lambda a: max(a.extent.x0 - x, x - a.extent.x1, a.extent.y0 - y, y - a.extent.y1)
    )


def _paired(found: Sequence[rooms.Room], house: Room) -> dict[int, Area]:
    shared = [
        (
            int(area.extent.contains(room.footprint.to_world(np.argwhere(room.footprint.values))).sum()),
            room.id,
            area,
        )
        for room in found
        for area in house.areas
    ]
    paired: dict[int, Area] = {}
    for cells, id, area in sorted(shared, reverse=True):
        if cells and id not in paired and area not in paired.values():
            paired[id] = area
    return paired


def _true_doors(house: Room) -> set[frozenset[Area | None]]:
    middles = [
        np.add(
            wall.start,
            np.subtract(wall.end, wall.start)
            * (door.start + door.end)
            / 2
            / np.hypot(*np.subtract(wall.end, wall.start)),
        )
        for wall in house.walls
        for door in wall.openings
    ]
    return {
        frozenset(pair)
        for middle in middles
        for pair in combinations(
            (a for a in house.areas if a.extent.contains(middle[None], WALL_THICKNESS)[0]), 2
        )
    }
