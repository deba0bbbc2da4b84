"""Shows a toured memory what its room's fridge, cabinets and drawers hold."""

import math

import numpy as np

from scenemem.evaluation.trial import Trial
from scenemem.model.arrays import Array
from scenemem.model.axes import camera_pose
from scenemem.sim import grid, support
from scenemem.sim.render import Renderer
from scenemem.sim.room import Room, Thing
from scenemem.sim.tour import CAMERA_HEIGHT

NEAREST, FARTHEST = 0.7, 1.6  # metres from the middle of what is looked into
PLACES_TRIED = 12
LOOKS = 3  # so that what is found is confirmed
GLANCE = (120, 90, 60.0)  # width, height and field of view, for choosing where to stand


def shut_away(room: Room) -> frozenset[str]:
    return support.shut_away(room.things, support.supporters(room.things))


def look_inside(trial: Trial) -> None:
    """Open each thing that hides something, look in from the best places, shut it and look again."""
    room, places = trial.room, grid.reachable(trial.room)
    hidden, shut = shut_away(room), trial.conditions.renderer(room)
    for holder in room.things:
        if holder.category not in support.CLOSING or not holder.openable or holder.is_open:
            continue
        inside = {name for name in hidden if holder.box.contains(np.array([room.thing(name).box.center]))[0]}
        if not inside:
            continue
        opened = support.set_open(room, holder.name, True)
        poses = _best_views(opened, holder, inside, places)
        for renderer in (trial.conditions.renderer(opened), shut):
            for view in renderer.views(poses, start=trial.clock):
                trial.observe(view)
            trial.clock += len(poses)


def _best_views(room: Room, holder: Thing, inside: set[str], places: Array) -> list[Array]:
    middle = np.mean([room.thing(name).box.center for name in sorted(inside)], axis=0)
    away = np.linalg.norm(places - holder.box.center[:2], axis=1)
    near = places[(away > NEAREST) & (away < FARTHEST)]
    poses = []
    for x, y in near[:: max(len(near) // PLACES_TRIED, 1)]:
        dx, dy, dz = middle - (x, y, CAMERA_HEIGHT)
        poses.append(
            camera_pose((x, y, CAMERA_HEIGHT), math.atan2(dy, dx), math.atan2(-dz, math.hypot(dx, dy)))
        )
    renderer = Renderer(room, *GLANCE)

    def shown(pose: Array) -> float:
        counts = renderer.render(pose).pixel_counts()
        return sum(math.sqrt(counts.get(name, 0)) for name in sorted(inside))

    return sorted(poses, key=shown, reverse=True)[:LOOKS]
