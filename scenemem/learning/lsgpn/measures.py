"""Measures of bodies and of pairs. None depends on where the world's origin is or how it is turned."""

import math
from collections.abc import Sequence

import numpy as np

from scenemem.learning.lsgpn.camera import Camera
from scenemem.model.arrays import Array
from scenemem.model.jit import kernel
from scenemem.model.protocols import Body

NODE_MEASURES, PAIR_MEASURES = 20, 24
SIDE_REACH, VERTICAL_REACH = 0.8, 1.3  # metres: a little more than any relation spans
FINE = 0.02  # metres: lengths are linear below this, and logarithmic above
RING = 0.03  # metres around a footprint in which the surface under it shows
LEVEL = 0.035  # metres


def box_table(bodies: Sequence[Body]) -> Array:
    """(N, 9): centre, half sides, the yaw's cosine and sine, and the samples' spacing."""
    rows = [
        (
            *b.box.center,
            *(side / 2 for side in b.box.size),
            math.cos(b.box.yaw),
            math.sin(b.box.yaw),
            b.spacing,
        )
        for b in bodies
    ]
    return np.array(rows, np.float64).reshape(-1, 9)


def scaled(lengths: Array) -> Array:
    return np.arcsinh(lengths / FINE) / 2


def measure(
    bodies: Sequence[Body], scores: Sequence[float], kinds: Array, camera: Camera
) -> tuple[Array, Array, Array]:
    """Node measures, (N, N) directed pair measures, and the (N, N) gaps, infinite beyond reach.

    `kinds` has the same number for bodies of one category.
    """
    boxes, count = box_table(bodies), len(bodies)
    points = np.concatenate([np.empty((0, 3)), *(body.points for body in bodies)])
    starts = np.cumsum([0, *(len(body.points) for body in bodies)])
    lengths, shares = np.zeros((count, count, 15)), np.zeros((count, count, 7))
    _pairs(boxes, points, starts, lengths, shares)
    side = np.maximum(lengths[..., 0], lengths[..., 0].T)
    rise = np.maximum(lengths[..., 1], lengths[..., 1].T)
    gaps = np.hypot(np.maximum(side, 0), np.maximum(rise, 0))
    gaps[(side > SIDE_REACH) | (rise > VERTICAL_REACH) | np.eye(count, dtype=bool)] = np.inf
    behind = [_behind_nearest(values, np.isfinite(gaps), kinds) for values in (side, lengths[..., 8])]
    pairs = np.concatenate([scaled(lengths), shares, scaled(np.stack(behind, axis=-1))], axis=-1)
    return _nodes(bodies, boxes, points, starts, scores, camera), pairs, gaps


def _behind_nearest(distances: Array, reached: Array, kinds: Array) -> Array:
    """How much further b is from a than the nearest of b's kind: a knob belongs to the nearest burner."""
    nearest = np.full((len(kinds), len(kinds)), np.inf)
    np.minimum.at(nearest, kinds, np.where(reached, distances, np.inf).T)
    return np.where(reached, distances - nearest[kinds].T, 0.0)


def _nodes(
    bodies: Sequence[Body],
    boxes: Array,
    points: Array,
    starts: Array,
    scores: Sequence[float],
    camera: Camera,
) -> Array:
    pose = np.reshape(camera.pose, (3, 4))
    bottom, top = boxes[:, 2] - boxes[:, 5], boxes[:, 2] + boxes[:, 5]
    floors = [body.box.top for body in bodies if body.category == "floor" and body.box.top < pose[2, 3]]
    floor, has_floor = max(floors, default=0.0), float(bool(floors))
    distance = np.linalg.norm(boxes[:, :3] - pose[:, 3], axis=1)
    seen = (points - pose[:, 3]) @ pose[:, :3]
    image = seen[:, :2] / np.maximum(seen[:, 2:], FINE)
    left, right, up, down = camera.frustum
    margins = np.column_stack([image[:, 0] - left, right - image[:, 0], image[:, 1] - up, down - image[:, 1]])
    sampled = starts[:-1] < starts[1:]
    cut = np.ones((len(bodies), 4))  # how near it comes to each edge of the image, where it may go on
    cut[sampled] = np.minimum.reduceat(margins, starts[:-1][sampled]).clip(0, 1)
    sides = 2 * np.column_stack([boxes[:, 3:5].max(axis=1), boxes[:, 3:5].min(axis=1), boxes[:, 5]])
    heights = has_floor * np.column_stack([bottom - floor, top - floor])
    return np.column_stack(
        [
            2 * scaled(sides) - 3,
            np.minimum(sides, 3.0),
            scaled(heights),
            heights.clip(-3, 3),
            np.clip([bottom - pose[2, 3], top - pose[2, 3]], -3, 3).T,
            np.full(len(bodies), has_floor),
            np.log(distance + FINE),
            scaled(10 * distance / camera.focal_length),
            np.log1p(np.diff(starts)) / 2 - 2,
            5 * (np.array(scores) - 0.7),
            scaled(np.column_stack([cut[:, :2].min(axis=1), cut[:, 2:]])),
        ]
    )


