"""From a segment image and depth to a sample of each segment's surface in the world."""

import math
from typing import NamedTuple

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.frame import Frame
from scenemem.model.jit import kernel
from scenemem.perception.segments import Segments

SAMPLES = 600  # about how many points stand for one segment, however large
RIM_SLOPE = 2.5  # steepest depth change, in pixel widths a pixel, at which a rim is still the same surface
OFF_CENTRE = 0.003  # metres of contrast a pixel, at 1 m: more than depth noise could give
DEPTH_BIN = 0.025  # an empty bin of this relative width separates an object from what is behind it
DEPTH_BINS = 400
NEAREST_DEPTH = 0.02  # metres


class Lifted(NamedTuple):
    """Segment i has `points[starts[i]:starts[i + 1]]`, which stand for `pixels[i]` pixels.

    `bounds` are (N, 6), the lowest then the highest corner; `distances` are mean depths in metres; `cores`
    are the shares of the segments that lie further in than the rim.
    """

    points: Array
    starts: Array
    pixels: Array
    bounds: Array
    distances: Array
    cores: Array

    def of(self, index: int) -> Array:
        return self.points[self.starts[index] : self.starts[index + 1]]


def lift(frame: Frame, segments: Segments, *, rim: int, max_range: float) -> Lifted:
    """With a `rim` of 0 pixels, masks are taken at their word."""
    image, _, areas, windows = segments
    count = len(areas)
    lifted = Lifted(
        np.empty((count * 2 * SAMPLES, 3), np.float32),
        np.zeros(count + 1, np.int64),
        np.zeros(count),
        np.zeros((count, 6)),
        np.zeros(count),
        np.zeros(count),
    )
    width = max(image.shape)
    rim = min(max(rim, round(rim * width / 640)), math.ceil(width / 80))
    camera = np.empty((2 * SAMPLES, 3))
    bins = np.empty(DEPTH_BINS, np.int64)
    for index, area in enumerate(areas.tolist()):
        stride = max(1, round(math.sqrt(area / SAMPLES) + 0.25))
        found = tried = core = 0
        if area:
            found, tried, core = _sample(
                frame.depth, image, index, windows, stride, rim, frame.intrinsics, max_range, camera
            )
        if rim and found:
            found = _keep_main_depths(camera, found, stride / frame.intrinsics[0, 0], bins)
        lifted.pixels[index] = area * found / max(tried, 1)
        lifted.cores[index] = core / max(tried, 1)
        _to_world(
            camera, found, frame.pose, index, lifted.points, lifted.starts, lifted.bounds, lifted.distances
        )
    return lifted


@kernel
def _inward(depth: Array, segments: Array, u: int, v: int, du: int, dv: int, rim: int) -> int:
    """Steps along (du, dv) to a pixel that is surely the object's: one that is `rim` pixels inside.

    A mask too thin for that may lie mostly beside its object. There, it is the pixel whose depth
    stands out most from both sides of the mask.
    """
    height, width = segments.shape
    index = segments[v, u]
    room_ahead, room_behind = du * (width - 1 - u) + dv * (height - 1 - v), du * u + dv * v
    ahead = behind = 0
    while ahead < 2 * rim and (
        ahead >= room_ahead or segments[v + (ahead + 1) * dv, u + (ahead + 1) * du] == index
    ):
        ahead += 1
    while behind < 2 * rim and (
        behind >= room_behind or segments[v - (behind + 1) * dv, u - (behind + 1) * du] == index
    ):
        behind += 1
    if ahead + behind >= 2 * rim:
        return min(max(max(rim - behind, 0) - max(rim - ahead, 0), -room_behind), room_ahead)

    out_ahead, out_behind = min(ahead + 2, room_ahead), min(behind + 2, room_behind)
    one, other = (
        depth[v + out_ahead * dv, u + out_ahead * du],
        depth[v - out_behind * dv, u - out_behind * du],
    )
    best, most = 0, -math.inf
    for step in range(-behind, ahead + 1):
        z = depth[v + step * dv, u + step * du]
        contrast = min(abs(z - one), abs(z - other)) - OFF_CENTRE * z * z * abs(step - (ahead - behind) / 2)
        if z > 0 and contrast > most:
            best, most = step, contrast
    return best


@kernel
def _stagger(number: int, stride: int) -> int:
    turns = number * 0.618
    return int((turns - int(turns)) * stride)


