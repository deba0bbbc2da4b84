"""Where to stand to work on an object: before its door, or at the near part of something long."""

import math
from dataclasses import replace

import numpy as np

from scenemem.adapters.alfred.instances import Point, has_door
from scenemem.model.axes import camera_pose
from scenemem.model.box import Box
from scenemem.model.graph import SceneObject
from scenemem.spatial.grid import FREE
from scenemem.spatial.maps import Maps
from scenemem.spatial.paths import Path

DOOR_ROOM = 0.8  # metres before a door, for it to swing in
STANDING_SLACK = 0.35  # metres by which a path may miss that place
BEHIND = 0.35  # metres behind a box, where a wall would be
LONG = 1.5  # metres: the middle of a longer box may be out of reach, or the floor within an L
PATCH = (0.1, 0.1, 0.05)  # metres: the part of it to go to
STRETCH = 1.4  # metres, where there is no safe place nearer; ALFRED's agent reaches 1.5
NO_ID = -1


def approach(maps: Maps, start: Point, goal: SceneObject) -> Path | None:
    box, path = goal.box, None
    if box is None:
        return None
    if has_door(goal.category):
        path = _to_front(maps, start, goal, box)
    elif max(box.size[:2]) > LONG:
        path = _to_near_part(maps, start, goal)
    for reach in (None, STRETCH):
        if not _ends_well(maps, path):
            other = maps.path(start, goal, reach=reach)
            path = other if path is None or _ends_well(maps, other) else path
    return path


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
