"""From a segment image and depth to a sample of each segment's surface in the world."""

import math
from typing import NamedTuple

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.frame import Frame
from scenemem.model.jit import kernel, returns_arrays, vector_kernel
from scenemem.perception.segments import Segments

SAMPLES = 600  # about how many points stand for one segment, however large
RIM_SLOPE = 2.5  # steepest depth change, in pixel widths a pixel, at which a rim is still the same surface
OFF_CENTRE = 0.003  # metres of contrast a pixel, at 1 m: more than depth noise could give
DEPTH_BIN = 0.025  # an empty bin of this relative width separates an object from what is behind it
DEPTH_BINS = 400
NEAREST_DEPTH = 0.02  # metres
FOUND, TRIED, CORE, STRIDE = range(4)  # what is noted of each segment's sampling

Lens = tuple[float, float, float, float]
"""fx, fy, cx, cy."""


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
    width = max(image.shape)
    rim = min(max(rim, round(rim * width / 640)), math.ceil(width / 80))
    (fx, _, cx), (_, fy, cy), _ = frame.intrinsics.tolist()
    camera, tallies = np.empty((3, count * 2 * SAMPLES), np.float32), np.zeros((count, 4), np.int64)
    total = _sample_all(frame.depth, image, areas, windows, rim, (fx, fy, cx, cy), max_range, camera, tallies)
    logs = np.log(camera[2, : total if rim else 0] / NEAREST_DEPTH)  # NumPy's runs in SIMD lanes
    return Lifted(*_gather(camera, logs, tallies, areas, fx, frame.pose))


@kernel
def _sample_all(
    depth: Array, segments: Array, areas: Array, windows: Array, rim: int, lens: Lens, max_range: float,
    camera: Array, tallies: Array,
) -> int:  # fmt: skip
    """Fill the columns of `camera`, one segment after another. Returns how many."""
    total = 0
    for index in range(len(areas)):
        if areas[index]:
            stride = max(1, round(math.sqrt(areas[index] / SAMPLES) + 0.25))
            found, tried, core = _sample(
                depth, segments, index, windows, stride, rim, lens, max_range, camera, total
            )
            tallies[index, FOUND], tallies[index, TRIED] = found, tried
            tallies[index, CORE], tallies[index, STRIDE] = core, stride
            total += found
    return total


@returns_arrays
@kernel
def _gather(
    camera: Array, logs: Array, tallies: Array, areas: Array, focal_length: float, pose: Array
) -> tuple[Array, Array, Array, Array, Array, Array]:
    """The fields of `Lifted`. Without `logs` of the depths, every sample is kept."""
    count, first = len(areas), 0
    points, starts = np.empty((camera.shape[1], 3), np.float32), np.zeros(count + 1, np.int64)
    pixels, bounds, distances, cores = np.zeros(count), np.zeros((count, 6)), np.zeros(count), np.zeros(count)
    for index in range(count):
        found, tried = tallies[index, FOUND], max(tallies[index, TRIED], 1)
        last = first + found
        xs, ys, zs = camera[0, first:last], camera[1, first:last], camera[2, first:last]
        if found and len(logs):
            found = _keep_main_depths(xs, ys, zs, logs[first:last], tallies[index, STRIDE] / focal_length)
        first, starts[index + 1] = last, starts[index] + found
        pixels[index], cores[index] = areas[index] * found / tried, tallies[index, CORE] / tried
        if found:
            distances[index] = _to_world(xs, ys, zs[:found], pose, points[starts[index] :], bounds[index])
    return points, starts, pixels, bounds, distances, cores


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
    depth: Array, segments: Array, index: int, windows: Array, stride: int, rim: int, lens: Lens,
    max_range: float, camera: Array, start: int,
) -> tuple[int, int, int]:  # fmt: skip
    """Fill `camera` from `start`. A rim pixel that does not continue the core gives way to the core's."""
    height, width = depth.shape
    fx, fy, cx, cy = lens
    per_fx, per_fy = 1 / fx, 1 / fy
    left, top, right, bottom = windows[index, 0], windows[index, 1], windows[index, 2], windows[index, 3]
    found = tried = core = 0
    for row in range((bottom - top) // stride + 1):
        # Staggered both ways, so that thin legs and straight edges are not stepped over.
        first = left + _stagger(row, stride)
        for column in range((right - left) // stride + 1):
            u, v = first + column * stride, top + row * stride + _stagger(column, stride)
            if u > right or v > bottom or segments[v, u] != index or found == 2 * SAMPLES:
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
                if abs(z - inner) > RIM_SLOPE * steps * inner * per_fx:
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
            i = start + found
            camera[0, i], camera[1, i], camera[2, i] = (u - cx) * z * per_fx, (v - cy) * z * per_fy, z
            found += 1
    return found, tried, core


@kernel
def _keep_main_depths(xs: Array, ys: Array, zs: Array, logs: Array, step: float) -> int:
    """Keep the fullest run of depths, and runs that are near for its size. `step` is radians a sample."""
    count, scale, bins = len(zs), 1.0 / max(DEPTH_BIN, 1.5 * step), np.zeros(DEPTH_BINS, np.int32)
    for i in range(count):
        bins[min(int(logs[i] * scale), len(bins) - 2)] += 1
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
        if near <= zs[i] < far:
            left, right, top, bottom = (
                min(left, xs[i]),
                max(right, xs[i]),
                min(top, ys[i]),
                max(bottom, ys[i]),
            )
    reach = 0.4 * max(right - left, bottom - top, 0.0)
    kept = 0
    for i in range(count):
        xs[kept], ys[kept], zs[kept] = xs[i], ys[i], zs[i]
        kept += (near - reach <= zs[i]) & (zs[i] <= far + reach)
    return kept


@vector_kernel
def _to_world(xs: Array, ys: Array, zs: Array, pose: Array, points: Array, bounds: Array) -> float:
    """Fill `points` and `bounds`. Returns the mean depth."""
    for axis in range(3):
        a, b, c, shift = pose[axis, 0], pose[axis, 1], pose[axis, 2], pose[axis, 3]
        low = high = a * xs[0] + b * ys[0] + c * zs[0] + shift
        for i in range(len(zs)):
            points[i, axis] = value = a * xs[i] + b * ys[i] + c * zs[i] + shift
            low, high = (value if value < low else low), (value if value > high else high)
        bounds[axis], bounds[axis + 3] = low, high
    total = 0.0
    for i in range(len(zs)):
        total += zs[i]
    return total / len(zs)
