"""An object's surface: a bounded set of samples, one a voxel, each weighted by how often it was confirmed."""

import math
import struct
from typing import NamedTuple

import msgspec
import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.errors import StoreError
from scenemem.model.jit import kernel, vector_kernel

MOST_SAMPLES = 900
FINEST_SPACING = 0.008  # metres
SAMPLES_ACROSS = 24  # along the diagonal of the most that is seen at once
COARSEST_START = 0.05  # metres; only the cap on samples makes a cloud coarser than this
COARSENING = 1.25
DOUBTFUL_WEIGHT = 1  # such samples help alignment, but shape the box only where there is little else
NEW_WEIGHT = 2
FULL_WEIGHT = 6
LEAST_TRUSTED = 12  # samples
STRAY_SHARE = 0.01  # of the weight may lie beyond each face of the box
SPAN_BINS = 128  # in which the strays are counted


class CloudEdit(msgspec.Struct, frozen=True, array_like=True):
    """Append `added` (float32 xyz), give every sample its new weight (int8), and drop those at 0.

    `times` is one time for all that are added, or float64s. With as many weights as added points, the
    edit stands alone and replaces whatever was there.
    """

    weights: bytes
    added: bytes
    times: float | bytes
    spacing: float


class Cloud(NamedTuple):
    """`times` says which frame gave each sample, so that it can follow a corrected pose."""

    points: Array
    weights: Array
    times: Array
    spacing: float

    def edited(self, edit: CloudEdit) -> "Cloud":
        weights, added = np.frombuffer(edit.weights, np.int8), np.frombuffer(edit.added, np.float32)
        known = EMPTY if len(added) == 3 * len(weights) else self
        stamps = np.frombuffer(edit.times if isinstance(edit.times, bytes) else _DOUBLE.pack(edit.times))
        if len(weights) != len(known.points) + len(added) / 3 or len(stamps) not in (1, len(added) / 3):
            raise StoreError("the scene's stored geometry is damaged: an edit does not fit its cloud")
        count = len(weights) - edit.weights.count(0)
        new = Cloud(np.empty((count, 3), np.float32), np.empty(count, np.int8), np.empty(count), edit.spacing)
        _keep_weighted(known.points, known.times, added, stamps, weights, new.points, new.weights, new.times)
        return new

    def whole(self) -> CloudEdit:
        return CloudEdit(self.weights.tobytes(), self.points.tobytes(), self.times.tobytes(), self.spacing)

    def absorbing(
        self, points: Array, times: Array | float, weights: Array | int, across: float
    ) -> CloudEdit:
        """The edit that adds those of `points` whose voxels are empty. `across` is their diagonal."""
        known = len(self.points)
        spacing = max(self.spacing, min(across / SAMPLES_ACROSS, COARSEST_START), FINEST_SPACING)
        if spacing < COARSENING * self.spacing:
            spacing = self.spacing  # each change of grid costs samples
        merged = np.empty(known + len(points), np.int8)
        merged[:known], merged[known:] = self.weights, weights
        fresh = np.empty(len(points), np.int64)
        spacing, count = _thin(self.points, points, merged, spacing, fresh)
        return CloudEdit(
            merged[: known + count].tobytes(),
            points.take(fresh[:count], axis=0).tobytes(),
            times if isinstance(times, float) else times.take(fresh[:count]).tobytes(),
            spacing,
        )

    def transformed(self, transform: Array) -> "Cloud":
        return self._replace(points=(self.points @ transform[:3, :3].T + transform[:3, 3]).astype(np.float32))

    def fitted_box(self) -> Box:
        """The upright box of least perimeter, less the strays. Least area would tie on two faces of a box."""
        x, y, z, length, width, height, yaw = _fit(self.points, self.weights)
        return Box((x, y, z), (length, width, height), yaw)

    def bounding_box(self) -> Box:
        low, high = self.points.min(axis=0).astype(float), self.points.max(axis=0).astype(float)
        return Box(tuple(((low + high) / 2).tolist()), tuple((high - low).tolist()))


EMPTY = Cloud(np.empty((0, 3), np.float32), np.empty(0, np.int8), np.empty(0), 0.0)


_DOUBLE = struct.Struct("d")


@kernel
def _keep_weighted(
    known: Array, known_times: Array, added: Array, added_times: Array, weights: Array,
    kept: Array, kept_weights: Array, kept_times: Array,
) -> None:  # fmt: skip
    """`added` is flat, and `added_times` may be one time for all."""
    count = 0
    for i in range(len(weights)):
        if weights[i]:
            new = i - len(known)
            for axis in range(3):
                kept[count, axis] = known[i, axis] if new < 0 else added[3 * new + axis]
            kept_times[count] = known_times[i] if new < 0 else added_times[min(new, len(added_times) - 1)]
            kept_weights[count] = weights[i]
            count += 1


