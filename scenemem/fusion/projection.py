"""Hold the known objects against a frame: which of their samples does it show, hide, or see through?"""

import math
from collections.abc import Sequence
from itertools import accumulate, compress, pairwise
from typing import NamedTuple

import numpy as np

from scenemem.fusion.cloud import EMPTY, Cloud
from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.settings import FusionSettings
from scenemem.fusion.sighting import View
from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.jit import kernel, returns_arrays, vector_kernel

# A sample's state: the segment in which it shows, or one of these. They index a table from its end.
BARE, THROUGH, FAR_THROUGH, UNSEEN = -1, -2, -3, -4

SIDEWAYS_SLACK = 0.01  # metres by which tracking error may shift a sample in the image
DEEPEST_INSIDE = 1.0  # metres from a door to the back of what it closes
NEAREST = 0.02  # metres before the camera
PROBES = 40  # points of a segment that are compared with a cloud


class Overlap(NamedTuple):
    """How one object and one segment agree. All are shares."""

    cover: float
    """Of the object's samples that should show, those in the segment."""
    holds: float
    """Of all the object's samples, those that show in the segment."""
    behind: float
    """Of all the object's samples, those hidden just behind the segment, as its own far side would be."""
    explained: float
    """Of the segment, what lies on the object's known surface."""
    boxed: float
    """Of the segment, what lies in the object's box."""
    beyond: float
    """Of all the object's samples, those through which the segment shows, as through an opened door."""


class Look(NamedTuple):
    """One object in one frame. The first five are shares of its samples, by weight."""

    in_image: float
    visible: float
    through: float
    """The camera sees past these."""
    far_through: float
    """It sees past these by more than tracking could be off."""
    unhidden: float
    """The visible, the seen-through, and those that it sees past by too little to tell from a slant."""
    pixels: float
    """About how many pixels the unhidden samples take."""
    distance: float
    track: Track
    states: Array
    overlaps: dict[int, Overlap]

    @property
    def emptied(self) -> float:
        """Of the samples that depth has a verdict on, the share that it sees past."""
        return self.through / max(self.visible + self.through, 1e-9)

    @property
    def is_emptied(self) -> bool:
        """Whether depth says that its place is empty."""
        return self.through >= max(self.visible, 0.3)


def project(scene: SceneMap, view: View, settings: FusionSettings) -> dict[int, Look]:
    """A look, by id, at each object that the camera has before it."""
    frame = view.frame
    x, y, z, length, width, height = _view_box(frame.depth, frame.intrinsics, frame.pose, settings.max_range)
    tracks = scene.tracks_within(Box((x, y, z), (length, width, height)), 0.3)
    rows = [value for track in tracks if (box := track.box) for value in (*box.center, *box.size, box.yaw)]
    boxes = np.array(rows, np.float64).reshape(-1, 7)
    facing = _in_frustum(boxes, frame.pose, frame.intrinsics, *frame.depth.shape)
    tracks = list(compress(tracks, facing.tolist()))
    if not tracks:
        return {}
    return _looks(view, tracks, [_samples(scene, track) for track in tracks], boxes[facing], settings)


def _samples(scene: SceneMap, track: Track) -> Cloud:
    """An object that was added as a box, and never seen, is looked for on the faces of that box."""
    cloud = scene.cloud(track.id)
    if len(cloud.points) or track.box is None:
        return cloud
    lattice = np.mgrid[-1:1:7j, -1:1:7j, -1:1:7j].reshape(3, -1).T
    faces = lattice[np.abs(lattice).max(axis=1) > 0.99] * track.box.size / 2
    points = (faces @ track.box.rotation().T + track.box.center).astype(np.float32)
    return EMPTY._replace(
        points=points, weights=np.ones(len(points), np.int8), spacing=track.box.diagonal / 10
    )


def _looks(
    view: View, tracks: Sequence[Track], clouds: Sequence[Cloud], boxes: Array, settings: FusionSettings
) -> dict[int, Look]:
    frame, lifted = view.frame, view.lifted
    points, weights, _, spacing_of = zip(*clouds, strict=True)
    edges = [0, *accumulate(map(len, points))]
    starts, spacings = np.array(edges), np.array(spacing_of, np.float64)
    columns, in_image = _projected(np.concatenate(points), frame.pose, frame.intrinsics)
    states = np.empty(edges[-1], np.int16)
    totals = np.zeros((len(tracks), 7))
    overlaps = np.zeros((len(tracks), len(lifted.pixels), 6))
    slack = settings.depth_slack, settings.depth_slack_growth
    _classify(
        in_image, np.concatenate(weights), starts, spacings, boxes, frame.intrinsics, frame.depth,
        view.segments, slack, states, totals, overlaps,
    )  # fmt: skip
    pairs = _compare(
        columns, starts, spacings, boxes, lifted.points, lifted.starts, lifted.bounds, lifted.distances,
        slack, overlaps,
    )  # fmt: skip
    looks = [
        Look._make((*row, track, states[first:last], {}))
        for track, row, (first, last) in zip(tracks, totals.tolist(), pairwise(edges), strict=True)
    ]
    for pair, row in zip(pairs.tolist(), overlaps.reshape(-1, 6).take(pairs, axis=0).tolist(), strict=True):
        number, segment = divmod(pair, len(lifted.pixels))
        looks[number].overlaps[segment] = Overlap._make(row)
    return {look.track.id: look for look in looks}


