"""Which way is up, judged from the surfaces that frames show and from how the camera moves."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.perception.plane_grid import PlaneGrid, plane_grid

PARALLEL = math.cos(math.radians(10))  # normals of one direction, allowing for sensor noise
PERPENDICULAR = math.sin(math.radians(8))
LEVEL = math.cos(math.radians(12))  # a tracker's drift and a road's slope stay below this
FLOOR_CONE = math.cos(math.radians(65))  # an upright camera has the floor's normal this near its own up
MIN_FLOOR_SHARE = 0.12  # of all patches, for floor and table tops together
MIN_FLOOR_WIDTH = 1.0  # m; anything smaller may be a tilted object
MIN_WALL_SHARE = 0.08
STRAY_SHARE = 0.02  # of all patches; curved things and noise put this many in any direction
MIN_TURN = math.radians(20)
SOMERSAULT = math.radians(120)  # no one tilts a camera this far, so such a turn is about the vertical
MIN_CLIMB = 0.3  # m
CANDIDATES = 48  # normals that are tried as the floor's


class Surfaces:
    """The flat patches of several views, in world axes."""

    def __init__(self, views: Sequence[PlaneGrid]) -> None:
        self.poses = np.array([view.pose for view in views])
        self.normals = np.hstack([view.pose[:3, :3] @ view.normals[:, view.probes] for view in views]).T
        self.points = np.hstack(
            [view.pose[:3, :3] @ view.points[:, view.probes] + view.pose[:3, 3:] for view in views]
        ).T

    def facing(self, direction: Array) -> Array:
        return self.normals @ direction > PARALLEL

    def floor_normal(self) -> Array | None:
        """The commonest normal that would be a floor's if the cameras were upright."""
        camera_up = -self.poses[:, :3, 1].mean(axis=0)
        near = self.normals[self.normals @ camera_up > FLOOR_CONE * np.linalg.norm(camera_up)]
        if len(near) == 0:
            return None
        tried = near[:: -(-len(near) // CANDIDATES)]
        normal = tried[(tried @ near.T > PARALLEL).sum(axis=1).argmax()]
        for _ in range(3):
            normal = self.normals[self.facing(normal)].sum(axis=0)
            normal /= np.linalg.norm(normal)
        return normal


def estimate_up(frames: Iterable[Frame]) -> Array:
    """The world's up direction, from frames whose cameras are roughly upright and see floor or tables."""
    views = [view for view in map(plane_grid, frames) if view is not None]
    if views:
        surfaces = Surfaces(views)
        normal = surfaces.floor_normal()
        if normal is not None and surfaces.facing(normal).mean() > 2 * STRAY_SHARE:
            return normal
    raise InputError("the frames show too little floor to find the up axis; name it, such as z or -y")


def judge_level(views: Sequence[PlaneGrid]) -> tuple[bool, Array | None]:
    """Whether the views settle which way is up; and, if that is clearly not z, the direction."""
    surfaces = Surfaces(views)
    up = surfaces.floor_normal()
    if up is None:
        return False, None
    floor = surfaces.facing(up)
    if floor.mean() < MIN_FLOOR_SHARE:
        return False, None
    if up[2] > LEVEL:
        return True, None
    if np.linalg.norm(np.ptp(surfaces.points[floor], axis=0)) < MIN_FLOOR_WIDTH:
        return False, None
    if up[2] < -LEVEL:
        wrong = _upside_down(surfaces)
    elif abs(up[2]) < math.sqrt(1 - LEVEL**2):
        wrong = _on_its_side(surfaces, up)
    else:
        wrong = _tilted(surfaces, up)
    return wrong, up if wrong else None


def _tilted(surfaces: Surfaces, up: Array) -> bool:
    """Nothing is level, and the walls lean with the floor. Beside a ramp they would stand straight."""
    heights = np.abs(surfaces.normals[:, 2])
    square_to_floor = np.abs(surfaces.normals @ up) < PERPENDICULAR
    leaning = (square_to_floor & (heights > PERPENDICULAR)).mean()
    straight = (~square_to_floor & (heights < PERPENDICULAR)).mean()
    level = ((heights > PARALLEL) & ~square_to_floor & ~surfaces.facing(up)).mean()
    return bool(level < STRAY_SHARE and leaning > max(MIN_WALL_SHARE, 3 * straight))


def _upside_down(surfaces: Surfaces) -> bool:
    """Cameras hang upside down and look up, at a ceiling with furniture on it, and there is no floor."""
    z = np.array([0.0, 0.0, 1.0])
    lowest, highest = np.quantile(surfaces.points[surfaces.facing(-z), 2], (0.03, 0.97))
    looks_up = surfaces.poses[:, 2, 2].mean() > 0
    return bool(looks_up and highest - lowest > MIN_CLIMB and surfaces.facing(z).mean() < STRAY_SHARE / 2)


def _on_its_side(surfaces: Surfaces, up: Array) -> bool:
    """A room on its side looks like a room, and a camera may be on its side too, so the motion decides."""
    rotations = surfaces.poses[:, :3, :3]
    up_in_camera = up @ rotations
    wobble = math.acos(np.clip((up_in_camera @ up_in_camera.T).min(), -1, 1))
    right = rotations[:, :, 0]
    turn = math.acos(np.clip((right @ right.T).min(), -1, 1))
    if turn < max(MIN_TURN, 2 * wobble):
        return False
    has_floor = surfaces.facing(np.array([0.0, 0.0, 1.0])).mean() > STRAY_SHARE
    climbs = np.ptp(surfaces.poses[:, 2, 3]) > max(MIN_CLIMB, 2 * np.ptp(surfaces.poses[:, :3, 3] @ up))
    stares_at_ceiling = rotations[:, 2, 2].min() > 0.5
    return bool(turn > SOMERSAULT or (not has_floor and (climbs or stares_at_ceiling)))
