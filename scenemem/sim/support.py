"""What rests on what, and what is shut away, judged from true boxes."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from scenemem.sim.room import Room, Thing

# Built into furniture, with the box of the furniture around theirs.
FRONT_FITTINGS = frozenset({"cabinet", "drawer", "shelf", "stove knob"})
BASINS = frozenset({"sink basin", "bathtub basin"})
TOP_FITTINGS = BASINS | {"sink", "stove burner"}
FITTINGS = FRONT_FITTINGS | TOP_FITTINGS
FLAT_ON_WALL = frozenset({"blinds", "light switch", "mirror", "painting", "poster", "window"})
ON_WALL = FLAT_ON_WALL | {
    "curtains",
    "hand towel holder",
    "shower head",
    "toilet paper hanger",
    "towel holder",
}
DRAPED = frozenset({"hand towel", "towel", "shower curtain", "shower door", "shower glass"})
CLOSING = frozenset({"box", "cabinet", "drawer", "fridge", "laundry hamper", "microwave", "safe"})
CONTAINERS = CLOSING | {"bowl", "garbage can", "pot"}

ON_FLOOR = 0.04  # metres: the highest bottom of a thing that stands on the floor
TOUCHING = 0.02  # metres between a bottom and the top that it rests on
SLACK = 0.06  # metres by which AI2-THOR's boxes of shelves and basins miss what lies in them
DRAWER_TRAVEL = 0.7  # of its depth


def volume(thing: Thing) -> float:
    return math.prod(thing.box.size)


def needs_support(thing: Thing) -> bool:
    fixed = FITTINGS | ON_WALL | DRAPED | {"counter top"}
    return thing.box.bottom > ON_FLOOR and thing.category not in fixed


def supporters(things: Sequence[Thing]) -> dict[str, Thing]:
    """The thing that each thing lies on or in. Those on the floor, on a wall or built in have none."""
    riders = [thing for thing in things if needs_support(thing)]
    centers = np.array([rider.box.center[:2] for rider in riders]).reshape(-1, 2)
    bottoms = np.array([rider.box.bottom for rider in riders])
    best: dict[str, tuple[tuple, Thing]] = {}
    for host in things:
        box = drawn_out(host).box
        level = (bottoms > box.bottom - SLACK) & (bottoms < box.top + SLACK)
        for index in np.flatnonzero(level & drawn_out(host).covers(centers, SLACK)):
            rider = riders[index]
            rank = _rank(rider, host)
            if rank and (rider.name not in best or rank > best[rider.name][0]):
                best[rider.name] = rank, host
    return _contained(things) | {name: host for name, (_, host) in best.items()}


def _contained(things: Sequence[Thing]) -> dict[str, Thing]:
    """What lies in a box or a bin on the floor is as low as what stands beside it."""
    containers = {thing.name: thing for thing in things if thing.category in CONTAINERS}
    return {
        thing.name: host
        for thing in things
        for host in map(containers.get, thing.parents)
        if thing.pickupable
        and host
        and volume(host) > volume(thing)
        and host.box.contains(np.array([thing.box.center]))[0]
    }


def _rank(rider: Thing, host: Thing) -> tuple | None:
    """Greater for a likelier supporter; None for an impossible one."""
    named = host.name in rider.parents
    on_top = abs(rider.box.bottom - host.box.top) < TOUCHING and host.box.bottom < rider.box.bottom
    if host.name == rider.name or (host.category in ON_WALL | DRAPED and not named):
        return None
    if host.pickupable and host.box.bottom > rider.box.bottom:
        return None
    if not named and not drawn_out(host).covers(np.array([rider.box.center[:2]]))[0]:
        return None
    if not (on_top or named or (not host.pickupable and volume(host) > volume(rider))):
        return None
    inner = named and (host.pickupable or host.category in BASINS | {"microwave", "shelf", "stove burner"})
    return (inner, on_top, named, -volume(host))


def shut_away(things: Sequence[Thing], resting: Mapping[str, Thing]) -> frozenset[str]:
    """The names of the things inside something closed."""
    closed = {t.name: t for t in things if t.category in CLOSING and t.openable and not t.is_open}
    hidden = set()
    for thing in things:
        around = (
            [*thing.parents, *_beneath(thing, resting)]
            if needs_support(thing) or thing.name in resting
            else []
        )
        center = np.array([thing.box.center])
        if any(name in closed and closed[name].box.contains(center)[0] for name in around):
            hidden.add(thing.name)
    return frozenset(hidden)


def _beneath(thing: Thing, resting: Mapping[str, Thing]) -> list[str]:
    names = [thing.name]
    while names[-1] in resting and resting[names[-1]].name not in names:
        names.append(resting[names[-1]].name)
    return names[1:]


def slid(thing: Thing, drawer: Thing, direction: int) -> Thing:
    """`thing` moved as far as `drawer` travels: out for 1, in for -1."""
    box = drawer.upright
    x, y, z = (thing.box.center + direction * DRAWER_TRAVEL * box.size[0] * box.rotation()[:, 0]).tolist()
    return thing.moved((x, y, z), parents=thing.parents)


def drawn_out(thing: Thing) -> Thing:
    """An open drawer where it now stands; anything else as it is."""
    return slid(thing, thing, 1) if thing.category == "drawer" and thing.is_open else thing


def set_open(room: Room, name: str, is_open: bool) -> Room:
    """The room with one thing opened or closed. A drawer takes its contents along."""
    thing = room.thing(name)
    if thing.category == "drawer" and thing.is_open != is_open:
        resting = supporters(room.things)
        contents = (t for t in room.things if name in _beneath(t, resting))
        room = room.with_things(*(slid(t, thing, 1 if is_open else -1) for t in contents))
    return room.changed(name, is_open=is_open)