@kernel
def _sample(
    depth: Array,
    segments: Array,
    index: int,
    windows: Array,
    stride: int,
    rim: int,
    intrinsics: Array,
    max_range: float,
    camera: Array,
) -> tuple[int, int, int]:
    """Fill `camera` with points; a rim pixel that does not continue the core gives way to the core's."""
    height, width = depth.shape
    fx, fy, cx, cy = intrinsics[0, 0], intrinsics[1, 1], intrinsics[0, 2], intrinsics[1, 2]
    left, top, right, bottom = windows[index, 0], windows[index, 1], windows[index, 2], windows[index, 3]
    found = tried = core = 0
    for row in range((bottom - top) // stride + 1):
        # Staggered both ways, so that thin legs and straight edges are not stepped over.
        first = left + _stagger(row, stride)
        for column in range((right - left) // stride + 1):
            u, v = first + column * stride, top + row * stride + _stagger(column, stride)
            if u > right or v > bottom or segments[v, u] != index or found == len(camera):
                continue
            tried += 1
            z = float(depth[v, u])
            before, after = max(u - rim, 0), min(u + rim, width - 1)
            above, below = max(v - rim, 0), min(v + rim, height - 1)
            if (
                segments[above, before] == index
                and segments[above, after] == index
                and segments[below, before] == index
                and segments[below, after] == index
            ):
                core += 1
            else:
                inner_u = u + _inward(depth, segments, u, v, 1, 0, rim)
                inner_v = v + _inward(depth, segments, inner_u, v, 0, 1, rim)
                inner = float(depth[inner_v, inner_u])
                steps = max(abs(inner_u - u), abs(inner_v - v))
                if abs(z - inner) > RIM_SLOPE * steps * inner / fx:
                    u, v, z = inner_u, inner_v, inner
            if not NEAREST_DEPTH < z < max_range:
                continue
            if rim and 0 < u < width - 1 and 0 < v < height - 1:
                # Opposite neighbours that lie in line with the pixel average its noise away and keep edges.
                total, weight = z, 1.0
                for pair in (depth[v, u - 1] + depth[v, u + 1], depth[v - 1, u] + depth[v + 1, u]):
                    if abs(pair - 2 * z) < 0.008 * z * z:
                        total, weight = total + pair, weight + 2.0
                z = total / weight
            camera[found, 0], camera[found, 1], camera[found, 2] = (u - cx) * z / fx, (v - cy) * z / fy, z
            found += 1
    return found, tried, core


@kernel
def _keep_main_depths(camera: Array, count: int, step: float, bins: Array) -> int:
    """Keep the fullest run of depths, and runs that are near for its size. `step` is radians a sample."""
    scale = 1.0 / max(DEPTH_BIN, 1.5 * step)
    for slot in range(len(bins)):
        bins[slot] = 0
    for i in range(count):
        bins[min(int(math.log(camera[i, 2] / NEAREST_DEPTH) * scale), len(bins) - 2)] += 1
    first = last = most = held = 0
    start = -1
    for slot in range(len(bins)):
        if bins[slot]:
            start = slot if start < 0 else start
            held += bins[slot]
        elif start >= 0:
            if held > most:
                first, last, most = start, slot, held
            start, held = -1, 0
    if most == count:
        return count

    near, far = NEAREST_DEPTH * math.exp(first / scale), NEAREST_DEPTH * math.exp(last / scale)
    left = top = math.inf
    right = bottom = -math.inf
    for i in range(count):
        if near <= camera[i, 2] < far:
            left, right = min(left, camera[i, 0]), max(right, camera[i, 0])
            top, bottom = min(top, camera[i, 1]), max(bottom, camera[i, 1])
    reach = 0.4 * max(right - left, bottom - top, 0.0)
    kept = 0
    for i in range(count):
        if near - reach <= camera[i, 2] <= far + reach:
            camera[kept, 0], camera[kept, 1], camera[kept, 2] = camera[i, 0], camera[i, 1], camera[i, 2]
            kept += 1
    return kept


@kernel
def _to_world(
    camera: Array,
    count: int,
    pose: Array,
    index: int,
    points: Array,
    starts: Array,
    bounds: Array,
    distances: Array,
) -> None:
    start = starts[index]
    starts[index + 1] = start + count
    for axis in range(3):
        low, high = math.inf, -math.inf
        for i in range(count):
            value = (
                pose[axis, 0] * camera[i, 0] + pose[axis, 1] * camera[i, 1] + pose[axis, 2] * camera[i, 2]
            ) + pose[axis, 3]
            points[start + i, axis] = value
            low, high = min(low, value), max(high, value)
        bounds[index, axis], bounds[index, axis + 3] = low, high
    for i in range(count):
        distances[index] += camera[i, 2] / count
