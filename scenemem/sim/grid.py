"""Where an agent can stand, on a grid of 0.25 m, and the ways between those places."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csgraph, csr_array
from scipy.spatial import KDTree

from scenemem.model.arrays import Array
from scenemem.model.errors import InputError
from scenemem.sim.room import Room, Thing, footprint_covers

STEP = 0.25  # metres
AGENT_RADIUS = 0.2  # metres, as in AI2-THOR
AGENT_HEIGHT = 1.7  # metres
STEPS_OVER = 0.03  # metres: a rug or a dropped card is no obstacle
# A source's own points allow for the agent's body already, and true shapes are smaller than their boxes.
GIVEN_POINT_MARGIN = 0.08  # metres


def reachable(room: Room) -> Array:
    """(n, 2) places that are joined by steps along x and y: the largest such part of `free_places`."""
    points = free_places(room)
    if not len(points):
        raise InputError(f"room {room.name} has no free floor to stand on")
    _, parts = csgraph.connected_components(steps(points), directed=False)
    return points[parts == np.bincount(parts).argmax()]


def free_places(room: Room) -> Array:
    """(n, 2) places clear of walls and furniture: of the room's own, or of the whole grid."""
    if room.reachable is None:
        x0, y0, x1, y1 = (round(side / STEP) for side in room.extent)
        points, margin = STEP * np.mgrid[x0 : x1 + 1, y0 : y1 + 1].reshape(2, -1).T, AGENT_RADIUS
    else:
        points, margin = np.array(room.reachable, dtype=float).reshape(-1, 2), GIVEN_POINT_MARGIN
    free = np.any([floor.contains(points) for floor in room.floors], axis=0)
    free &= clear_of(room.things, points, margin)
    for box in (*room.fixtures, *(box for wall in room.walls for box in wall.solids(room.ceiling_height))):
        if box.bottom < AGENT_HEIGHT:
            free &= ~footprint_covers(box, points, margin)
    return points[free]


def clear_of(things: Sequence[Thing], points: Array, margin: float) -> Array:
    """(n,) booleans for the (n, 2) points where no thing comes within `margin` of an agent's axis."""
    free = np.ones(len(points), dtype=bool)
    for thing in things:
        if thing.box.bottom < AGENT_HEIGHT and thing.box.top > STEPS_OVER:
            free &= ~thing.covers(points, margin)
    return free


def steps(points: Array) -> csr_array:
    """The graph of single steps along x or y, each pair once."""
    first, second = KDTree(points).query_pairs(STEP * 1.1, output_type="ndarray").T
    return csr_array((np.full(len(first), STEP), (first, second)), shape=(len(points), len(points)))


def shortest_path(points: Array, start: int, goal: int) -> list[int]:
    """Indices into `points` from `start` to `goal`, both included."""
    _, towards = csgraph.dijkstra(steps(points), directed=False, indices=goal, return_predecessors=True)
    if start != goal and towards[start] < 0:
        raise InputError(f"no way leads from {points[start].tolist()} to {points[goal].tolist()}")
    path = [start]
    while path[-1] != goal:
        path.append(int(towards[path[-1]]))
    return path
