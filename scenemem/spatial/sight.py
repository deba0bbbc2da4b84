"""From where an object can be seen."""

from collections.abc import Iterable, Sequence

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.spatial.grid import OCCUPIED, gaps
from scenemem.spatial.storey import Storey
from scenemem.spatial.tiles import CELL, LAYER

OWN_VOXELS = 1.5 * LAYER  # metres about an object in which voxels may be itself, or what it stands on
BY_A_WALL = 0.4  # metres; nearer than this, the wall may pass for the object's own voxels
INTO_A_WALL = 0.03  # metres by which a flat thing's middle may seem to lie behind the wall's face


def in_sight(storey: Storey, eyes: Array, box: Box, holders: Sequence[Box]) -> Array:
    """(n,) whether nothing solid lies between (n, 3) eyes and a box, save the `holders` that it is in."""
    aims = np.column_stack([np.tile(box.center[:2], (len(eyes), 1)), eyes[:, 2].clip(box.bottom, box.top)])
    count = int(2 * np.linalg.norm(aims - eyes, axis=1).max() / CELL) + 2
    samples = eyes[:, None] + np.linspace(0, 1, count)[:, None] * (aims - eyes)[:, None]
    rays, steps = np.nonzero(storey.at(samples) == OCCUPIED)
    own = np.any([each.contains(samples[rays, steps], OWN_VOXELS) for each in (box, *holders)], axis=0)
    return np.bincount(rays[~own], minlength=len(eyes)) == 0


def on_its_side(places: Array, box: Box, walls: Iterable[Box]) -> Array:
    """(n,) whether (n, 2) places are on the box's side of every wall that it is close to."""
    middle, same = np.array([box.center[:2]]), np.ones(len(places), bool)
    for wall in walls:
        inward = wall.rotation()[:2, 1]
        near = min(gaps(wall, middle)[0], gaps(wall, box.corners()[:4, :2]).min()) < BY_A_WALL
        if near and (middle[0] - wall.center[:2]) @ inward > -INTO_A_WALL:
            same &= (places - wall.center[:2]) @ inward > 0
    return same
