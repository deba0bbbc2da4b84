"""What is true of a room: its scene graph, where its things are placed, and which of them were seen."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from scenemem.model.box import Box
from scenemem.model.protocols import Body
from scenemem.relations.rules import relate_all
from scenemem.sim import support
from scenemem.sim.assembly import Assembly
from scenemem.sim.room import Room, Thing

SPACING = 0.03  # metres between samples of a true surface
BEFORE_WALL = 0.3  # metres from a wall's middle at which to look for floor
LEAST_PIXELS, LEAST_FRAMES = 100, 3
SEATS = frozenset({"arm chair", "chair", "footstool", "ottoman", "stool"})


class Structure(NamedTuple):
    """The end of an edge that is no thing. All of a room's walls count as one, and so do its floors."""

    category: str


class Edge(NamedTuple):
    """Things are given by name."""

    subject: str | Structure
    predicate: str
    object: str | Structure


def true_edges(room: Room) -> frozenset[Edge]:
    """The library's relation rules on true boxes and whole surfaces, hidden things included."""
    assembly, no_points = Assembly(room), np.zeros((0, 3), np.float32)
    bodies = [
        Body(id, t.category, t.box, assembly.surface_points(t.name, SPACING).astype(np.float32), SPACING)
        for id, t in enumerate(map(support.drawn_out, room.things))
    ]
    ends: list[str | Structure] = [thing.name for thing in room.things]
    for category, box in surfaces(room):
        bodies.append(Body(len(bodies), category, box, no_points, 0.0))
        ends.append(Structure(category))
    return frozenset(Edge(ends[r.subject], r.predicate, ends[r.object]) for r in relate_all(bodies))


def surfaces(room: Room) -> Iterator[tuple[str, Box]]:
    """As a memory has them: a wall comes once for each side that faces floor, with its y axis that way."""
    for category, box in room.structure():
        if category != "wall":
            yield category, box
            continue
        for side in (box, Box(box.center, box.size, box.yaw + math.pi)):
            ahead = np.array([box.center + BEFORE_WALL * side.rotation()[:, 1]])
            if any(floor.contains(ahead)[0] for floor in room.floors):
                yield category, side


def true_supporters(room: Room) -> dict[str, frozenset[str]]:
    """What each placed thing is on or in by its source's own word (`parentReceptacles`), not by our rules.

    AI2-THOR lists every receptacle whose trigger box a thing touches. Left out are the parents of furniture
    and fittings, parents that are not under or around the thing, chairs pushed under its table, and the
    table under its plate. Where several remain, any one is right.
    """
    stated = {
        thing.name: [parent for parent in map(room.thing, thing.parents) if _could_hold(parent, thing)]
        for thing in room.things
        if thing.pickupable or (support.needs_support(thing) and thing.category != "faucet")
    }
    supporters = {}
    for name, parents in stated.items():
        parents = [parent for parent in parents if parent.category not in SEATS] or parents
        indirect = {below.name for parent in parents for below in stated.get(parent.name, ())}
        if direct := frozenset(parent.name for parent in parents) - indirect:
            supporters[name] = direct
    return supporters


def _could_hold(parent: Thing, thing: Thing) -> bool:
    parent = support.drawn_out(parent)
    lowest = parent.box.bottom - (0.0 if parent.pickupable else support.SLACK)
    level = thing.box.top if thing.category in support.DRAPED else thing.box.bottom
    return lowest <= level <= parent.box.top + support.SLACK and bool(
        parent.covers(np.array([thing.box.center[:2]]), support.SLACK)[0]
    )


@dataclass
class Visibility:
    """Which things a memory can be expected to hold."""

    glimpsed: set[str] = field(default_factory=set)
    good_frames: Counter[str] = field(default_factory=Counter)

    def add(self, pixel_counts: Mapping[str, int], *, fresh: bool = True) -> None:
        """Take in one view. One that is not `fresh`, as most of a video's are not, only adds glimpses."""
        self.glimpsed.update(pixel_counts)
        if fresh:
            self.good_frames.update(name for name, pixels in pixel_counts.items() if pixels >= LEAST_PIXELS)

    @property
    def counted(self) -> frozenset[str]:
        """The things with at least 100 pixels in each of three frames."""
        return frozenset(name for name, frames in self.good_frames.items() if frames >= LEAST_FRAMES)
