"""Points that stand for where an unfound object could be, each with what a perfect look at it is worth."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from scenemem.exploration.knowledge import LAYERS, VOXEL, Knowledge
from scenemem.exploration.likely import holders_of, is_a
from scenemem.exploration.settings import PlannerSettings
from scenemem.model.arrays import Array
from scenemem.model.jit import kernel, returns_arrays


class Kind(IntEnum):
    UNSEEN = 0
    TOP = 1
    FURNITURE = 2
    BARE = 3
    DOUBTFUL = 4


UNSEEN, TOP, FURNITURE, BARE = range(4)  # as plain numbers, for the kernel
STRIDES = np.array([48, 2, 5, 20])  # one voxel in so many of each kind becomes a target
MOST_TARGETS = 2000
UNSEEN_DEPTH = 8  # voxels beyond free space; what lies deeper is hidden or outside
UNSEEN_LAYERS = 19  # little stands higher
ABOUT_A_THING = 0.15  # metres
SPLIT_VOTE = 0.6  # confidence under which an object's category is in doubt
LIKELY = 12.0  # in a search, how much more the likeliest holder is worth; the next half of that, and so on
SOUGHT_CANDIDATE = 40.0  # and a doubtful sighting of the very thing


class Targets(NamedTuple):
    """(n, 3) points, (n,) kinds and (n,) worth."""

    points: Array
    kinds: Array
    worth: Array


def find_targets(known: Knowledge, settings: PlannerSettings, find: str | None = None) -> Targets:
    voxels = known.voxels
    things = voxels.painted((each.box for each in known.objects if each.box), ABOUT_A_THING)
    near = ndimage.maximum_filter(voxels.free != 0, 2 * UNSEEN_DEPTH + 1)
    west, south = np.rint(voxels.corner[:2] / VOXEL).astype(int).tolist()
    found = _sample(voxels.free, voxels.solid, things, near, west, south, STRIDES)
    # The fifth column is a hash of the place, so the same targets stay from one decision to the next.
    share = min(1.0, MOST_TARGETS / max(len(found), 1))
    found = found[found[:, 4] < share * 256]
    points, kinds = voxels.corner + (found[:, :3] + 0.5) * VOXEL, found[:, 3]
    densities = np.array([settings.unseen * VOXEL, settings.tops, settings.furniture, settings.bare])
    worth = (densities * VOXEL**2 * STRIDES / share)[kinds]
    if find is not None:
        worth *= _likelihood(known, points, find)
    doubted = _doubtful(known, settings, find)
    return Targets(*(np.concatenate(pair) for pair in zip((points, kinds, worth), doubted, strict=True)))


def _doubtful(known: Knowledge, settings: PlannerSettings, find: str | None) -> Targets:
    doubted = known.candidates + [each for each in known.objects if each.confidence < SPLIT_VOTE]
    sought = [find is not None and any(is_a(name, find) for name in each.votes) for each in doubted]
    points = np.reshape([each.center for each in doubted], (-1, 3))
    worth = settings.doubtful * np.where(sought, SOUGHT_CANDIDATE, 1.0)
    return Targets(points, np.full(len(doubted), Kind.DOUBTFUL), worth)


def _likelihood(known: Knowledge, points: Array, find: str) -> Array:
    factors = np.ones(len(points))
    for rank, holder in enumerate(holders_of(find), 1):
        for each in known.objects:
            if each.box and is_a(each.category, holder):
                inside = each.box.contains(points, ABOUT_A_THING)
                factors[inside] = np.maximum(factors[inside], 1 + LIKELY / rank)
    return factors


@returns_arrays
@kernel
def _sample(
    free: Array, solid: Array, things: Array, near: Array, west: int, south: int, strides: Array
) -> Array:
    """Rows of x, y, z, kind and a hash below 256, for a fixed share of the empty voxels of each kind."""
    rows, columns = solid.shape
    found, count = np.empty((near.sum() * LAYERS, 5), np.int32), 0
    for y in range(1, rows - 1):
        for x in range(1, columns - 1):
            if not near[y, x]:
                continue
            a, b, c, d = solid[y - 1, x], solid[y + 1, x], solid[y, x - 1], solid[y, x + 1]
            over = solid[y, x] << 1
            beside = a | b | c | d | over
            # Open on both axes, so that a gap in a wall is no shelf.
            level = over & ~(a & b) & ~(c & d) & (a | b) << 1 & (c | d) << 1
            for z in range(1, LAYERS):
                bit = 1 << z
                if solid[y, x] & bit:
                    continue
                seen, at_a_thing = free[y, x] & bit, things[y, x] & bit
                if level & bit and z > 2 and (seen or at_a_thing):
                    kind = TOP
                elif beside & bit and seen:
                    kind = FURNITURE if at_a_thing else BARE
                elif not seen and z < UNSEEN_LAYERS:
                    kind = UNSEEN
                else:
                    continue
                mixed = ((x + west) * 73856093 ^ (y + south) * 19349663 ^ z * 83492791) & 0x7FFFFFFF
                mixed = mixed * 2654435761 >> 16 & 0xFFFFFF
                if (mixed >> 8) % strides[kind] == 0:
                    found[count, 0], found[count, 1], found[count, 2] = x, y, z
                    found[count, 3], found[count, 4] = kind, mixed & 255
                    count += 1
    return found[:count]
