"""Space in tiles of columns. A column is two words with a bit a layer: seen free, and seen solid."""

import math
import zlib
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec
import numpy as np

from scenemem.model.arrays import Array

CELL = 0.05  # metres across a column: a doorway keeps most of its width
LAYER = 0.1  # metres
SIDE = 16  # columns along a tile
LAYERS = 64  # in a tile
BASE = -2.4  # metres: the bottom of layer 0, so that a storey about the origin is one tile high
TILE = SIDE * CELL
SHAPE = (2, SIDE, SIDE)  # free then solid, by y, by x
_KEY_BITS = 20  # an axis
_KEY_SHIFT = 1 << (_KEY_BITS - 1)

Extent = tuple[int, int, int, int]
"""West, south, east and north in tiles; the last two are past the end."""


class Tile(NamedTuple):
    words: bytes
    last_seen: float
    fresh: int
    """Voxels that have changed since rooms were last worked out here."""


UNSEEN = Tile(bytes(8 * math.prod(SHAPE)), -math.inf, 0)


def key_of(x: int, y: int, z: int) -> int:
    """Negative, so that tiles and nodes can share one table of records."""
    return ~((x + _KEY_SHIFT) << 2 * _KEY_BITS | (y + _KEY_SHIFT) << _KEY_BITS | (z + _KEY_SHIFT))


def place_of(key: int) -> tuple[int, int, int]:
    x, y, z = ((~key >> axis * _KEY_BITS) % (1 << _KEY_BITS) - _KEY_SHIFT for axis in (2, 1, 0))
    return x, y, z


def layer_of(z: float) -> int:
    return math.floor((z - BASE) / LAYER)


def extent_of(points: Iterable[Iterable[float]]) -> Extent:
    """The tiles that hold these points."""
    xs, ys, *_ = zip(*points, strict=True)
    west, south, east, north = (math.floor(side / TILE) for side in (min(xs), min(ys), max(xs), max(ys)))
    return west, south, east + 1, north + 1


def middle_of(key: int) -> tuple[float, float]:
    x, y, _ = place_of(key)
    return (x + 0.5) * TILE, (y + 0.5) * TILE


def keys_in(extent: Extent, lowest: int, highest: int) -> list[int]:
    """By z, y and x: the tiles over an extent that hold a range of layers."""
    west, south, east, north = extent
    step = 1 << 2 * _KEY_BITS
    return [
        key
        for z in range(lowest // LAYERS, highest // LAYERS + 1)
        for y in range(south, north)
        for key in range(key_of(west, y, z), key_of(east, y, z), -step)
    ]


def gather(tiles: Mapping[int, Tile], extent: Extent, lowest: int) -> Array:
    """(2, rows, columns) uint64: free and solid over an extent, with layer `lowest` as bit 0."""
    west, south, east, north = extent
    keys = keys_in(extent, lowest, lowest + LAYERS - 1)
    words = np.frombuffer(b"".join([tiles.get(key, UNSEEN).words for key in keys]), np.uint64)
    slabs = words.reshape(-1 if keys else 2, north - south, east - west, *SHAPE)
    shift = lowest % LAYERS
    joined = slabs[0] >> shift | slabs[1] << (LAYERS - shift) if shift else slabs[0]
    return joined.transpose(2, 0, 3, 1, 4).reshape(2, (north - south) * SIDE, (east - west) * SIDE)


class TileEdit(msgspec.Struct, frozen=True, array_like=True):
    """`flips` is the bits that change, compressed. With no `last_seen`, the tile is no more."""

    key: int
    last_seen: float | None
    fresh: int = 0
    flips: bytes = b""


def difference(key: int, before: Tile | None, after: Tile | None) -> TileEdit:
    if after is None:
        return TileEdit(key, None)
    old = (before or UNSEEN).words
    if old == after.words:
        return TileEdit(key, after.last_seen, after.fresh)
    flips = np.frombuffer(old, np.uint64) ^ np.frombuffer(after.words, np.uint64)
    changed = flips != 0
    packed = np.packbits(changed).tobytes() + flips[changed].tobytes()
    return TileEdit(key, after.last_seen, after.fresh, zlib.compress(packed, 1, wbits=-9))


def edited(before: Tile | None, edit: TileEdit) -> Tile | None:
    if edit.last_seen is None:
        return None
    words = (before or UNSEEN).words
    if edit.flips:
        packed, flipped = zlib.decompress(edit.flips, wbits=-9), np.frombuffer(words, np.uint64).copy()
        changed = np.unpackbits(np.frombuffer(packed, np.uint8, len(flipped) // 8)).view(bool)
        flipped[changed] ^= np.frombuffer(packed, np.uint64, offset=len(flipped) // 8)
        words = flipped.tobytes()
    return Tile(words, edit.last_seen, edit.fresh)
