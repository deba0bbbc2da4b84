"""How much of each surface a page draws: all of it near the camera, and a share of a budget elsewhere."""

import math
from collections.abc import Sequence

import numpy as np

from scenemem.model.arrays import Array
from scenemem.viewer.mirror import Item

MOST_POINTS = 150_000  # away from the camera; a scene with fewer is drawn whole
NEAR = 12.0  # metres; from further off, the gaps in a thinned surface are a few pixels wide
MOST_NEAR_BATCHES = 4


class Detail:
    def __init__(self, items: Sequence[Item]) -> None:
        total = sum(len(item.points) for item in items if item.points is not None)
        # A power of two, so that a growing scene is seldom sent again.
        self._stride = 2 ** math.ceil(math.log2(max(total / MOST_POINTS, 1)))
        self._batches = np.array([item.batch for item in items], int)
        self._centers = np.reshape(np.array([item.thing.center for item in items], float), (-1, 3))

    def strides(self, eye: Array) -> dict[int, int]:
        """By batch: every how-manyth sample is drawn."""
        distances = np.linalg.norm(self._centers - eye, axis=1)
        order = np.argsort(distances)
        near = list(dict.fromkeys(self._batches[order[distances[order] < NEAR]].tolist()))[:MOST_NEAR_BATCHES]
        return dict.fromkeys(self._batches.tolist(), self._stride) | dict.fromkeys(near, 1)
