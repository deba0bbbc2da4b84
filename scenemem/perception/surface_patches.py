"""A depth image split into connected, nearly flat patches, from which boxes are cut.

A plane is the vector n with n . p = 1 for its points p in the camera's axes. Inverse depth is then linear in
the image, n . (x, y, 1), and a depth camera's noise is about constant in inverse depth.
"""

import math
from dataclasses import dataclass

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.frame import Frame
from scenemem.model.jit import kernel, returns_arrays

CELLS_A_RADIAN = 190.0  # a cell is 1 cm wide at 2 m, whatever the camera's resolution
JUMP_SHARE = 0.035  # of the depth: a larger step between neighbouring cells is an edge
ROUGHNESS = 0.007  # metres that a flat surface may stray from its plane
SENSOR_NOISE = 0.004  # in inverse metres; a Kinect's steps are 0.003
SAME_FACING = math.cos(math.radians(45))  # loose, since a cell's own normal is noisy
SEED_FACING = math.cos(math.radians(15))  # patches start where neighbouring normals agree this well


@dataclass(frozen=True)
class Patches:
    """Cells are `step` pixels wide. Vectors are on the world's axes, and normals face the camera."""

    step: int
    depth: Array  # (h, w); 0 where there is no reading
    points: Array  # (h, w, 3), from the camera's position
    normals: Array  # (h, w, 3)
    labels: Array  # (h, w) patch numbers; patch 0 is the cells without a reading
    sizes: Array  # (P,) cells
    areas: Array  # (P,) square metres
    facing: Array  # (P, 3) unit normals
    centers: Array  # (P, 3)


def find_patches(frame: Frame) -> Patches:
    (fx, _, cx), (_, fy, cy), _ = frame.intrinsics.tolist()
    step = min(max(1, round(fx / CELLS_A_RADIAN)), *frame.depth.shape)
    inverse = _inverse_depth(frame.depth, step)
    xs = (np.arange(inverse.shape[1]) * step + (step - 1) / 2 - cx) / fx
    ys = (np.arange(inverse.shape[0]) * step + (step - 1) / 2 - cy) / fy
    normals = _normals(inverse, xs, ys, step / fx, step / fy)
    labels, planes = _grow_patches(inverse, normals, xs, ys)

    rotation = frame.pose[:3, :3]
    depth = np.divide(1, inverse, out=np.zeros_like(inverse), where=inverse > 0)
    points = np.stack([depth * xs, depth * ys[:, None], depth], axis=-1) @ rotation.T
    flat = labels.ravel()
    sizes = np.bincount(flat, minlength=len(planes))
    centers = np.stack([np.bincount(flat, points[..., axis].ravel()) for axis in range(3)], axis=1)
    nearness = np.linalg.norm(planes, axis=1).clip(1e-9)
    return Patches(
        step=step,
        depth=depth,
        points=points,
        normals=normals @ -rotation.T,
        labels=labels,
        sizes=sizes,
        areas=np.bincount(flat, (depth * depth * depth).ravel()) * nearness * step**2 / (fx * fy),
        facing=(planes / nearness[:, None]) @ -rotation.T,
        centers=centers / sizes.clip(1)[:, None],
    )


@returns_arrays
@kernel
def connected_parts(chosen: Array, depth: Array) -> Array:
    """Numbers from 1 for the groups of chosen cells that touch with no jump in depth; 0 elsewhere."""
    height, width = chosen.shape
    parts = np.zeros((height, width), np.int32)
    queue = np.empty((height * width, 2), np.int32)
    count = 0
    for row in range(height):
        for column in range(width):
            if not chosen[row, column] or parts[row, column]:
                continue
            count += 1
            parts[row, column], queue[0, 0], queue[0, 1], waiting = count, row, column, 1
            while waiting:
                waiting -= 1
                v, u = queue[waiting, 0], queue[waiting, 1]
                for y in range(max(v - 1, 0), min(v + 2, height)):
                    for x in range(max(u - 1, 0), min(u + 2, width)):
                        if chosen[y, x] and not parts[y, x] and _joined(depth[v, u], depth[y, x]):
                            parts[y, x], queue[waiting, 0], queue[waiting, 1] = count, y, x
                            waiting += 1
    return parts


@kernel
def _joined(here: float, there: float) -> bool:
    """For two depths, or two inverse depths."""
    return abs(there - here) < JUMP_SHARE * here


