"""What a view would add: how well it shows each target, less how well earlier looks did."""

import math

import numpy as np

from scenemem.exploration.knowledge import LAYERS, VOXEL, Knowledge
from scenemem.exploration.settings import PlannerSettings
from scenemem.exploration.targets import Kind, Targets
from scenemem.model.arrays import Array
from scenemem.model.axes import camera_pose
from scenemem.model.jit import kernel, returns_arrays
from scenemem.sim.actions import EIGHTHS, TURN

KINDS = len(Kind)
SIDES = 8  # from which a target can be seen
FURTHEST = 45.0  # voxels
NEAREST = 2.0  # voxels; depth cameras read nothing closer
THROUGH_UNSEEN = 0.85  # chance that a ray gets through a voxel that no frame has seen
FAINT = 0.15  # below this chance a ray is given up
HIDDEN_AGAIN = 0.7  # how much one side's good look lowers the chance that something still hides


def gains(known: Knowledge, targets: Targets, eyes: Array, settings: PlannerSettings) -> tuple[Array, Array]:
    """For (n, 3) eyes: the (n, 8, kinds) worth of the view at each heading, and the (n,) of a full turn."""
    voxels, sharp = known.voxels, settings.sharp_range / VOXEL
    points = (targets.points - voxels.corner) / VOXEL
    # An object fills its own voxels, so a ray to one starts outside them.
    skips = np.where(targets.kinds == Kind.DOUBTFUL, 2, 1)
    looks = known.looks.copy()
    looks[:, :, 3] = (looks[:, :, 3] - voxels.corner) / VOXEL
    scene = voxels.free, voxels.solid, points, skips, known.lens, sharp
    seen = _seen(*scene, looks, known.freshness)
    hiding = settings.other_side * (1 - HIDDEN_AGAIN * seen).prod(axis=1)
    turns = np.array([camera_pose((0, 0, 0), eighth * TURN, known.pitch)[:3] for eighth in range(EIGHTHS)])
    places = (eyes - voxels.corner) / VOXEL
    return _gains(*scene, places, turns, targets.kinds, targets.worth, seen, seen.max(axis=1), hiding)


@returns_arrays
@kernel
def _seen(
    free: Array,
    solid: Array,
    points: Array,
    skips: Array,
    lens: tuple[float, float],
    sharp: float,
    looks: Array,
    freshness: Array,
) -> Array:
    """(targets, sides): the quality of the best look so far."""
    seen = np.zeros((len(points), SIDES))
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        for look in range(len(looks)):
            dx, dy, dz = x - looks[look, 0, 3], y - looks[look, 1, 3], z - looks[look, 2, 3]
            length = math.sqrt(dx * dx + dy * dy + dz * dz)
            if length > FURTHEST:
                continue
            quality = freshness[look] * _quality(looks, look, dx, dy, dz, length, lens, sharp)
            side = _side(dx, dy)
            if quality > seen[index, side] and _clear(free, solid, x, y, z, dx, dy, dz, length, skips[index]):
                seen[index, side] = quality
    return seen


@returns_arrays
@kernel
def _gains(
    free: Array,
    solid: Array,
    points: Array,
    skips: Array,
    lens: tuple[float, float],
    sharp: float,
    eyes: Array,
    turns: Array,
    kinds: Array,
    worth: Array,
    seen: Array,
    best: Array,
    hiding: Array,
) -> tuple[Array, Array]:
    views, around = np.zeros((len(eyes), len(turns), KINDS)), np.zeros(len(eyes))
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        for eye in range(len(eyes)):
            dx, dy, dz = x - eyes[eye, 0], y - eyes[eye, 1], z - eyes[eye, 2]
            length = math.sqrt(dx * dx + dy * dy + dz * dz)
            if length > FURTHEST:
                continue
            chance = _clear(free, solid, x, y, z, dx, dy, dz, length, skips[index])
            if chance == 0:
                continue
            before, most = seen[index, _side(dx, dy)], 0.0
            for turn in range(len(turns)):
                quality = _quality(turns, turn, dx, dy, dz, length, lens, sharp)
                if quality > before:
                    better = max(quality - best[index], 0.0) + hiding[index] * (quality - before)
                    gain = worth[index] * chance * better
                    views[eye, turn, kinds[index]] += gain
                    most = max(most, gain)
            around[eye] += most
    return views, around


@kernel
def _quality(
    poses: Array,
    at: int,
    dx: float,
    dy: float,
    dz: float,
    length: float,
    lens: tuple[float, float],
    sharp: float,
) -> float:
    """The share of things that a camera would find at this offset, by the pixels that they would cover."""
    depth = poses[at, 0, 2] * dx + poses[at, 1, 2] * dy + poses[at, 2, 2] * dz
    if depth < NEAREST:
        return 0.0
    across = poses[at, 0, 0] * dx + poses[at, 1, 0] * dy + poses[at, 2, 0] * dz
    down = poses[at, 0, 1] * dx + poses[at, 1, 1] * dy + poses[at, 2, 1] * dz
    if abs(across) > lens[0] * depth or abs(down) > lens[1] * depth:
        return 0.0
    return sharp * sharp * length / (sharp * sharp * length + depth * depth * depth)


@kernel
def _side(dx: float, dy: float) -> int:
    return 4 * int(dx > 0) + 2 * int(dy > 0) + int(abs(dx) > abs(dy))


@kernel
def _clear(
    free: Array,
    solid: Array,
    x: float,
    y: float,
    z: float,
    dx: float,
    dy: float,
    dz: float,
    length: float,
    skip: int,
) -> float:
    """The chance that nothing hides a point from an eye, given its offset from that eye."""
    dx, dy, dz = dx / length, dy / length, dz / length
    chance = 1.0
    for step in range(skip, int(length) - 1):
        column, row, layer = int(x - step * dx), int(y - step * dy), int(z - step * dz)
        if not (0 <= row < solid.shape[0] and 0 <= column < solid.shape[1] and 0 <= layer < LAYERS):
            continue
        if not free[row, column] >> layer & 1:
            chance *= THROUGH_UNSEEN
            if chance < FAINT or solid[row, column] >> layer & 1:
                return 0.0
    return chance
