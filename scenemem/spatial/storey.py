"""The columns over one floor, asked about by height above it."""

import math
from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from scenemem.model.arrays import Array
from scenemem.spatial.grid import FREE, OCCUPIED, UNKNOWN, Grid
from scenemem.spatial.tiles import BASE, CELL, LAYER, LAYERS, TILE, Extent, Tile, gather, layer_of

CELLAR = 0.5  # metres kept under the floor, where a drop shows
STEP = 0.07  # metres: anything lower may be the floor itself, given noise and drift
DROP = 0.12  # metres under the floor; free space there is a stairwell


class Storey:
    def __init__(self, tiles: Mapping[int, Tile], extent: Extent, floor: float) -> None:
        self.floor = floor
        self.origin = (round(extent[0] * TILE, 6), round(extent[1] * TILE, 6))
        self._lowest = layer_of(floor - CELLAR)
        self.free, self.solid = gather(tiles, extent, self._lowest)

    def grid(self, values: Array, outside: float = 0) -> Grid:
        return Grid(values, self.origin, CELL, outside)

    def band(self, low: float, high: float) -> int:
        """The bits of the layers that start between two heights; at least one."""
        first, end = (math.ceil((self.floor + z - BASE) / LAYER - 1e-6) - self._lowest for z in (low, high))
        first = min(max(first, 0), LAYERS - 1)
        return (1 << min(max(end, first + 1), LAYERS)) - (1 << first)

    def blocked(self, height: float) -> Array:
        """Columns in which something stands lower than `height`, or the floor falls away."""
        drop = self.band(-CELLAR, -DROP - LAYER)
        return _closed((self.solid & self.band(STEP, height) | self.free & drop) != 0)

    def seen_clear(self, height: float) -> Array:
        """Columns that were seen through just over the floor, and for half of the way up to `height`."""
        body = self.band(STEP, height)
        low = self.free & self.band(STEP, STEP + LAYER) != 0
        return low & (2 * np.bitwise_count(self.free & body) >= body.bit_count())

    def at(self, points: Array) -> Array:
        """(...) FREE, OCCUPIED or UNKNOWN at (..., 3) points."""
        layers = np.floor((points[..., 2] - BASE) / LAYER) - self._lowest
        bits = ((layers >= 0) & (layers < LAYERS)).astype(np.uint64) << (layers % LAYERS).astype(np.uint64)
        free, solid = (self.grid(words).at(points) & bits != 0 for words in (self.free, self.solid))
        return np.where(solid, OCCUPIED, np.where(free, FREE, UNKNOWN)).astype(np.int8)

    def tops(self, height: float) -> Array:
        """World z of the top of each column's highest solid voxel under `height`; NaN where it has none."""
        layers = _closed(np.frexp((self.solid & self.band(-CELLAR, height)).astype(float))[1])
        return np.where(layers != 0, BASE + (self._lowest + layers) * LAYER, np.nan)


def _closed(values: Array) -> Array:
    """Rays are sparser than cells, so fill in the pinholes between them."""
    return ndimage.grey_closing(values, 3)
