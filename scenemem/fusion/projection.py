"""Hold the known objects against a frame: which of their samples does it show, hide, or see through?"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numba
import numpy as np

from scenemem.fusion.cloud import EMPTY, Cloud
from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.settings import FusionSettings
from scenemem.fusion.sighting import View
from scenemem.model.arrays import Array, invert_rigid
from scenemem.model.box import Box
from scenemem.model.jit import kernel

# A sample's state: the segment in which it shows, or one of these. They index a table from its end.
BARE, THROUGH, FAR_THROUGH, UNSEEN = -1, -2, -3, -4

SIDEWAYS_SLACK = 0.01  # metres by which tracking error may shift a sample in the image
DEEPEST_INSIDE = 1.0  # metres from a door to the back of what it closes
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
    """One object in one frame. The first four are shares of its samples, by weight."""

    in_image: float
    visible: float
    through: float
    """The camera sees past these."""
    far_through: float
    """It sees past these by more than tracking could be off."""
    pixels: float
    """About how many pixels the visible and seen-through samples take."""
    distance: float
    track: Track
    states: Array
    overlaps: dict[int, Overlap]


def project(scene: SceneMap, view: View, settings: FusionSettings) -> dict[int, Look]:
    """A look, by id, at each object that the camera has before it."""
    frame = view.frame
    to_camera = invert_rigid(frame.pose)
    low, high = np.empty(3), np.empty(3)
    _view_bounds(frame.depth, frame.intrinsics, frame.pose, settings.max_range, low, high)
    tracks = scene.tracks_within(Box(tuple(((low + high) / 2).tolist()), tuple((high - low).tolist())), 0.3)
    boxes = np.array([(*box.center, *box.size, box.yaw) for track in tracks if (box := track.box)]).reshape(
        -1, 7
    )
    facing = np.zeros(len(tracks), np.bool_)
    _in_frustum(boxes, to_camera, frame.intrinsics, frame.depth.shape[0], frame.depth.shape[1], facing)
    tracks = [track for track, kept in zip(tracks, facing.tolist(), strict=True) if kept]
    if not tracks:
        return {}
    clouds = [_samples(scene, track) for track in tracks]
    return _looks(view, to_camera, tracks, clouds, boxes[facing], settings)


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
    view: View,
    to_camera: Array,
    tracks: Sequence[Track],
    clouds: Sequence[Cloud],
    boxes: Array,
    settings: FusionSettings,
) -> dict[int, Look]:
    frame, lifted = view.frame, view.lifted
    points = np.concatenate([cloud.points for cloud in clouds])
    weights = np.concatenate([cloud.weights for cloud in clouds])
    starts = np.cumsum([0, *(len(cloud.points) for cloud in clouds)])
    spacings = np.array([cloud.spacing for cloud in clouds], np.float64)
    states = np.empty(len(points), np.int16)
    totals = np.zeros((len(tracks), 6))
    overlaps = np.zeros((len(tracks), len(lifted.pixels), 6))
    slack = settings.depth_slack, settings.depth_slack_growth
    _classify(
        points, weights, starts, spacings, boxes, to_camera, frame.intrinsics, frame.depth, view.segments,
        slack, states, totals, overlaps,
    )  # fmt: skip
    _compare(
        np.ascontiguousarray(points.T), starts, spacings, boxes, lifted.points, lifted.starts, lifted.bounds,
        lifted.distances, slack, overlaps,
    )  # fmt: skip
    edges = starts.tolist()
    looks = [
        Look._make((*row, track, states[edges[number] : edges[number + 1]], {}))
        for number, (track, row) in enumerate(zip(tracks, totals.tolist(), strict=True))
    ]
    numbers, segments = np.nonzero(overlaps.any(axis=2))
    for number, segment, row in zip(
        numbers.tolist(), segments.tolist(), overlaps[numbers, segments].tolist(), strict=True
    ):
        looks[number].overlaps[segment] = Overlap(*row)
    return {look.track.id: look for look in looks}


@kernel
def _view_bounds(
    depth: Array, intrinsics: Array, pose: Array, max_range: float, low: Array, high: Array
) -> None:
    """Bounds of the camera and of all that it sees."""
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


@kernel
def _in_frustum(
    boxes: Array, to_camera: Array, intrinsics: Array, height: int, width: int, facing: Array
) -> None:
    across = max(intrinsics[0, 2], width - intrinsics[0, 2]) / intrinsics[0, 0]
    down = max(intrinsics[1, 2], height - intrinsics[1, 2]) / intrinsics[1, 1]
    for i in range(len(boxes)):
        x, y, z = _transformed(to_camera, boxes[i, 0], boxes[i, 1], boxes[i, 2])
        radius = math.sqrt(boxes[i, 3] ** 2 + boxes[i, 4] ** 2 + boxes[i, 5] ** 2) / 2 + 0.05
        facing[i] = abs(x) - across * z < radius * math.hypot(1.0, across) and (
            abs(y) - down * z < radius * math.hypot(1.0, down)
        )


@kernel
def _transformed(matrix: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
    )


@kernel
def _classify(
    points: Array,
    weights: Array,
    starts: Array,
    spacings: Array,
    boxes: Array,
    to_camera: Array,
    intrinsics: Array,
    depth: Array,
    segments: Array,
    slack: tuple[float, float],
    states: Array,
    totals: Array,
    overlaps: Array,
) -> None:
    """Fill `states`, the numbers of each `Look`, and those of each `Overlap` that count samples."""
    height, width = depth.shape
    fx, fy, cx, cy = intrinsics[0, 0], intrinsics[1, 1], intrinsics[0, 2] + 0.5, intrinsics[1, 2] + 0.5
    for number in range(len(boxes)):
        thickness = max(boxes[number, 3], boxes[number, 4], boxes[number, 5])
        # Surfaces are seen aslant, and noise makes them more than one voxel thick.
        footprint = 0.5 * fx * fy * spacings[number] ** 2
        total = in_image = visible = through = far_through = pixels = distance = 0.0
        for i in range(starts[number], starts[number + 1]):
            weight = float(weights[i])
            total += weight
            states[i] = UNSEEN
            x, y, z = _transformed(to_camera, float(points[i, 0]), float(points[i, 1]), float(points[i, 2]))
            if z < 0.02:
                continue
            per_metre = 1.0 / z
            column, row = fx * x * per_metre + cx, fy * y * per_metre + cy
            if not (0 <= column < width and 0 <= row < height):
                continue
            in_image += weight
            distance += weight * z
            u, v = int(column), int(row)
            tolerance = slack[0] + slack[1] * z * z
            reading = float(depth[v, u])
            if abs(reading - z) > tolerance:
                # At an edge or on a slanted surface, the sample may be the pixel next door.
                step = 1 + int(SIDEWAYS_SLACK * fx * per_metre)
                nearest = reading if reading > 0 else math.inf
                for side in range(4):
                    next_u = min(max(u + step * ((side == 0) - (side == 1)), 0), width - 1)
                    next_v = min(max(v + step * ((side == 2) - (side == 3)), 0), height - 1)
                    other = float(depth[next_v, next_u])
                    if other > 0:
                        nearest = min(nearest, other)
                if reading > 0 and nearest - z > tolerance:
                    far = nearest - z > 2 * tolerance
                    states[i] = FAR_THROUGH if far else THROUGH
                    through += weight
                    far_through += weight * far
                    if segments[v, u] >= 0 and nearest - z < DEEPEST_INSIDE:
                        overlaps[number, segments[v, u], 5] += weight
                    pixels += max(footprint * per_metre * per_metre, 1.0)
                elif reading > 0 and 0 < z - reading < thickness and segments[v, u] >= 0:
                    overlaps[number, segments[v, u], 2] += weight
                continue
            states[i] = segments[v, u]
            visible += weight
            pixels += max(footprint * per_metre * per_metre, 1.0)
            if states[i] >= 0:
                overlaps[number, states[i], 1] += weight
        for segment in range(overlaps.shape[1]):
            overlaps[number, segment, 0] = overlaps[number, segment, 1] / max(visible + through, 1.0)
            overlaps[number, segment, 1] /= total
            overlaps[number, segment, 2] /= total
            overlaps[number, segment, 5] /= total
        totals[number, 0], totals[number, 1] = in_image / total, visible / total
        totals[number, 2], totals[number, 3] = through / total, far_through / total
        totals[number, 5] = distance / max(in_image, 1.0)
        length, breadth, tallness = boxes[number, 3], boxes[number, 4], boxes[number, 5]
        outline = length * breadth + breadth * tallness + tallness * length
        totals[number, 4] = min(pixels, outline * fx * fy / max(totals[number, 5], 0.02) ** 2)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _any_within(
    xs: Array, ys: Array, zs: Array, x: np.float32, y: np.float32, z: np.float32, limit: np.float32
) -> bool:
    found = 0
    for i in range(len(xs)):
        dx, dy, dz = xs[i] - x, ys[i] - y, zs[i] - z
        found |= dx * dx + dy * dy + dz * dz < limit
    return found != 0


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
) -> None:
    """Fill `explained` and `boxed` of each `Overlap`. `columns` is (3, n)."""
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
