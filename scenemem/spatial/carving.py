"""One depth image's effect on space: solid where it ends, free where it sees through.

The kernels work in a window of tiles, in metres from the window's lowest corner. Noise changes nothing
that is known: a reading close to a solid voxel is taken for that voxel, and a solid voxel is cleared only
when every ray through it and its margin goes on beyond.
"""

import math
from collections.abc import Collection, Mapping

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from scenemem.model.arrays import Array
from scenemem.model.frame import Frame
from scenemem.model.jit import kernel, returns_arrays
from scenemem.spatial.tiles import BASE, CELL, LAYER, LAYERS, SHAPE, SIDE, TILE, UNSEEN, Tile, keys_in

RANGE = 5.0  # metres of depth; further off, noise is as large as a cell
RAYS_ACROSS = 64
SLACK = 0.012  # metres of tracking error...
SLACK_GROWTH = 0.003  # ...plus this times the squared depth
STEEPEST = 8.0  # depth step to the next pixel, in pixel widths; beyond it a reading hangs between surfaces
MASK_RIM = 0.008  # share of the image's width by which a mask may fall short of its thing
PROBES = 12  # rays across a solid voxel before it is cleared: a table's leg must not slip between them
LEAST_NEWS = 4  # unknown voxels a tile in view; noise alone keeps uncovering fewer, not worth a write
TIME_STEP = 10.0  # seconds by which a tile's `last_seen` may lag
HITS, UNCOVERED, FLIPPED = range(3)  # what is counted for each tile


