"""Finds a free place for a thing, on the true shape of another or on the floor."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.sim import grid, support
from scenemem.sim.assembly import Assembly
from scenemem.sim.room import Room, Thing, on_axes_of
from scenemem.sim.solids import normals, sample_surface

TRIES = 300
APART = 0.005  # metres between a thing and its neighbours, at least
LIFT = 0.002  # metres: faces this near its bottom bear a thing and do not obstruct it
FLOOR_KEPT = 0.85  # of the places where an agent could stand: moved furniture shuts off no part of the room
FOOTPRINT = np.array([(0, 0), (-1, -1), (1, -1), (1, 1), (-1, 1)])


def load_of(room: Room, name: str) -> list[Thing]:
    """The thing, then all that lies on or in it, however deeply stacked."""
    resting = support.supporters(room.things)
    load = [room.thing(name)]
    for host in load:
        load += [room.thing(n) for n, under in resting.items() if under is host and room.thing(n) not in load]
    return load


def carried_to(load: Sequence[Thing], center: Array, turn: float, parents: Sequence[str] = ()) -> list[Thing]:
    """A load moved as one body, so that its first thing has this centre and these parents."""
    base, names = load[0], {thing.name for thing in load}
    rotation = Box((0, 0, 0), (0, 0, 0), turn).rotation()
    moved = []
    for thing in load:
        x, y, z = (center + rotation @ np.subtract(thing.box.center, base.box.center)).tolist()
        own = parents if thing is base else [p for p in thing.parents if p in names] or [base.name]
        moved.append(thing.moved((x, y, z), turn=turn, parents=own))
    return moved


def places_on(
    room: Room, load: Sequence[Thing], host: Thing, rng: np.random.Generator, eye: Array | None = None
) -> Iterator[list[Thing]]:
    """The load at free places on or in `host`. `room` must not hold the load.

    With an `eye`, the nearest places come first, and those behind the host's own door or rim last.
    """
    assembly, frame = Assembly(room), support.drawn_out(host).upright
    shape = cache(lambda name: on_axes_of(frame, assembly.mesh(name).triangles))
    spots = rng.permutation(_upward(shape(host.name))).astype(float)
    if host.category in support.CLOSING:
        spots = spots[spots[:, 2] < frame.size[2] / 2 - load[0].box.size[2]]  # in it, not on its lid
    spots = spots[:TRIES]
    raised = np.array([0, 0, load[0].box.size[2] / 2])
    if eye is not None:
        eye = on_axes_of(frame, eye)
        hidden = _screened(shape(host.name), eye, spots + raised)
        spots = spots[np.lexsort((np.linalg.norm((spots - eye)[:, :2], axis=1), hidden))]
    for spot in spots:
        # Turned square to the host, a thing fits where it otherwise would not.
        yaw = frame.yaw + rng.choice([0, math.pi / 2, rng.uniform(0, math.tau)])
        center = frame.center + frame.rotation() @ (spot + raised)
        moved = carried_to(load, center, yaw - load[0].box.yaw, [host.name])
        corners = on_axes_of(frame, np.concatenate([thing.box.corners() for thing in moved]))
        ends = np.array([corners.min(axis=0), corners.max(axis=0)])
        ends += [(-APART, -APART, LIFT), (APART, APART, LIFT)]
        feet = spot[:2] + FOOTPRINT * np.ptp(corners[:8, :2], axis=0) / 2
        if (
            _bears(shape(host.name), feet, spot[2])
            and not _obstructs(shape(host.name), ends)
            and _has_room(room, moved, host, ends, frame, shape)
            and support.supporters([*room.things, *moved]).get(moved[0].name) is host
        ):
            yield moved


def dropped_in(room: Room, load: Sequence[Thing], host: Thing) -> Iterator[list[Thing]]:
    """The load in the middle of an empty holder that it may stick out of, as a knife does of a mug."""
    box, size = support.drawn_out(host).box, load[0].box.size
    if len(load_of(room, host.name)) == 1 and sorted(size)[1] <= max(box.size):
        floor = _upward(Assembly(room).mesh(host.name).triangles)[:, 2].min(initial=box.top)
        center = np.array([*box.center[:2], floor + size[2] / 2])
        yield carried_to(load, center, box.yaw - load[0].box.yaw, [host.name])


def places_on_floor(room: Room, load: Sequence[Thing], rng: np.random.Generator) -> Iterator[list[Thing]]:
    """The load at free places on the floor that block no passage. `room` must not hold the load."""
    points, base = grid.reachable(room), load[0].box
    for x, y in rng.permutation(points)[:TRIES]:
        moved = carried_to(load, np.array([x, y, base.center[2]]), rng.integers(4) * math.pi / 2)
        boxes = [*(support.drawn_out(t).box for t in room.things), *room.fixtures, *_walls(room)]
        if any(intersect(thing.box, box, APART) for thing in moved for box in boxes):
            continue
        changed = room.with_things(*moved)
        if len(grid.free_places(changed)) and len(grid.reachable(changed)) >= FLOOR_KEPT * len(points):
            yield moved


def intersect(a: Box, b: Box, margin: float = 0.0) -> bool:
    """Whether two boxes share some height and come within `margin` of each other, seen from above."""
    if min(a.top, b.top) - max(a.bottom, b.bottom) <= LIFT:
        return False
    if math.dist(a.center[:2], b.center[:2]) > (a.diagonal + b.diagonal) / 2 + margin:
        return False
    for one, other in ((a, b), (b, a)):
        corners, half = on_axes_of(one, other.corners()[:4, :2]), np.array(one.size[:2]) / 2 + margin
        if (corners.min(axis=0) >= half).any() or (corners.max(axis=0) <= -half).any():
            return False
    return True


def _walls(room: Room) -> list[Box]:
    return [box for wall in room.walls for box in wall.solids(room.ceiling_height)]


def _has_room(
    room: Room, moved: Sequence[Thing], host: Thing, ends: Array, frame: Box, shape: Callable[[str], Array]
) -> bool:
    """Small things are kept off by their boxes; furniture, whose boxes nest, by its shape."""
    if any(intersect(thing.box, wall) for thing in moved for wall in _walls(room)):
        return False
    return not any(
        other.pickupable or _obstructs(shape(other.name), ends)
        for other in room.things
        if other is not host and any(intersect(t.box, support.drawn_out(other).box, APART) for t in moved)
    )


def _upward(triangles: Array) -> Array:
    """(n, 3) points on the level faces that look up."""
    level = (np.ptp(triangles[:, :, 2], axis=1) < 1e-6) & (normals(triangles)[:, 2] > 0)
    return sample_surface(triangles[level], spacing=0.1, at_least=4 * TRIES)


def _over(triangles: Array, points: Array) -> Array:
    """(points, triangles): 1 where a face that looks up covers the point's x and y, -1 if it looks down."""
    start = triangles[:, :, :2]
    edge, offset = np.roll(start, -1, axis=1) - start, points[:, None, None, :2] - start
    side = edge[..., 0] * offset[..., 1] - edge[..., 1] * offset[..., 0]
    return (side > 0).all(axis=2).astype(int) - (side < 0).all(axis=2)


def _screened(triangles: Array, eye: Array, points: Array) -> Array:
    """(n,) booleans for the points that a face hides from the eye."""
    corners = (triangles - eye).swapaxes(1, 2)
    corners = corners[np.abs(np.linalg.det(corners)) > 1e-12]
    # A point is behind a face if it is a positive mix of the rays to the corners, longer than they are.
    weights = np.linalg.inv(corners) @ (points - eye).T
    return ((weights >= 0).all(axis=1) & (weights.sum(axis=1) > 1)).any(axis=0)


def _bears(triangles: Array, feet: Array, level: float) -> bool:
    flush = triangles[(np.abs(triangles[:, :, 2] - level) < LIFT).all(axis=1)]
    return bool((_over(flush, feet) > 0).any(axis=1).all())


def _obstructs(triangles: Array, ends: Array) -> bool:
    """Whether a face crosses the block between `ends`, or the block lies within the solid."""
    low, high = triangles.min(axis=1), triangles.max(axis=1)
    if ((low < ends[1]) & (high > ends[0])).all(axis=1).any():
        return True
    return bool(_over(triangles[low[:, 2] >= ends[1, 2]], ends.mean(axis=0)[None]).sum() > 0)
