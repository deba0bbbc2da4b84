"""Where to stand to work on an object: before its door, at its near part, or where it was in view."""

import math
from dataclasses import replace

import numpy as np

from scenemem.adapters.alfred.instances import Point, has_door
from scenemem.adapters.questions.lexicon import is_kind
from scenemem.model.axes import camera_pose
from scenemem.model.box import Box
from scenemem.model.graph import SceneObject
from scenemem.spatial.grid import FREE, gaps
from scenemem.spatial.maps import WORKING_GAP, Maps
from scenemem.spatial.paths import Path

DOOR_ROOM = 0.8  # metres before a door, for it to swing in
STANDING_SLACK = 0.35  # metres by which a path may miss that place
BEHIND = 0.35  # metres behind a box, where a wall would be
LONG = 1.5  # metres: the middle of a longer box may be out of reach, or the floor within an L
PATCH = (0.1, 0.1, 0.05)  # metres: the part of it to go to
STRETCH = 1.4  # metres, where there is no safe place nearer; ALFRED's agent reaches 1.5
BASINS = ("sink", "sink basin")
OVER_A_RIM = 0.25  # metres from a basin, to see its bottom
SMALL = 0.8  # metres: some part of a larger thing shows from any side
WIDEST_TURN = math.radians(35)  # round a thing, from the side on which it was seen
# Metres of walking that are worth a radian of that turn, and a metre of missing the best distance.
TURN_COST, GAP_COST = 4.0, 3.0
NO_ID = -1


def approach(
    maps: Maps,
    start: Point,
    goal: SceneObject,
    seen_from: Point | None = None,
    door: SceneObject | None = None,
) -> Path | None:
    """`seen_from` is where the goal was once in view, and `door` is what it is shut in."""
    outer = door or goal
    if goal.box is None or outer.box is None:
        return None
    shuts, path = has_door(outer.category), None
    if shuts and not (door and seen_from):
        path = _to_front(maps, start, outer, outer.box)
    elif not shuts and max(goal.box.size[:2]) > LONG:
        path = _to_near_part(maps, start, goal)
    if seen_from and not _ends_well(maps, path) and (shuts or max(goal.box.size) < SMALL):
        path = _to_side_seen(maps, start, goal.box, outer.box, seen_from, _best_gap(outer.category)) or path
    for reach in (None, STRETCH):
        if not _ends_well(maps, path):
            other = maps.path(start, outer, reach=reach)
            path = other if path is None or _ends_well(maps, other) else path
    return path


def _best_gap(category: str) -> float:
    if has_door(category):
        return WORKING_GAP if is_kind(category, "drawer") else DOOR_ROOM
    return OVER_A_RIM if any(is_kind(category, kind) for kind in BASINS) else WORKING_GAP


def _to_side_seen(
    maps: Maps, start: Point, box: Box, outer: Box, seen_from: Point, gap: float
) -> Path | None:
    """Voxels are too coarse to show what hides a small thing. The line along which it was seen is clear."""
    near = maps.roomy.footprint(box, STRETCH)
    places = maps.roomy.to_world(np.column_stack(near)[maps.roomy.values[near]])
    ways, seen = (places - box.center[:2]) @ (1, 1j), np.subtract(seen_from, box.center[:2]) @ (1, 1j)
    turns = np.abs(np.angle(ways * seen.conjugate()))
    costs = (
        np.linalg.norm(places - start, axis=1)
        + TURN_COST * turns
        + GAP_COST * np.abs(gaps(outer, places) - gap)
    )
    # Further out than the camera stood, there may be a wall between.
    costs[(turns > WIDEST_TURN) | (np.abs(ways) > abs(seen) + STANDING_SLACK)] = np.inf
    path = maps.path(start, places[costs.argmin()]) if np.isfinite(costs).any() else None
    return path and _looking_at(path, box)


def _ends_well(maps: Maps, path: Path | None) -> bool:
    return path is not None and bool(maps.roomy.at(path.points[-1]))


def _to_front(maps: Maps, start: Point, goal: SceneObject, box: Box) -> Path | None:
    """The graph does not say where the door is. It is likeliest on a wide side, opposite a wall."""
    sides = []
    for axis in (0, 1):
        for outwards in (box.rotation()[:2, axis], -box.rotation()[:2, axis]):
            half = box.size[axis] / 2
            open_behind = maps.feasible.at(box.center[:2] - outwards * (half + BEHIND)) == FREE
            sides.append((bool(open_behind), half, tuple(box.center[:2] + outwards * (half + DOOR_ROOM))))
    for *_, place in sorted(sides):
        path = maps.path(start, _roomy_near(maps, place), reach=STANDING_SLACK)
        # The place may be in the next room; from there the object is not in sight.
        if (
            path
            and (onwards := maps.path(path.points[-1], goal, reach=DOOR_ROOM + STANDING_SLACK))
            and onwards.length < DOOR_ROOM
        ):
            return _looking_at(path, box)
    return None


def _roomy_near(maps: Maps, place: Point) -> Point:
    near = maps.roomy.footprint(Box((*place, 0.0), (0.0, 0.0, 0.0)), STANDING_SLACK)
    places = maps.roomy.to_world(np.column_stack(near)[maps.roomy.values[near]])
    return min(map(tuple, places.tolist()), key=lambda each: math.dist(each, place), default=place)


def _looking_at(path: Path, box: Box) -> Path:
    eye = path.pose[:3, 3]
    x, y, z = box.center - eye
    return replace(path, pose=camera_pose(tuple(eye), math.atan2(y, x), math.atan2(-z, math.hypot(x, y))))


def _to_near_part(maps: Maps, start: Point, goal: SceneObject) -> Path | None:
    points = maps.cloud.points[maps.cloud.ids == goal.id]
    if not len(points):
        return None
    upper = points[points[:, 2] >= np.median(points[:, 2])]
    x, y, z = upper[np.linalg.norm(upper[:, :2] - start, axis=1).argmin()].tolist()
    return maps.path(start, replace(goal, id=NO_ID, center=(x, y, z), size=PATCH))