@kernel
def _pairs(boxes: Array, points: Array, starts: Array, lengths: Array, shares: Array) -> None:
    """Body b as seen on the axes of body a."""
    for a in range(len(boxes)):
        x, y, z, half_x, half_y, half_z, cos, sin, _ = boxes[a]
        for b in range(len(boxes)):
            other, length, share = boxes[b], lengths[a, b], shares[a, b]
            dx, dy, dz = other[0] - x, other[1] - y, other[2] - z
            along, across = dx * cos + dy * sin, dy * cos - dx * sin
            parallel, crossed = abs(cos * other[6] + sin * other[7]), abs(cos * other[7] - sin * other[6])
            span_x, span_y = (
                parallel * other[3] + crossed * other[4],
                crossed * other[3] + parallel * other[4],
            )
            out_x, out_y = abs(along) - half_x, abs(across) - half_y
            gap_x, gap_y = out_x - span_x, out_y - span_y
            length[0] = math.hypot(gap_x, gap_y) if min(gap_x, gap_y) > 0 else max(gap_x, gap_y)
            length[1] = dz - other[5] - half_z  # its bottom over a's top
            length[2] = dz - other[5] + half_z
            length[3] = dz + other[5] - half_z
            length[4] = max(out_x, out_y)  # its centre beyond a's footprint
            length[5], length[6] = (out_x, out_y) if half_x >= half_y else (out_y, out_x)
            length[7] = max(out_x + span_x, out_y + span_y)  # its overhang
            length[8] = math.hypot(dx, dy)
            length[9] = across if starts[a] == starts[a + 1] else 0.0  # a wall has a front
            length[10] = gap_y if half_x >= half_y else gap_x
            share[0] = parallel if (half_x >= half_y) == (other[3] >= other[4]) else crossed
            share[1] = math.log((other[3] + FINE) * (other[4] + FINE) / (half_x + FINE) / (half_y + FINE)) / 3
            share[2] = 4 * min(math.hypot(max(length[0], 0.0), max(abs(dz) - half_z - other[5], 0.0)), 1.0)
            if length[0] <= SIDE_REACH:
                _samples(boxes[a], points[starts[b] : starts[b + 1]], RING + other[8], length, share)


@kernel
def _samples(box: Array, points: Array, ring: float, length: Array, share: Array) -> None:
    """Where another body's samples lie about a box. Boxes alone know nothing of seats, boards and corners."""
    x, y, z, half_x, half_y, half_z, cos, sin, _ = box
    nearest = beside = level = 1.0
    highest = -1.0
    over = within = around = upright = 0
    for i in range(len(points)):
        dx, dy, rise = points[i, 0] - x, points[i, 1] - y, points[i, 2] - z + half_z
        along, across = dx * cos + dy * sin, dy * cos - dx * sin
        out_x, out_y = max(abs(along) - half_x, 0.0), max(abs(across) - half_y, 0.0)
        out_z, flat = max(-rise, rise - 2 * half_z, 0.0), out_x * out_x + out_y * out_y
        nearest, beside = min(nearest, flat + out_z * out_z), min(beside, flat)
        if max(out_x, out_y) > ring:
            continue
        over += 1
        within += out_z <= LEVEL
        highest = max(highest, rise)
        level = rise if abs(rise) < abs(level) else level
        quadrant = 1 << ((along > 0) + 2 * (across > 0))
        around |= quadrant if abs(rise) <= LEVEL else 0
        upright |= quadrant if 2 * LEVEL < rise <= 4 * LEVEL else 0
    length[11], length[12], length[13], length[14] = math.sqrt(nearest), math.sqrt(beside), level, highest
    share[3], share[4] = 2 * over / max(len(points), 1), 2 * within / max(len(points), 1)
    for bit in range(4):
        share[5] += (around >> bit & 1) / 2
        share[6] += (upright >> bit & 1) / 2
