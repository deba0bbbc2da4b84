"""Outlines seen from above, in metres."""

import numpy as np
from scipy import ndimage

from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.spatial.grid import Grid

LEAST_NOTCH = 0.25  # of a box's area; a smaller empty corner is more likely unseen than absent
LEAST_ARM = 0.25  # metres; a thinner L is two faces of a solid
STRAYS = 0.02  # of the samples may lie in a notch
BITE = 0.5  # metres across
CUTS = np.linspace(0, 1, 41)  # of a side


def footprint(box: Box, points: Array) -> Array:
    """(n, 2) corners. The box of an L-shaped counter or sofa loses the corner where its surface is not."""
    corners, best = box.corners()[:4, :2], LEAST_NOTCH
    outline = corners
    for turn in range(4) if len(points) else ():
        corner, ahead, opposite, behind = np.roll(corners, -turn, axis=0)
        sides = np.array([ahead - corner, behind - corner])
        lengths = np.hypot(*sides.T)
        u, v = np.clip((points[:, :2] - corner) @ sides.T / lengths**2, 0, 1).T
        within = np.histogram2d(u, v, [CUTS, CUTS])[0].cumsum(0).cumsum(1)
        areas = np.outer(CUTS[1:], CUTS[1:]) * (within <= STRAYS * len(points))
        notch = CUTS[1:][list(np.unravel_index(areas.argmax(), areas.shape))]
        if areas.max() > best and ((1 - notch) * lengths).min() > LEAST_ARM:
            best, (a, b) = areas.max(), notch[:, None] * sides
            outline = np.array([corner + a, ahead, opposite, behind, corner + b, corner + a + b])
    return outline


def smoothed(grid: Grid) -> Grid:
    """Without the bites that noise takes from a room's edge."""
    cells = round(BITE / grid.resolution) // 2 + 1
    closed = ndimage.binary_closing(np.pad(grid.values, cells), np.ones((3, 3)), cells)
    return Grid(closed[cells:-cells, cells:-cells], grid.origin, grid.resolution)


def strips(grid: Grid) -> Array:
    """(n, 4, 2) corners of rectangles that cover the true cells."""
    steps = np.diff(np.pad(grid.values, ((0, 0), (1, 1))).astype(np.int8))
    (rows, starts), (_, ends) = np.nonzero(steps > 0), np.nonzero(steps < 0)
    cells = np.array([(starts, rows), (ends, rows), (ends, rows + 1), (starts, rows + 1)])
    return cells.transpose(2, 0, 1) * grid.resolution + grid.origin