@returns_arrays
@kernel
def _inverse_depth(depth: Array, step: int) -> Array:
    """The mean over each cell's pixels that are on one surface with its middle pixel."""
    inverse = np.zeros((depth.shape[0] // step, depth.shape[1] // step))
    for v in range(inverse.shape[0]):
        for u in range(inverse.shape[1]):
            middle = np.float64(depth[v * step + step // 2, u * step + step // 2])
            total, count = 0.0, 0
            for y in range(v * step, (v + 1) * step):
                for x in range(u * step, (u + 1) * step):
                    if _joined(middle, np.float64(depth[y, x])):
                        total += depth[y, x]
                        count += 1
            if count:
                inverse[v, u] = count / total
    return inverse


@returns_arrays
@kernel
def _normals(inverse: Array, xs: Array, ys: Array, x_step: float, y_step: float) -> Array:
    """Unit normals, away from the camera, from slopes over up to three cells each way, short of any edge."""
    height, width = inverse.shape
    normals = np.zeros((height, width, 3))
    for v in range(height):
        for u in range(width):
            if inverse[v, u] == 0:
                continue
            left = right = u
            top = bottom = v
            while left > max(u - 3, 0) and _joined(inverse[v, left], inverse[v, left - 1]):
                left -= 1
            while right < min(u + 3, width - 1) and _joined(inverse[v, right], inverse[v, right + 1]):
                right += 1
            while top > max(v - 3, 0) and _joined(inverse[top, u], inverse[top - 1, u]):
                top -= 1
            while bottom < min(v + 3, height - 1) and _joined(inverse[bottom, u], inverse[bottom + 1, u]):
                bottom += 1
            a = (inverse[v, right] - inverse[v, left]) / (max(right - left, 1) * x_step)
            b = (inverse[bottom, u] - inverse[top, u]) / (max(bottom - top, 1) * y_step)
            c = inverse[v, u] - a * xs[u] - b * ys[v]
            scale = 1 / math.sqrt(a * a + b * b + c * c)
            normals[v, u, 0], normals[v, u, 1], normals[v, u, 2] = a * scale, b * scale, c * scale
    return normals


@returns_arrays
@kernel
def _grow_patches(inverse: Array, normals: Array, xs: Array, ys: Array) -> tuple[Array, Array]:
    """Each cell's patch, and each patch's plane. Patches start on smooth cells first, then on the rest."""
    height, width = inverse.shape
    labels = np.zeros((height, width), np.int32)
    planes = np.zeros((height * width + 1, 3))
    queue = np.empty((height * width, 2), np.int32)
    count = 0
    for sweep in range(2):
        for v in range(height):
            for u in range(width):
                if inverse[v, u] > 0 and not labels[v, u] and (sweep or _is_smooth(normals, labels, v, u)):
                    count += 1
                    labels[v, u], queue[0, 0], queue[0, 1] = count, v, u
                    _grow(inverse, normals, xs, ys, labels, queue, planes[count])
    return labels, planes[: count + 1]


@kernel
def _is_smooth(normals: Array, labels: Array, v: int, u: int) -> bool:
    if not (2 <= v < labels.shape[0] - 2 and 2 <= u < labels.shape[1] - 2):
        return False
    a, b, c = normals[v, u, 0], normals[v, u, 1], normals[v, u, 2]
    for y in range(v - 2, v + 3, 2):
        for x in range(u - 2, u + 3, 2):
            if (
                labels[y, x]
                or a * normals[y, x, 0] + b * normals[y, x, 1] + c * normals[y, x, 2] < SEED_FACING
            ):
                return False
    return True


@kernel
def _grow(
    inverse: Array, normals: Array, xs: Array, ys: Array, labels: Array, queue: Array, plane: Array
) -> None:
    """Flood outwards from the queue's first cell, fitting the plane again as the patch grows."""
    v0, u0 = queue[0, 0], queue[0, 1]
    a, b, c = normals[v0, u0, 0], normals[v0, u0, 1], normals[v0, u0, 2]
    nearness = inverse[v0, u0] / (a * xs[u0] + b * ys[v0] + c)
    a, b, c = a * nearness, b * nearness, c * nearness
    # Least-squares sums. The seed's own slopes stand in them as a prior, so a thin strip fits too.
    prior = 32 / CELLS_A_RADIAN**2
    n = sx = sy = sw = sxy = 0.0
    sxx, syy, sxw, syw = prior, prior, prior * a, prior * b
    done, waiting, refit = 0, 1, 8
    while done < waiting:
        v, u = queue[done, 0], queue[done, 1]
        done += 1
        x, y, w = xs[u], ys[v], inverse[v, u]
        n, sx, sy, sw = n + 1, sx + x, sy + y, sw + w
        sxx, sxy, syy, sxw, syw = sxx + x * x, sxy + x * y, syy + y * y, sxw + x * w, syw + y * w
        if done >= refit:
            refit += refit // 4
            xx, xy, yy = sxx - sx * sx / n, sxy - sx * sy / n, syy - sy * sy / n
            xw, yw = sxw - sx * sw / n, syw - sy * sw / n
            a, b = (xw * yy - yw * xy) / (xx * yy - xy * xy), (yw * xx - xw * xy) / (xx * yy - xy * xy)
            c = (sw - a * sx - b * sy) / n
            nearness = math.sqrt(a * a + b * b + c * c)
        for dv, du in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            j, i = v + dv, u + du
            if not (0 <= j < len(ys) and 0 <= i < len(xs)) or labels[j, i] or inverse[j, i] == 0:
                continue
            off = abs(a * xs[i] + b * ys[j] + c - inverse[j, i])
            facing = a * normals[j, i, 0] + b * normals[j, i, 1] + c * normals[j, i, 2]
            if off < SENSOR_NOISE + ROUGHNESS * nearness * inverse[j, i] and facing > SAME_FACING * nearness:
                labels[j, i], queue[waiting, 0], queue[waiting, 1] = labels[v0, u0], j, i
                waiting += 1
    plane[0], plane[1], plane[2] = a, b, c
