"""Masks kept as the part of the image that each one covers, which is usually a small one."""

from typing import NamedTuple

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.jit import kernel


class Cutouts(NamedTuple):
    """`pieces[i]` is mask i within `windows[i]`: its first column and row, then its last."""

    shape: tuple[int, int]
    pieces: tuple[Array, ...]
    windows: Array
    areas: Array

    def whole(self) -> Array:
        """(N, H, W) booleans."""
        masks = np.zeros((len(self.pieces), *self.shape), bool)
        for mask, piece, (left, top, right, bottom) in zip(
            masks, self.pieces, self.windows.tolist(), strict=True
        ):
            mask[top : bottom + 1, left : right + 1] = piece
        masks.flags.writeable = False  # a change would not reach the pieces
        return masks


def cut_out(masks: Array) -> Cutouts:
    """Copies what is non-zero in (N, H, W) masks."""
    masks = np.require(masks, bool, ["C", "W"])
    windows, areas = np.empty((len(masks), 4), np.int64), np.zeros(len(masks), np.int64)
    _measure(masks.view(np.uint8), windows, areas, np.empty(masks.shape[2], np.uint8))
    pieces = [
        mask[top : bottom + 1, left : right + 1].copy()
        for mask, (left, top, right, bottom) in zip(masks, windows.tolist(), strict=True)
    ]
    return Cutouts((masks.shape[1], masks.shape[2]), tuple(pieces), windows, areas)


@kernel
def _measure(masks: Array, windows: Array, areas: Array, columns: Array) -> None:
    count, height, width = masks.shape
    for index in range(count):
        left, top, right, bottom = 0, 0, -1, -1
        for u in range(width):
            columns[u] = 0
        for v in range(height):
            row, filled = masks[index, v], np.uint8(0)
            for u in range(width):
                filled = np.uint8(filled | row[u])
            if filled:
                top, bottom, area = (v if bottom < 0 else top), v, np.int32(0)
                for u in range(width):
                    columns[u] |= row[u]
                    area = np.int32(area + (row[u] != 0))
                areas[index] += area
        for u in range(width):
            if columns[u]:
                left, right = (u if right < 0 else left), u
        windows[index, 0], windows[index, 1], windows[index, 2], windows[index, 3] = left, top, right, bottom