@kernel
def _view_box(
    depth: Array, intrinsics: Array, pose: Array, max_range: float
) -> tuple[float, float, float, float, float, float]:
    """Centre and size of the box about the camera and all that it sees."""
    low, high = np.empty(3), np.empty(3)
    for axis in range(3):
        low[axis] = high[axis] = pose[axis, 3]
    step = max(1, depth.shape[1] // 40)
    for v in range(0, depth.shape[0], step):
        for u in range(0, depth.shape[1], step):
            z = min(depth[v, u], max_range)
            x, y = (
                (u - intrinsics[0, 2]) * z / intrinsics[0, 0],
                (v - intrinsics[1, 2]) * z / intrinsics[1, 1],
            )
            for axis in range(3):
                value = pose[axis, 0] * x + pose[axis, 1] * y + pose[axis, 2] * z + pose[axis, 3]
                low[axis], high[axis] = min(low[axis], value), max(high[axis], value)
    dx, dy, dz = high[0] - low[0], high[1] - low[1], high[2] - low[2]
    return low[0] + dx / 2, low[1] + dy / 2, low[2] + dz / 2, dx, dy, dz


@returns_arrays
@kernel
def _in_frustum(boxes: Array, pose: Array, intrinsics: Array, height: int, width: int) -> Array:
    facing = np.empty(len(boxes), np.bool_)
    across = max(intrinsics[0, 2], width - intrinsics[0, 2]) / intrinsics[0, 0]
    down = max(intrinsics[1, 2], height - intrinsics[1, 2]) / intrinsics[1, 1]
    for i in range(len(boxes)):
        x, y, z = _to_camera(pose, boxes[i, 0], boxes[i, 1], boxes[i, 2])
        radius = math.sqrt(boxes[i, 3] ** 2 + boxes[i, 4] ** 2 + boxes[i, 5] ** 2) / 2 + 0.05
        facing[i] = abs(x) - across * z < radius * math.hypot(1.0, across) and (
            abs(y) - down * z < radius * math.hypot(1.0, down)
        )
    return facing


@kernel
def _to_camera(pose: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    x, y, z = x - pose[0, 3], y - pose[1, 3], z - pose[2, 3]
    return (
        pose[0, 0] * x + pose[1, 0] * y + pose[2, 0] * z,
        pose[0, 1] * x + pose[1, 1] * y + pose[2, 1] * z,
        pose[0, 2] * x + pose[1, 2] * y + pose[2, 2] * z,
    )


@returns_arrays
@vector_kernel
def _projected(points: Array, pose: Array, intrinsics: Array) -> tuple[Array, Array]:
    """Both (3, n): the points' coordinates, and their columns, rows and depths in the image."""
    fx, fy, cx, cy = intrinsics[0, 0], intrinsics[1, 1], intrinsics[0, 2] + 0.5, intrinsics[1, 2] + 0.5
    world, image = np.empty((3, len(points)), np.float32), np.empty((3, len(points)), np.float32)
    flat = points.ravel()
    for i in range(len(points)):
        world[0, i], world[1, i], world[2, i] = flat[3 * i], flat[3 * i + 1], flat[3 * i + 2]
    for i in range(len(points)):
        x, y, z = _to_camera(pose, world[0, i], world[1, i], world[2, i])
        per_metre = 1 / (z if z > NEAREST else NEAREST)
        image[0, i], image[1, i], image[2, i] = fx * x * per_metre + cx, fy * y * per_metre + cy, z
    return world, image


@kernel
def _classify(
    image: Array, weights: Array, starts: Array, spacings: Array, boxes: Array, intrinsics: Array,
    depth: Array, segments: Array, slack: tuple[float, float], states: Array, totals: Array, overlaps: Array,
) -> None:  # fmt: skip
    """Fill `states`, the numbers of each `Look`, and those of each `Overlap` that count samples."""
    height, width = depth.shape
    fx, fy = intrinsics[0, 0], intrinsics[1, 1]
    for number in range(len(boxes)):
        thickness = max(boxes[number, 3], boxes[number, 4], boxes[number, 5])
        # Surfaces are seen aslant, and noise makes them more than one voxel thick.
        footprint = 0.5 * fx * fy * spacings[number] ** 2
        total = in_image = visible = through = far_through = unhidden = pixels = distance = 0.0
        for i in range(starts[number], starts[number + 1]):
            weight = float(weights[i])
            total += weight
            states[i] = UNSEEN
            column, row, z = image[0, i], image[1, i], float(image[2, i])
            if not (z >= NEAREST and 0 <= column < width and 0 <= row < height):
                continue
            in_image += weight
            distance += weight * z
            u, v = int(column), int(row)
            tolerance = slack[0] + slack[1] * z * z
            reading = float(depth[v, u])
            if z - reading > tolerance:
                if reading > 0 and z - reading < thickness and segments[v, u] >= 0:
                    overlaps[number, segments[v, u], 2] += weight
                continue
            unhidden += weight
            pixels += max(footprint / (z * z), 1.0)
            if reading - z > tolerance:
                # At an edge or on a slanted surface, the sample may be the pixel next door.
                step, nearest = 1 + int(SIDEWAYS_SLACK * fx / z), reading
                for side in range(4):
                    next_u = min(max(u + step * ((side == 0) - (side == 1)), 0), width - 1)
                    next_v = min(max(v + step * ((side == 2) - (side == 3)), 0), height - 1)
                    other = float(depth[next_v, next_u])
                    if other > 0:
                        nearest = min(nearest, other)
                if nearest - z > tolerance:
                    far = nearest - z > 2 * tolerance
                    states[i] = FAR_THROUGH if far else THROUGH
                    through += weight
                    far_through += weight * far
                    if segments[v, u] >= 0 and nearest - z < DEEPEST_INSIDE:
                        overlaps[number, segments[v, u], 5] += weight
                continue
            states[i] = segments[v, u]
            visible += weight
            if states[i] >= 0:
                overlaps[number, states[i], 1] += weight
        for segment in range(overlaps.shape[1]):
            overlaps[number, segment, 0] = overlaps[number, segment, 1] / max(visible + through, 1.0)
            overlaps[number, segment, 1] /= total
            overlaps[number, segment, 2] /= total
            overlaps[number, segment, 5] /= total
        totals[number, 0], totals[number, 1] = in_image / total, visible / total
        totals[number, 2], totals[number, 3] = through / total, far_through / total
        totals[number, 4], totals[number, 6] = unhidden / total, distance / max(in_image, 1.0)
        length, breadth, tallness = boxes[number, 3], boxes[number, 4], boxes[number, 5]
        outline = length * breadth + breadth * tallness + tallness * length
        totals[number, 5] = min(pixels, outline * fx * fy / max(totals[number, 6], NEAREST) ** 2)


@vector_kernel
def _any_within(
    xs: Array, ys: Array, zs: Array, x: np.float32, y: np.float32, z: np.float32, limit: np.float32
) -> bool:
    found = np.int32(0)
    for i in range(len(xs)):
        dx, dy, dz = xs[i] - x, ys[i] - y, zs[i] - z
        found = np.int32(found | np.int32(dx * dx + dy * dy + dz * dz < limit))
    return bool(found != 0)


@returns_arrays
@kernel
def _compare(
    columns: Array,
    starts: Array,
    spacings: Array,
    boxes: Array,
    lifted: Array,
    lifted_starts: Array,
    bounds: Array,
    distances: Array,
    slack: tuple[float, float],
    overlaps: Array,
) -> Array:
    """Fill `explained` and `boxed` of each `Overlap`, and list those that are not all 0, by flat index."""
    for number in range(len(boxes)):
        first, last = starts[number], starts[number + 1]
        xs, ys, zs = columns[0, first:last], columns[1, first:last], columns[2, first:last]
        cos, sin = math.cos(boxes[number, 6]), math.sin(boxes[number, 6])
        radius = math.hypot(boxes[number, 3], boxes[number, 4]) / 2 + 0.2
        for segment in range(len(bounds)):
            count = lifted_starts[segment + 1] - lifted_starts[segment]
            if count == 0 or not (
                bounds[segment, 0] - radius < boxes[number, 0] < bounds[segment, 3] + radius
                and bounds[segment, 1] - radius < boxes[number, 1] < bounds[segment, 4] + radius
            ):
                continue
            margin = 0.6 * (slack[0] + slack[1] * distances[segment] ** 2)
            reach = math.hypot(margin, 0.9 * spacings[number])
            probes = min(count, PROBES)
            for probe in range(probes):
                i = lifted_starts[segment] + (2 * probe + 1) * count // (2 * probes)
                dx, dy = lifted[i, 0] - boxes[number, 0], lifted[i, 1] - boxes[number, 1]
                outside = max(
                    abs(cos * dx + sin * dy) - boxes[number, 3] / 2,
                    abs(cos * dy - sin * dx) - boxes[number, 4] / 2,
                    abs(lifted[i, 2] - boxes[number, 2]) - boxes[number, 5] / 2,
                )
                if outside < margin:
                    overlaps[number, segment, 4] += 1 / probes
                if outside < reach and _any_within(
                    xs, ys, zs, lifted[i, 0], lifted[i, 1], lifted[i, 2], np.float32(reach * reach)
                ):
                    overlaps[number, segment, 3] += 1 / probes
    rows, filled, count = overlaps.reshape(-1, 6), np.empty(overlaps.size // 6, np.int64), 0
    for pair in range(len(rows)):
        total = 0.0
        for field in range(6):
            total += rows[pair, field]
        filled[count] = pair
        count += total > 0
    return filled[:count]
