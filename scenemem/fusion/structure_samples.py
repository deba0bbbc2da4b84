"""A coarse grid of a frame's points with their normals, and the planes in it. Lengths are in metres."""

import math
from typing import NamedTuple

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.frame import Frame
from scenemem.model.jit import kernel, returns_arrays

GRID_CELLS = 1700  # about 48 x 36: a wall needs no more, and a wide step steadies the normals
FARTHEST = 7.0  # beyond this, depth is too coarse to place a plane; it still shows an opening
LEVEL_COSINE = 0.9  # a normal within 26 degrees of the vertical is level
UPRIGHT_SINE = 0.35  # and within 20 degrees of the horizontal, upright
CREASE = 0.1  # inverse depth is linear across a plane; a bend of this share is an edge
OBLIQUE_COSINE = 0.1  # a more grazing "surface" is a depth jump
SAME_FACING_COSINE = 0.85
PLANE_BAND, PLANE_BAND_GROWTH = 0.025, 0.003  # a plane's half thickness, and its growth with range squared
LEVEL_BAND = 0.06
SEEDS = 16  # planes tried in each round
MOST_PLANES = 6
FEWEST_SAMPLES = 12

# The columns of a sample. FACING is 1 for up, -1 for down, UPRIGHT, or 0 for objects, edges and slopes.
X, Y, Z, NORMAL_X, NORMAL_Y, AREA, BAND, FACING = range(8)
UPRIGHT = 2


class Level(NamedTuple):
    """A horizontal patch. `height` counts from the room's outside inwards: it is -z for a ceiling."""

    height: float
    area: float
    width: float
    west: float
    south: float
    east: float
    north: float


def sample(frame: Frame, segments: Array) -> Array:
    """(n, 8): the cells that have a reading."""
    height, width = frame.depth.shape
    step = max(1, round(math.sqrt(height * width / GRID_CELLS)))
    start = min(step // 2, height - 1, width - 1)
    return _sample(frame.depth, segments, frame.intrinsics, frame.pose, start, step)


@returns_arrays
@kernel
def _sample(image: Array, segments: Array, intrinsics: Array, pose: Array, start: int, step: int) -> Array:
    rows, columns = (len(image) - start - 1) // step + 1, (image.shape[1] - start - 1) // step + 1
    depth, free = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.bool_)
    seen = np.empty((rows, columns, 3))  # from the eye, on the world's axes
    per_fx, per_fy = 1 / intrinsics[0, 0], 1 / intrinsics[1, 1]
    for v in range(rows):
        for u in range(columns):
            row, column = start + v * step, start + u * step
            depth[v, u], free[v, u] = image[row, column], segments[row, column] < 0
            right, down = (column - intrinsics[0, 2]) * per_fx, (row - intrinsics[1, 2]) * per_fy
            for axis in range(3):
                seen[v, u, axis] = depth[v, u] * (
                    pose[axis, 0] * right + pose[axis, 1] * down + pose[axis, 2]
                )
    samples = np.zeros((rows * columns, 8))
    count = 0
    for v in range(rows):
        for u in range(columns):
            here = depth[v, u]
            if here <= 0:
                continue
            i = count
            count += 1
            x, y, z = seen[v, u, 0], seen[v, u, 1], seen[v, u, 2]
            samples[i, X], samples[i, Y], samples[i, Z] = pose[0, 3] + x, pose[1, 3] + y, pose[2, 3] + z
            samples[i, BAND] = PLANE_BAND + PLANE_BAND_GROWTH * min(here * here, FARTHEST**2)
            if not (free[v, u] and here < FARTHEST and 0 < v < rows - 1 and 0 < u < columns - 1):
                continue
            bend_u = here / depth[v, u - 1] + here / depth[v, u + 1] - 2
            bend_v = here / depth[v - 1, u] + here / depth[v + 1, u] - 2
            if not abs(bend_u) + abs(bend_v) < CREASE:
                continue
            ax, bx = seen[v + 1, u, 0] - seen[v - 1, u, 0], seen[v, u + 1, 0] - seen[v, u - 1, 0]
            ay, by = seen[v + 1, u, 1] - seen[v - 1, u, 1], seen[v, u + 1, 1] - seen[v, u - 1, 1]
            az, bz = seen[v + 1, u, 2] - seen[v - 1, u, 2], seen[v, u + 1, 2] - seen[v, u - 1, 2]
            nx, ny, nz = ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx  # towards the eye
            norm = math.sqrt(nx * nx + ny * ny + nz * nz)
            if -(nx * x + ny * y + nz * z) <= OBLIQUE_COSINE * norm * math.sqrt(x * x + y * y + z * z):
                continue
            samples[i, AREA] = norm / 4
            if abs(nz) > LEVEL_COSINE * norm:
                samples[i, FACING] = 1 if nz > 0 else -1
            elif abs(nz) < UPRIGHT_SINE * norm:
                flat = math.sqrt(nx * nx + ny * ny)
                samples[i, NORMAL_X], samples[i, NORMAL_Y], samples[i, FACING] = nx / flat, ny / flat, UPRIGHT
    return samples[:count]


