"""The same room at a later time: some things have gone, and some are elsewhere."""

import math
from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np

from scenemem.model.errors import InputError
from scenemem.sim import placing, support
from scenemem.sim.room import Room, Thing

WORK_TOPS = frozenset(
    {"coffee table", "counter top", "desk", "dining table", "dresser", "shelf", "side table", "tv stand"}
)
# Where people leave what they had in their hands, but would not stand a toaster or a lamp.
PERCHES = frozenset({"arm chair", "bathtub basin", "bed", "chair", "ottoman", "sink basin", "sofa", "toilet"})
LEAST_MOVE = 0.5  # metres
LARGEST_FOOTPRINT = 0.5  # square metres: chairs and bins get moved, sofas and beds do not
SAME_PLACE = 0.05  # metres by which things shift as they settle


class Differences(NamedTuple):
    """Names of things. `moved` includes what was carried along."""

    removed: tuple[str, ...]
    moved: tuple[str, ...]
    added: tuple[str, ...]


def rearranged(room: Room, seed: int = 0, *, remove: int = 3, move: int = 3) -> Room:
    """The room with `remove` things gone and `move` others at least half a metre from where they were.

    Only pickupable and moveable things that are not shut away are touched, so a room with too few of them
    changes less. What is on a supporter goes to another, with its contents; what is on the floor stays on it.
    """
    for name, value in (("seed", seed), ("remove", remove), ("move", move)):
        if not isinstance(value, Integral) or value < 0:
            raise InputError(f"{name} must be a whole number from 0 up, got {value!r}")
    rng = np.random.default_rng(seed)
    hidden = support.shut_away(room.things, support.supporters(room.things))
    loose = [thing.name for thing in room.things if _is_loose(thing, room) and thing.name not in hidden]
    touched: set[str] = set()
    for name in (loose[index] for index in rng.permutation(len(loose))):
        if not (remove or move):
            break
        load = placing.load_of(room, name)
        names = [thing.name for thing in load]
        if not touched.isdisjoint(names):
            continue
        if remove and len(load) == 1:
            room, remove = room.without(name), remove - 1
        elif move and (moved := next(_elsewhere(room, load, rng), None)):
            room, move = room.with_things(*moved), move - 1
        else:
            continue
        touched.update(names)
    return room


def differences(before: Room, after: Room) -> Differences:
    old, new = before.by_name, after.by_name
    return Differences(
        tuple(name for name in old if name not in new),
        tuple(n for n in old if n in new and math.dist(old[n].box.center, new[n].box.center) > SAME_PLACE),
        tuple(name for name in new if name not in old),
    )


def _is_loose(thing: Thing, room: Room) -> bool:
    if thing.pickupable:
        return True
    if not thing.moveable or math.prod(thing.box.size[:2]) > LARGEST_FOOTPRINT:
        return False
    fittings = [other.box.center for other in room.things if other.category in support.FITTINGS]
    return not thing.box.contains(np.array(fittings).reshape(-1, 3)).any()


def _elsewhere(room: Room, load: Sequence[Thing], rng: np.random.Generator) -> Iterator[list[Thing]]:
    base, rest = load[0], room.without(*(thing.name for thing in load))
    if base.box.bottom <= support.ON_FLOOR:
        places = placing.places_on_floor(rest, load, rng)
    else:
        former = support.supporters(room.things).get(base.name, base).name
        fitting = WORK_TOPS | PERCHES if base.pickupable else WORK_TOPS
        hosts = [thing for thing in rest.things if thing.category in fitting and thing.name != former]
        places = (
            place
            for index in rng.permutation(len(hosts))
            for place in placing.places_on(rest, load, hosts[index], rng)
        )
    return (place for place in places if math.dist(place[0].box.center, base.box.center) >= LEAST_MOVE)
