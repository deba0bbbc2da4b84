"""Places groups of furniture in a rectangular room, so that an agent can reach all the free floor."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph

from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.errors import SceneMemoryError
from scenemem.sim import grid
from scenemem.sim.furnishings import Group, Member, catalogue
from scenemem.sim.room import Rect, Thing

SIDES = (0, 1, 2, 3)  # south, east, north, west
STRETCH = (0.94, 1.08)  # of a group's plan, so that no two rooms have the same furniture
GAP = 0.04  # metres between two groups, at least
OFF_WALL = 0.1  # metres from a free-standing group to the walls, at least
OFF_CENTRE = 0.4  # metres by which a group may miss the middle of the one that it faces
TRIES_A_GROUP = 60
TRIES_A_ROOM = 200  # a room without doors has needed 19 at worst


class DoesNotFit(SceneMemoryError):
    """No way was found to furnish a plot."""


class Plot(NamedTuple):
    """A room to furnish: its floor, what to keep free at its doors, and the sides that may have windows."""

    floor: Rect
    doorways: tuple[Rect, ...] = ()
    outer_sides: tuple[int, ...] = SIDES


class _Spot(NamedTuple):
    """A group's origin: metres along a side's wall, counter-clockwise round the room, and out from it."""

    side: int
    along: float
    out: float = 0.0
    mirrored: bool = False


def arrange(groups: Sequence[Group], plot: Plot, rng: np.random.Generator) -> list[Thing]:
    """The groups' things, under provisional names."""
    chosen = [group for group in groups if rng.random() < group.chance]
    for _ in range(TRIES_A_ROOM):
        things = _attempt(chosen, plot, rng)
        if things and _floor_is_connected(things, plot.floor):
            return things
    raise DoesNotFit(f"the furniture does not fit a floor of {plot.floor}; try another seed")


def overlapping(boxes: Array, box: Array, margin: float = 0.0) -> Array:
    """(n,) booleans: which of the (n, 2, 3) bounds come within `margin` of the (2, 3) bounds `box`."""
    return ((boxes[:, 0] < box[1] + margin) & (boxes[:, 1] > box[0] - margin)).all(axis=1)


def _attempt(groups: Sequence[Group], plot: Plot, rng: np.random.Generator) -> list[Thing] | None:
    """A group's body may meet no other's claim, which is its body and the space kept free by it."""
    bodies = np.empty((0, 2, 3))
    claims = np.array([((x0, y0, 0), (x1, y1, np.inf)) for x0, y0, x1, y1 in plot.doorways]).reshape(-1, 2, 3)
    things: list[Thing] = []
    names, previous = map(str, count()), _Spot(0, 0.0)
    for group in groups:
        members = _build(group, names, rng)
        ends = np.array([thing.box.bounds() for thing in members])
        own_body = np.array([ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)])
        own_claim = own_body + group.clear * _free_sides(group)
        for _ in range(TRIES_A_GROUP):
            spot = _spot(group, own_body, plot, previous, rng)
            body, claim = (np.sort(_to_room(b, spot, plot.floor), axis=0) for b in (own_body, own_claim))
            inside = plot.floor.contains(body, 1e-6).all()
            if inside and not (overlapping(claims, body, GAP).any() or overlapping(bodies, claim).any()):
                break
        else:
            return None
        bodies, claims, previous = np.vstack([bodies, [body]]), np.vstack([claims, [claim]]), spot
        things += [_put(thing, spot, plot.floor) for thing in members]
    return things


def _free_sides(group: Group) -> Array:
    """(2, 3) directions in which the lowest and highest corner of a body move to make its claim."""
    return np.array([(-1, -1, 0), (1, 1, 0)] if group.where == "anywhere" else [(0, 0, 0), (0, 1, 0)])