@returns_arrays
@kernel
def _facing(samples: Array, facing: int) -> Array:
    chosen, count = np.empty_like(samples), 0
    for i in range(len(samples)):
        if samples[i, FACING] == facing:
            for column in range(8):
                chosen[count, column] = samples[i, column]
            count += 1
    return chosen[:count]


def outermost_level(samples: Array, facing: int, limit: float) -> Level | None:
    """The lowest patch that faces up (`facing` 1), or the highest that faces down (-1), inside `limit`."""
    level = _facing(samples, facing)
    if len(level) < FEWEST_SAMPLES:
        return None
    found = _first_level(level, np.sort(level[:, Z] * facing), facing, limit)
    return Level(*found) if found[1] else None


@kernel
def _first_level(
    samples: Array, heights: Array, facing: int, limit: float
) -> tuple[float, float, float, float, float, float, float]:
    height = math.inf
    for first in range(len(heights) - FEWEST_SAMPLES + 1):
        if heights[first] > limit and heights[first + FEWEST_SAMPLES - 1] - heights[first] < LEVEL_BAND:
            last = first
            while last + 1 < len(heights) and heights[last + 1] - heights[first] < 2 * LEVEL_BAND:
                last += 1
            height = heights[(first + last) // 2]
            break
    area = sx = sy = sxx = sxy = syy = 0.0
    west = south = math.inf
    east = north = -math.inf
    for i in range(len(samples)):
        if abs(samples[i, Z] * facing - height) < LEVEL_BAND:
            x, y, weight = samples[i, X], samples[i, Y], samples[i, AREA]
            west, south, east, north = min(west, x), min(south, y), max(east, x), max(north, y)
            x, y = x - samples[0, X], y - samples[0, Y]  # small numbers, wherever the world's origin is
            area, sx, sy = area + weight, sx + weight * x, sy + weight * y
            sxx, sxy, syy = sxx + weight * x * x, sxy + weight * x * y, syy + weight * y * y
    xx, xy, yy = sxx - sx * sx / area, sxy - sx * sy / area, syy - sy * sy / area
    narrow = (xx + yy - math.sqrt((xx - yy) ** 2 + 4 * xy * xy)) / (2 * area)
    return height, area, math.sqrt(12 * max(narrow, 0.0)), west, south, east, north


def upright_planes(samples: Array) -> list[list[float]]:
    """The largest vertical planes, each as a point x, y and the normal x, y that looks at the camera."""
    upright = _facing(samples, UPRIGHT)
    planes = np.empty((MOST_PLANES, 4))
    return planes[: _take_planes(upright, planes)].tolist()


@kernel
def _take_planes(samples: Array, planes: Array) -> int:
    """RANSAC with evenly spaced seeds, so that it is deterministic. It uses up `samples`."""
    left = len(samples)
    for found in range(len(planes)):
        if left < FEWEST_SAMPLES:
            return found
        most, plane = 0, (0.0, 0.0, 0.0, 0.0)
        for seed in range(SEEDS):
            i = (2 * seed + 1) * left // (2 * SEEDS)
            tried = samples[i, X], samples[i, Y], samples[i, NORMAL_X], samples[i, NORMAL_Y]
            count = 0
            for j in range(0, left, 1 + left // 150):
                count += _lies_on(samples, j, tried)
            if count > most:
                most, plane = count, tried
        for _ in range(3):
            plane = _refit(samples, left, plane)
        kept = 0
        for i in range(left):
            if not _lies_on(samples, i, plane):
                for column in range(samples.shape[1]):
                    samples[kept, column] = samples[i, column]
                kept += 1
        if left - kept < FEWEST_SAMPLES:
            return found
        left = kept
        for column in range(4):
            planes[found, column] = plane[column]
    return len(planes)


@kernel
def _lies_on(samples: Array, i: int, plane: tuple[float, float, float, float]) -> bool:
    x, y, nx, ny = plane
    close = abs((samples[i, X] - x) * nx + (samples[i, Y] - y) * ny) < samples[i, BAND]
    return close & (samples[i, NORMAL_X] * nx + samples[i, NORMAL_Y] * ny > SAME_FACING_COSINE)


@kernel
def _refit(
    samples: Array, count: int, plane: tuple[float, float, float, float]
) -> tuple[float, float, float, float]:
    """Least squares of the distance to the plane on the position along it."""
    x, y, nx, ny = plane
    n = along = off = along_along = along_off = 0.0
    for i in range(count):
        if _lies_on(samples, i, plane):
            dx, dy = samples[i, X] - x, samples[i, Y] - y
            s, d = dx * ny - dy * nx, dx * nx + dy * ny
            n, along, off = n + 1, along + s, off + d
            along_along, along_off = along_along + s * s, along_off + s * d
    if n == 0:
        return plane
    along, off = along / n, off / n
    slope = (along_off / n - along * off) / (along_along / n - along * along + PLANE_BAND**2)
    norm = math.sqrt(1 + slope * slope)
    x, y = x + along * ny + off * nx, y - along * nx + off * ny
    return x, y, (nx - slope * ny) / norm, (ny + slope * nx) / norm
