"""What a frame shows of a vertical plane, in narrow columns along it. Lengths are in metres.

A wall hides all that is behind it, whereas one sees past the top or the bottom of a piece of furniture.
"""

import math

import numpy as np

from scenemem.fusion.structure_samples import AREA, BAND, FARTHEST, NORMAL_X, NORMAL_Y, X, Y, Z
from scenemem.model.arrays import Array
from scenemem.model.jit import kernel

COLUMN_WIDTH = 0.15
COLUMNS = int(4 * FARTHEST / COLUMN_WIDTH)  # centred on the camera
BEHIND = 0.08  # a point this far past the plane, beyond its own noise, was seen through it
FACING_COSINE = 0.8
WIDEST_GAP = 2.0  # a door, a window or a wardrobe may interrupt a wall for this long

# A column's place along the plane; the extent and area of the face in it; where rays passed through.
PLACE, START, END, BOTTOM, TOP, FACE_AREA, LOWEST_PASS, HIGHEST_PASS = range(8)
_UNSEEN = np.tile([0, math.inf, -math.inf, math.inf, -math.inf, 0, math.inf, -math.inf], (COLUMNS, 1))


def survey(samples: Array, eye: Array, x: float, y: float, nx: float, ny: float) -> Array:
    """(COLUMNS, 8) for the plane through (x, y) whose normal looks at the eye. Places start there."""
    columns = _UNSEEN.copy()
    _survey(samples, eye, x, y, nx, ny, columns)
    return columns


@kernel
def _survey(samples: Array, eye: Array, x: float, y: float, nx: float, ny: float, columns: Array) -> None:
    eye_along = (eye[0] - x) * ny - (eye[1] - y) * nx
    eye_off = (eye[0] - x) * nx + (eye[1] - y) * ny
    origin = eye_along - COLUMN_WIDTH * COLUMNS / 2
    for c in range(COLUMNS):
        columns[c, PLACE] = origin + (c + 0.5) * COLUMN_WIDTH
    if eye_off <= 0:
        return
    for i in range(len(samples)):
        dx, dy, z = samples[i, X] - x, samples[i, Y] - y, samples[i, Z]
        along, off = dx * ny - dy * nx, dx * nx + dy * ny
        passed = off < -BEHIND - samples[i, BAND]
        if passed:
            share = eye_off / (eye_off - off)
            along, z = eye_along + share * (along - eye_along), eye[2] + share * (z - eye[2])
        elif (
            abs(off) > samples[i, BAND]
            or samples[i, NORMAL_X] * nx + samples[i, NORMAL_Y] * ny < FACING_COSINE
        ):
            continue
        if not 0 <= along - origin < (COLUMNS - 1) * COLUMN_WIDTH:
            continue
        c = int((along - origin) / COLUMN_WIDTH)
        if passed:
            columns[c, LOWEST_PASS] = min(columns[c, LOWEST_PASS], z)
            columns[c, HIGHEST_PASS] = max(columns[c, HIGHEST_PASS], z)
        else:
            columns[c, START], columns[c, END] = min(columns[c, START], along), max(columns[c, END], along)
            columns[c, BOTTOM], columns[c, TOP] = min(columns[c, BOTTOM], z), max(columns[c, TOP], z)
            columns[c, FACE_AREA] += samples[i, AREA]


def stretches(columns: Array) -> list[list[float]]:
    """The parts of the plane that could be wall: start, end, bottom, top, area, solid length, open length."""
    found = np.zeros((int(COLUMNS * COLUMN_WIDTH / WIDEST_GAP) + 1, 7))
    return found[: _stretches(columns, found)].tolist()


@kernel
def _stretches(columns: Array, found: Array) -> int:
    row, open_length = -1, 0.0
    for c in range(COLUMNS):
        start, bottom, top = columns[c, START], columns[c, BOTTOM], columns[c, TOP]
        if top - bottom < COLUMN_WIDTH:  # nothing, or the line in which another surface crosses the plane
            continue
        # A window has wall over and under it.
        if columns[c, HIGHEST_PASS] > top or columns[c, LOWEST_PASS] < bottom:
            open_length += COLUMN_WIDTH
            continue
        if row < 0 or start - found[row, 1] > WIDEST_GAP:
            row += 1
            found[row, 0], found[row, 2], found[row, 3] = start, bottom, top
        found[row, 1] = columns[c, END]
        found[row, 2], found[row, 3] = min(found[row, 2], bottom), max(found[row, 3], top)
        found[row, 4] += columns[c, FACE_AREA]
        found[row, 5] += COLUMN_WIDTH
    for i in range(row + 1):
        found[i, 6] = open_length
    return row + 1


@kernel
def share_seen_past(columns: Array, half_length: float, bottom: float, ceiling: float) -> float:
    """The share of a known face over whose top, or through which, rays passed below `ceiling`."""
    within = passed = 0
    for c in range(COLUMNS):
        if abs(columns[c, PLACE]) <= half_length:
            within += 1
            highest = columns[c, HIGHEST_PASS]
            passed += highest > max(columns[c, TOP], bottom) and columns[c, LOWEST_PASS] < ceiling
    return passed / max(within, 2 * half_length / COLUMN_WIDTH)