def carve(
    tiles: Mapping[int, Tile],
    frame: Frame,
    segments: Array | None = None,
    passing: Collection[int] = (),
    nearest: float = 0.0,
) -> dict[int, Tile]:
    """The tiles that a frame changes.

    Readings in the `passing` segments, and unmasked ones up to `nearest` metres off, leave nothing solid.
    """
    (fx, _, cx), (_, fy, cy), _ = frame.intrinsics.tolist()
    lens, pose = (fx, fy, cx, cy), frame.pose.copy()
    ends, bounds = _ray_ends(frame.depth, lens, pose)
    if not len(ends):
        return {}
    x0, y0, z0, x1, y1, z1 = bounds.tolist()
    west, south, east, north = (math.floor(side / TILE) for side in (x0, y0, x1, y1))
    lowest, highest = (math.floor((z - BASE) / LAYER) for z in (z0, z1))
    keys = keys_in((west, south, east + 1, north + 1), lowest, highest)
    known = [tiles.get(key, UNSEEN) for key in keys]
    window = np.frombuffer(bytearray().join([tile.words for tile in known]), np.int64)
    window = window.reshape(-1, north - south + 1, east - west + 1, *SHAPE)
    counts = np.zeros((*window.shape[:3], 3), np.int64)

    corner = np.array([west * TILE, south * TILE, BASE + lowest // LAYERS * LAYERS * LAYER])
    pose[:3, 3] -= corner
    if segments is None:
        segments = np.full(frame.depth.shape, -1, np.int16)
    _mark_free(window, counts, frame.depth, lens, pose, bounds.reshape(2, 3) - corner)
    _mark_solid(window, counts, ends, corner, frame.depth, fx, segments, np.array([*passing], int), nearest)
    return _changed(keys, known, window.reshape(-1, *SHAPE), counts.reshape(-1, 3), frame.timestamp)


def _changed(
    keys: list[int], known: list[Tile], window: Array, counts: Array, time: float
) -> dict[int, Tile]:
    rows = counts.tolist()
    worthwhile = sum(row[UNCOVERED] for row in rows) >= LEAST_NEWS * len(keys)
    changed = {}
    for index, (tile, (hits, uncovered, flipped)) in enumerate(zip(known, rows, strict=True)):
        last_seen = time if (hits or uncovered) and time >= tile.last_seen + TIME_STEP else tile.last_seen
        if flipped or (uncovered and worthwhile):
            words = window[index]
            if time < tile.last_seen:  # a late frame only fills in what newer ones did not see
                old = np.frombuffer(tile.words, np.int64).reshape(SHAPE)
                words = old | words & ~(old[0] | old[1])
            changed[keys[index]] = Tile(
                words.tobytes(), max(time, last_seen), tile.fresh + uncovered + flipped
            )
        elif last_seen != tile.last_seen and tile is not UNSEEN:
            changed[keys[index]] = Tile(tile.words, last_seen, tile.fresh)
    return changed


@returns_arrays
@kernel
def _ray_ends(depth: Array, lens: tuple[float, float, float, float], pose: Array) -> tuple[Array, Array]:
    """Rows of x, y, z, u, v for the readings on a coarse grid, and the bounds of all that is seen."""
    fx, fy, cx, cy = lens
    height, width = depth.shape
    step = max(1, max(width, height) // RAYS_ACROSS)
    ends, bounds = np.empty(((height // step + 1) * (width // step + 1), 5)), np.empty(6)
    for axis in range(3):
        bounds[axis] = bounds[axis + 3] = pose[axis, 3]
    count = 0
    for row in range((height + step - 1) // step):
        first = row * 3 % step if step % 3 else row % step  # staggered, so that no upright pole is missed
        for column in range((width - first + step - 1) // step):
            u, v = first + column * step, row * step
            z = min(depth[v, u], RANGE)
            if z > 0:
                x, y = (u - cx) / fx * z, (v - cy) / fy * z
                for axis in range(3):
                    value = pose[axis, 0] * x + pose[axis, 1] * y + pose[axis, 2] * z + pose[axis, 3]
                    value = min(max(value, pose[axis, 3] - 2 * RANGE), pose[axis, 3] + 2 * RANGE)
                    ends[count, axis] = value
                    bounds[axis], bounds[axis + 3] = min(bounds[axis], value), max(bounds[axis + 3], value)
                ends[count, 3], ends[count, 4] = u, v
                count += 1
    return ends[:count], bounds


@kernel
def _mark_free(
    window: Array,
    counts: Array,
    depth: Array,
    lens: tuple[float, float, float, float],
    pose: Array,
    box: Array,
) -> None:
    """Project the voxels in view that are not yet free, and free those in front of the readings."""
    fx, fy, cx, cy = lens
    height, width = depth.shape
    # Homogeneous pixel coordinates (a / c, b / c) are linear along each axis of the world.
    to_image = np.empty((3, 3))
    for axis in range(3):
        to_image[axis, 0] = fx * pose[axis, 0] + (cx + 0.5) * pose[axis, 2]
        to_image[axis, 1] = fy * pose[axis, 1] + (cy + 0.5) * pose[axis, 2]
        to_image[axis, 2] = pose[axis, 2]
    da, db, dc = to_image[2, 0] * LAYER, to_image[2, 1] * LAYER, to_image[2, 2] * LAYER
    slopes = (da, width * dc - da, db, height * dc - db)
    runs = (-1 / slopes[0], -1 / slopes[1], -1 / slopes[2], -1 / slopes[3])
    bottom = max(box[0, 2] / LAYER - 0.5, 0.0)
    top = min(box[1, 2] / LAYER - 0.5, window.shape[0] * LAYERS - 1.0)
    for y in range(int(box[0, 1] / CELL), min(int(box[1, 1] / CELL) + 1, window.shape[1] * SIDE)):
        for x in range(int(box[0, 0] / CELL), min(int(box[1, 0] / CELL) + 1, window.shape[2] * SIDE)):
            dx, dy, dz = (x + 0.5) * CELL - pose[0, 3], (y + 0.5) * CELL - pose[1, 3], LAYER / 2 - pose[2, 3]
            a = dx * to_image[0, 0] + dy * to_image[1, 0] + dz * to_image[2, 0]
            b = dx * to_image[0, 1] + dy * to_image[1, 1] + dz * to_image[2, 1]
            c = dx * to_image[0, 2] + dy * to_image[1, 2] + dz * to_image[2, 2]
            low, high, margins = bottom, top, (a, width * c - a, b, height * c - b)
            for side in range(4):
                if slopes[side] > 0:
                    low = max(low, margins[side] * runs[side])
                elif slopes[side] < 0:
                    high = min(high, margins[side] * runs[side])
                elif margins[side] < 0:
                    high = -1.0
            if low > high:
                continue
            row, column, j, i = y // SIDE, x // SIDE, y % SIDE, x % SIDE
            first, last = math.ceil(low), int(high)
            for slab in range(first // LAYERS, last // LAYERS + 1):
                base = slab * LAYERS
                start, end = max(first - base, 0), min(last - base, LAYERS - 1)
                was_solid, freed = window[slab, row, column, 1, j, i], 0
                unsure = ~window[slab, row, column, 0, j, i] & (-1 << start) & ~(-2 << end)
                while unsure:
                    bit, z = unsure & -unsure, base + trailing_zeros(unsure)  # type: ignore[call-arg]
                    unsure ^= bit
                    along = c + z * dc
                    if along < CELL or along > RANGE:
                        continue
                    u = min(max(int((a + z * da) / along), 0), width - 1)
                    v = min(max(int((b + z * db) / along), 0), height - 1)
                    reading = depth[v, u] if depth[v, u] > 0 else depth[v, max(u - 1, 0)]
                    slack = SLACK + SLACK_GROWTH * along * along
                    if reading < along + slack + CELL / 2:
                        continue
                    solid = was_solid & bit
                    if not solid or _seen_through(depth, lens, pose, dx, dy, dz + z * LAYER, 2 * slack):
                        freed |= bit
                        counts[slab, row, column, FLIPPED if solid else UNCOVERED] += 1
                window[slab, row, column, 0, j, i] |= freed
                window[slab, row, column, 1, j, i] &= ~freed


@kernel
def _seen_through(
    depth: Array,
    lens: tuple[float, float, float, float],
    pose: Array,
    dx: float,
    dy: float,
    dz: float,
    slack: float,
) -> bool:
    """Whether the voxel at this offset from the camera is in view, and no ray ends in it or before it."""
    fx, fy, cx, cy = lens
    offset, half = (dx, dy, dz), (CELL / 2 + slack, CELL / 2 + slack, LAYER / 2 + slack)
    x = y = z = wide = tall = 0.0
    for axis in range(3):
        x, y = x + pose[axis, 0] * offset[axis], y + pose[axis, 1] * offset[axis]
        z += pose[axis, 2] * offset[axis]
    for axis in range(3):
        wide += abs(pose[axis, 0] - x / z * pose[axis, 2]) * half[axis]
        tall += abs(pose[axis, 1] - y / z * pose[axis, 2]) * half[axis]
    left, right = int(fx * (x - wide) / z + cx + 0.5), int(fx * (x + wide) / z + cx + 0.5)
    top, bottom = int(fy * (y - tall) / z + cy + 0.5), int(fy * (y + tall) / z + cy + 0.5)
    if left < 0 or top < 0 or right >= depth.shape[1] or bottom >= depth.shape[0]:
        return False
    down, across = max(1, (bottom - top) // PROBES), max(1, (right - left) // PROBES)
    rows, columns, through = (bottom - top) // down + 1, (right - left) // across + 1, False
    # Most that get here are floor, which stops a ray just under the middle: so that is tried first.
    for row in range(rows // 3, rows // 3 + rows):
        v = bottom - (row if row < rows else row - rows) * down
        for column in range(columns // 2, columns // 2 + columns):
            u = left + (column if column < columns else column - columns) * across
            if depth[v, u] > z + half[0] + half[2]:
                through = True
            elif depth[v, u] > 0:
                enter, leave, ray_x, ray_y = 0.0, math.inf, (u - cx) / fx, (v - cy) / fy
                for axis in range(3):
                    run = 1 / (pose[axis, 0] * ray_x + pose[axis, 1] * ray_y + pose[axis, 2])
                    one, other = (offset[axis] - half[axis]) * run, (offset[axis] + half[axis]) * run
                    enter, leave = max(enter, min(one, other)), min(leave, max(one, other))
                if enter <= leave and depth[v, u] <= leave:
                    return False
                through |= enter <= leave
    return through


@kernel
def _mark_solid(
    window: Array,
    counts: Array,
    ends: Array,
    corner: Array,
    depth: Array,
    focal_length: float,
    segments: Array,
    passing: Array,
    nearest: float,
) -> None:
    for index in range(len(ends)):
        px, py, pz = ends[index, 0] - corner[0], ends[index, 1] - corner[1], ends[index, 2] - corner[2]
        u, v = int(ends[index, 3]), int(ends[index, 4])
        x, y, z = int(px / CELL), int(py / CELL), int(pz / LAYER)
        slab, row, column, bit = z // LAYERS, y // SIDE, x // SIDE, 1 << z % LAYERS
        if depth[v, u] >= RANGE or slab >= len(window) or row >= window.shape[1] or column >= window.shape[2]:
            continue
        counts[slab, row, column, HITS] += 1
        if window[slab, row, column, 1, y % SIDE, x % SIDE] & bit:
            continue
        slack = SLACK + SLACK_GROWTH * depth[v, u] ** 2
        if (
            _beside_solid(window, px, py, pz, slack, slack)
            or (depth[v, u] < nearest and segments[v, u] < 0)
            or _is_fleeting(depth, u, v, slack + STEEPEST * depth[v, u] / focal_length, segments, passing)
        ):
            continue
        # At the rim of a known surface a voxel is half free; only one that stands clear is a change.
        free = window[slab, row, column, 0, y % SIDE, x % SIDE] & bit
        stands_clear = free != 0 and not _beside_solid(window, px, py, pz, 2 * slack + CELL, 2 * slack)
        counts[slab, row, column, FLIPPED if stands_clear else UNCOVERED] += 1
        window[slab, row, column, 0, y % SIDE, x % SIDE] &= ~bit
        window[slab, row, column, 1, y % SIDE, x % SIDE] |= bit


@kernel
def _beside_solid(window: Array, px: float, py: float, pz: float, slack: float, rise: float) -> bool:
    slabs, rows, columns = window.shape[:3]
    for z in range(max(int((pz - rise) / LAYER), 0), min(int((pz + rise) / LAYER) + 1, slabs * LAYERS)):
        for y in range(max(int((py - slack) / CELL), 0), min(int((py + slack) / CELL) + 1, rows * SIDE)):
            for x in range(
                max(int((px - slack) / CELL), 0), min(int((px + slack) / CELL) + 1, columns * SIDE)
            ):
                if window[z // LAYERS, y // SIDE, x // SIDE, 1, y % SIDE, x % SIDE] >> z % LAYERS & 1:
                    return True
    return False


@kernel
def _is_fleeting(depth: Array, u: int, v: int, step: float, segments: Array, passing: Array) -> bool:
    """Whether a reading is on something that passes by, or hangs in the air between two surfaces."""
    height, width = depth.shape
    rim = int(MASK_RIM * width) + 1
    for segment in passing:
        for j in range(v - rim, v + rim + 1, rim):
            for i in range(u - rim, u + rim + 1, rim):
                if segments[min(max(j, 0), height - 1), min(max(i, 0), width - 1)] == segment:
                    return True
    here = depth[v, u]
    across = min(abs(depth[v, abs(u - 1) % width] - here), abs(depth[v, (u + 1) % width] - here))
    down = min(abs(depth[abs(v - 1) % height, u] - here), abs(depth[(v + 1) % height, u] - here))
    return max(across, down) > step