@kernel
def _thin(known: Array, points: Array, weights: Array, spacing: float, fresh: Array) -> tuple[float, int]:
    """Zero the weight of each sample whose voxel an earlier one holds, on a grid that leaves few enough.

    Returns its spacing and how many of `points` stay. `fresh` lists those, and their weights move up.
    """
    size = 2
    while size < 3 * len(weights):
        size *= 2
    table = np.empty(size, np.int64)
    while True:
        for slot in range(len(table)):
            table[slot] = -1
        mask, scale, kept = len(table) - 1, 1.0 / spacing, 0
        for i in range(len(weights)):
            if weights[i] == 0:
                continue
            key = 0
            for axis in range(3):
                value = known[i, axis] if i < len(known) else points[i - len(known), axis]
                key = (key << 20) | (math.floor(value * scale + 0.37) & 0xFFFFF)
            slot = ((key * 0x2545F4914F6CDD1D) >> 40) & mask
            while table[slot] != -1 and table[slot] != key:
                slot = (slot + 1) & mask
            if table[slot] == key:
                weights[i] = 0
            else:
                table[slot] = key
                kept += 1
        if kept <= MOST_SAMPLES:
            break
        spacing *= COARSENING
    count = 0
    for i in range(len(points)):
        fresh[count], weights[len(known) + count] = i, weights[len(known) + i]
        count += weights[len(known) + i] != 0
    return spacing, count


@vector_kernel
def _extremes(xs: Array, ys: Array, cos: np.float32, sin: np.float32) -> tuple[float, float]:
    low = high = cos * xs[0] + sin * ys[0]
    for i in range(len(xs)):
        value = cos * xs[i] + sin * ys[i]
        low, high = (value if value < low else low), (value if value > high else high)
    return low, high


@kernel
def _perimeter(xs: Array, ys: Array, yaw: float) -> float:
    cos, sin = np.float32(math.cos(yaw)), np.float32(math.sin(yaw))
    (left, right), (back, front) = _extremes(xs, ys, cos, sin), _extremes(xs, ys, -sin, cos)
    return right - left + front - back


@kernel
def _span(xs: Array, ys: Array, weights: Array, yaw: float) -> tuple[float, float]:
    """Middle and length along a direction, between the weighted quantiles."""
    cos, sin = np.float32(math.cos(yaw)), np.float32(math.sin(yaw))
    low, high = _extremes(xs, ys, cos, sin)
    scale = np.float32((SPAN_BINS - 1) / max(high - low, 1e-6))
    values, slots, held = np.empty(len(xs), np.float32), np.empty(len(xs), np.uint8), np.zeros(256, np.int32)
    total = 0
    for i in range(len(xs)):
        values[i] = cos * xs[i] + sin * ys[i]
        slots[i] = np.int32(max((values[i] - low) * scale, np.float32(0)))
        total += weights[i]
    for i in range(len(xs)):
        held[slots[i]] += weights[i]
    first, passed = 0, held[0]
    while passed <= STRAY_SHARE * total:
        first += 1
        passed += held[first]
    last, passed = 255, held[255]
    while passed <= STRAY_SHARE * total:
        last -= 1
        passed += held[last]
    start, end = high, low
    for i in range(len(xs)):
        if slots[i] == first:
            start = min(start, values[i])
        if slots[i] == last:
            end = max(end, values[i])
    return (float(start) + end) / 2, float(end) - start


@kernel
def _columns(points: Array, weights: Array, least: int) -> tuple[Array, Array, Array, Array]:
    """x, y, z and weight of the samples that weigh enough. They count from the first, to keep precision."""
    columns, kept, count = np.empty((3, len(points)), np.float32), np.empty_like(weights), 0
    for i in range(len(points)):
        for axis in range(3):
            columns[axis, count] = points[i, axis] - points[0, axis]
        kept[count] = weights[i]
        count += weights[i] >= least
    return columns[0, :count], columns[1, :count], columns[2, :count], kept[:count]


@kernel
def _fit(points: Array, weights: Array) -> tuple[float, float, float, float, float, float, float]:
    trusted = total = 0
    for i in range(len(weights)):
        trusted += weights[i] > DOUBTFUL_WEIGHT
    lightest = DOUBTFUL_WEIGHT + 1 if trusted >= LEAST_TRUSTED else 1
    for i in range(len(weights)):
        total += weights[i] * (weights[i] >= lightest)
    xs, ys, _, _ = _columns(points, weights, max(min(total // len(weights), NEW_WEIGHT + 1), lightest))
    yaw, step = 0.0, math.pi / 16
    shortest = _perimeter(xs, ys, yaw)
    for reach in (4, 2, 2):
        centre = yaw
        for turn in range(-reach, reach + 1):
            length = _perimeter(xs, ys, centre + turn * step) if turn else shortest
            if length < shortest * 0.999:
                yaw, shortest = centre + turn * step, length
        step /= 4
    xs, ys, zs, kept = _columns(points, weights, lightest)
    along, length = _span(xs, ys, kept, yaw)
    across, width = _span(xs, ys, kept, yaw + math.pi / 2)
    up, height = _span(zs, zs, kept, 0.0)
    cos, sin = math.cos(yaw), math.sin(yaw)
    x, y = points[0, 0] + cos * along - sin * across, points[0, 1] + sin * along + cos * across
    return x, y, points[0, 2] + up, length, width, height, yaw
