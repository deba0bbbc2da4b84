"""Seeded camera paths that show a whole room."""

import math
from itertools import pairwise

import numpy as np
from scipy.sparse import csgraph

from scenemem.model.arrays import Array
from scenemem.model.errors import InputError
from scenemem.sim import grid
from scenemem.sim.axes import camera_pose
from scenemem.sim.room import Room

CAMERA_HEIGHT = 1.5  # metres
LOOKING_DOWN = math.radians(30)
PITCH_SPREAD = math.radians(4)  # so that no two views cut an object at quite the same row
LEVEL_SHARE = 0.25  # of each turn, to see what hangs high
WALKING_SPEED = 0.5  # metres a second
TURNING_SPEED = math.radians(30)  # a second
MAX_FRAMES = 1_000_000


def tour(room: Room, frames: int = 120, turn_degrees: float = 30, seed: int = 0) -> list[Array]:
    """Camera-to-world poses: a full turn, in steps of `turn_degrees`, at each of some spread-out places."""
    if not (1 <= frames <= MAX_FRAMES and 0 < turn_degrees <= 360):
        raise InputError(
            f"a tour needs 1 to {MAX_FRAMES:,} frames and turns above 0 and up to 360 degrees, "
            f"got {frames!r} and {turn_degrees!r}"
        )
    rng = np.random.default_rng(seed)
    points, views = grid.reachable(room), math.ceil(360 / turn_degrees)
    stops = _stops(points, math.ceil(frames / views), rng)
    poses: list[Array] = []
    while len(poses) < frames:
        x, y = points[stops[len(poses) // views % len(stops)]]
        heading = rng.uniform(0, math.tau)
        for step, pitch in enumerate(_pitches(views, rng)):
            poses.append(
                camera_pose((x, y, CAMERA_HEIGHT), heading + step * math.radians(turn_degrees), pitch)
            )
    return poses[:frames]


def smooth_tour(room: Room, fps: float = 10.0, places: int = 6, seed: int = 0) -> list[Array]:
    """Poses `1 / fps` seconds apart on one unbroken walk, with a full turn at each of `places` places.

    The walk does not depend on `fps`. It goes at 0.5 m and turns at 30 degrees a second.
    """
    if not (0 < fps <= 1000 and places >= 1):
        raise InputError(f"a tour needs fps above 0 and up to 1000, and a place, got {fps!r} and {places!r}")
    waypoints = np.array(_walk(grid.reachable(room), places, np.random.default_rng(seed)))
    change = np.abs(np.diff(waypoints, axis=0))
    seconds = np.maximum(
        np.hypot(*change[:, :2].T) / WALKING_SPEED, change[:, 2:].max(axis=1) / TURNING_SPEED
    )
    clock = np.concatenate([[0], np.cumsum(seconds)])
    times = np.arange(math.floor(clock[-1] * fps) + 1) / fps
    samples = np.column_stack([np.interp(times, clock, column) for column in waypoints.T])
    return [camera_pose((x, y, CAMERA_HEIGHT), heading, pitch) for x, y, heading, pitch in samples]


def _walk(points: Array, places: int, rng: np.random.Generator) -> list[tuple[float, ...]]:
    """Waypoints as x, y, heading and pitch."""
    stops = _stops(points, places, rng)
    heading = rng.uniform(0, math.tau)
    waypoints = [(*points[stops[0]], heading, LOOKING_DOWN)]
    for start, goal in pairwise([stops[0], *stops]):
        path = points[grid.shortest_path(points, start, goal)]
        for index in range(1, len(path)):
            # Looking a metre ahead keeps the head steady on a staircase of grid steps.
            dx, dy = path[min(index + 3, len(path) - 1)] - path[index - 1]
            heading += math.remainder(math.atan2(dy, dx) - heading, math.tau)
            waypoints.append((*path[index], heading, LOOKING_DOWN))
        for pitch in _pitches(12, rng):
            heading += math.tau / 12
            waypoints.append((*points[goal], heading, pitch))
    return waypoints


def _pitches(views: int, rng: np.random.Generator) -> Array:
    level = np.roll(np.arange(views) < int(views * LEVEL_SHARE), rng.integers(views))
    return np.where(level, 0.0, LOOKING_DOWN + rng.uniform(-PITCH_SPREAD, PITCH_SPREAD, views))


def _stops(points: Array, count: int, rng: np.random.Generator) -> list[int]:
    """Up to `count` places in walking order, spread by walking distance so that no room is left out."""
    graph = grid.steps(points)

    def distances(sources: list[int]) -> Array:
        return csgraph.dijkstra(graph, directed=False, indices=sources)

    stops = [int(rng.integers(len(points)))]
    nearest = distances(stops)[0]
    while len(stops) < min(count, len(points)):
        stops.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, distances(stops[-1:])[0])
    # The farthest places are corners, which face walls; the middle of each one's share sees more.
    owner = distances(stops).argmin(axis=0)
    shares = [np.flatnonzero(owner == index) for index in range(len(stops))]
    stops = [int(s[np.linalg.norm(points[s] - points[s].mean(axis=0), axis=1).argmin()]) for s in shares]
    ordered = [stops.pop(0)]
    while stops:
        ordered.append(stops.pop(int(distances(ordered[-1:])[0, stops].argmin())))
    return ordered