def _build(group: Group, names: Iterator[str], rng: np.random.Generator) -> list[Thing]:
    """The group's things on its own axes."""
    stretch = rng.uniform(*STRETCH)
    things: list[Thing] = []
    for member in group.members:
        if rng.random() < member.chance:
            parent = next((t for t in reversed(things) if t.category == member.parent), None)
            things += [_member(member, i, next(names), parent, stretch) for i in range(member.count)]
    return things


def _member(member: Member, index: int, name: str, parent: Thing | None, stretch: float) -> Thing:
    width, depth, height = member.size or catalogue().size(member.a)
    bottom = member.z if member.z is not None else parent.box.top if parent else 0.0
    x, y, z = (
        start + index * step for start, step in zip((member.x, member.y, bottom), member.step, strict=True)
    )
    y += (width if member.turn % 180 else depth) / 2
    width, depth = width * stretch, depth * stretch
    box = Box(
        (x * stretch, y * stretch, z + height / 2), (depth, width, height), math.radians(90 + member.turn)
    )
    thing = replace(catalogue().thing(name, member.a, box, parent), is_open=member.open)
    if member.arms is None:
        return thing
    arm = member.arms * stretch
    return replace(thing, notch=Rect(arm - depth / 2, -width / 2, depth / 2, width / 2 - arm))


def _spot(group: Group, body: Array, plot: Plot, previous: _Spot, rng: np.random.Generator) -> _Spot:
    sides = plot.outer_sides if group.where == "outer wall" else SIDES
    side = (previous.side + 2) % 4 if group.where == "opposite" else sides[rng.integers(len(sides))]
    spans = (plot.floor.x1 - plot.floor.x0, plot.floor.y1 - plot.floor.y0)
    length, across = spans[side % 2], spans[1 - side % 2]
    mirrored = bool(rng.integers(2))
    if group.where == "corner":
        return _Spot(side, length if mirrored else 0.0, mirrored=mirrored)
    if group.where == "opposite":
        return _Spot(side, length - previous.along + rng.uniform(-OFF_CENTRE, OFF_CENTRE), mirrored=mirrored)
    out = OFF_WALL + rng.random() * (across - body[1, 1] - 2 * OFF_WALL) if group.where == "anywhere" else 0.0
    first = GAP - body[0, 0]
    along = first + rng.random() * (length - GAP - body[1, 0] - first)
    return _Spot(side, length - along if mirrored else along, out, mirrored)


def _to_room(points: Array, spot: _Spot, floor: Rect) -> Array:
    x0, y0, x1, y1 = floor
    corner = ((x0, y0, 0), (x1, y0, 0), (x1, y1, 0), (x0, y1, 0))[spot.side]
    cos, sin = ((1, 0), (0, 1), (-1, 0), (0, -1))[spot.side]
    along_wall = points * (-1 if spot.mirrored else 1, 1, 1) + (spot.along, spot.out, 0)
    return along_wall @ np.array([(cos, sin, 0), (-sin, cos, 0), (0, 0, 1)]) + corner


def _put(thing: Thing, spot: _Spot, floor: Rect) -> Thing:
    x, y, z = _to_room(np.array(thing.box.center), spot, floor).tolist()
    facing = math.pi - thing.facing if spot.mirrored else thing.facing
    facing = math.remainder(facing + spot.side * math.pi / 2, math.tau)
    notch = thing.notch
    if notch and spot.mirrored:
        notch = Rect(notch.x0, -notch.y1, notch.x1, -notch.y0)
    return replace(thing, box=Box((x, y, z), thing.box.size, facing), facing=facing, notch=notch)


def _floor_is_connected(things: Sequence[Thing], floor: Rect) -> bool:
    x0, y0, x1, y1 = (round(side / grid.STEP) for side in floor)
    points = grid.STEP * np.mgrid[x0 : x1 + 1, y0 : y1 + 1].reshape(2, -1).T
    free = points[
        floor.contains(points, -grid.AGENT_RADIUS) & grid.clear_of(things, points, grid.AGENT_RADIUS)
    ]
    return csgraph.connected_components(grid.steps(free), directed=False)[0] == 1
