"""Cut each box's object out of the depth image.

A box is drawn tightly round its object, so the object's surfaces end inside it, while what the object stands
on, what is behind it and what is in front of it run on past its sides. The depth image is split into flat
patches; a box keeps the connected group of patches that end inside it and best fill it. If there is no such
group, the object is flat, and is the part of one surface that the box frames.
"""

from dataclasses import dataclass

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.model.jit import kernel
from scenemem.perception.patches import JUMP_SHARE, Patches, connected_parts, find_patches

SLACK_SHARE = 0.04  # of a box's size: how far its object may stick out of it
SLACK_CELLS = 1.5  # and this much more, as colour and depth are never quite aligned
INSIDE_SHARE = 0.8  # of a patch must be inside a box for it to end there
LEVEL = 0.94  # the upward part of a level surface's normal: within 20 degrees
PARALLEL = 0.9  # the cosine between two patches of one plane
PLANE_GAP = 0.025  # metres between two patches of one plane
LARGE_PLANE = 0.2  # square metres: a floor, wall or table top, and not a chair's back or seat
FLOOR_GAP = 0.06  # metres between the floor and the lowest thing in view, given a slightly tilted pose
LEAST_FIT = 0.2  # see _fits; a group below this is clutter, and not what was boxed
FLAT_SHARE = 0.5  # of a box that a surface must cover, to hold a flat object
# The last words of furniture that ends at its top: whatever is higher stands on it.
TOPPED = frozenset({"table", "desk", "counter", "countertop", "top", "worktop", "nightstand", "workbench"})


@dataclass(frozen=True)
class _Window:
    """The cells about one box."""

    cells: tuple[slice, slice]
    inside: Array
    labels: Array
    depth: Array
    points: Array
    counts: Array  # (P,) each patch's cells in the box
    ends_inside: Array  # (P,) booleans


def cut_boxes(frame: Frame, detections: Detections) -> Array:
    """(N, H, W) boolean masks in the depth image. A mask is empty where its box holds nothing to cut out.

    The boxes are in the colour image if the frame has `color_intrinsics`.
    """
    masks = np.zeros((len(detections), *frame.depth.shape), bool)
    if not len(detections):
        return masks
    if detections.boxes is None:
        raise InputError("these detections have no boxes to cut out")
    patches = find_patches(frame)
    xs, ys, cell = _image_positions(frame, patches)
    floor = _floor(patches)
    taken = np.zeros(patches.labels.shape, bool)
    # Small boxes choose first, so that a table does not take the things on it or the chairs at it.
    areas = (detections.boxes[:, 2:] - detections.boxes[:, :2]).prod(axis=1)
    for index in np.argsort(areas, kind="stable"):
        window = _window(patches, xs, ys, cell, detections.boxes[index])
        if window is None:
            continue
        free = window.inside & ~taken[window.cells]
        chosen = None
        if detections.categories[index].split()[-1] in TOPPED:
            chosen = _topped(patches, window, free, floor)
        if chosen is None:
            chosen = _solid(patches, window, free, floor)
        if chosen is None:
            chosen = _flat(patches, window, free)
        taken[window.cells] |= chosen
        rows, columns = window.cells
        _paint(masks[index], frame.depth, window.depth * chosen, rows.start, columns.start, patches.step)
    return masks


def _image_positions(frame: Frame, patches: Patches) -> tuple[Array, Array, float]:
    """Each cell's x and y in the image that the boxes are in (NaN without a reading), and a cell's width."""
    projection = frame.intrinsics @ np.eye(4)[:3]
    if frame.color_intrinsics is not None and frame.depth_to_color is not None:
        projection = frame.color_intrinsics @ frame.depth_to_color[:3]
    x, y, z = (projection[:, :3] @ frame.pose[:3, :3].T) @ patches.points.reshape(-1, 3).T + projection[:, 3:]
    z[(patches.depth.ravel() == 0) | (z <= 0)] = np.nan
    shape, zoom = patches.depth.shape, projection[0, 0] / frame.intrinsics[0, 0]
    # Boxes count from a pixel's corner, and intrinsics from its centre.
    return (x / z + 0.5).reshape(shape), (y / z + 0.5).reshape(shape), patches.step * zoom


def _window(patches: Patches, xs: Array, ys: Array, cell: float, box: Array) -> _Window | None:
    left, top, right, bottom = box.tolist()
    # How far each cell is outside the box. A box smaller than a cell still holds one.
    beyond_x = np.abs(xs - (left + right) / 2) - max(right - left, cell) / 2
    beyond_y = np.abs(ys - (top + bottom) / 2) - max(bottom - top, cell) / 2
    near = beyond_x <= SLACK_SHARE * (right - left) + SLACK_CELLS * cell
    near &= beyond_y <= SLACK_SHARE * (bottom - top) + SLACK_CELLS * cell
    inside = (beyond_x <= 0) & (beyond_y <= 0)
    if not inside.any():
        return None
    rows, columns = np.flatnonzero(inside.any(axis=1)), np.flatnonzero(inside.any(axis=0))
    cells = (slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1))
    counts = np.bincount(patches.labels[inside], minlength=len(patches.sizes))
    nearly = np.bincount(patches.labels[near], minlength=len(patches.sizes))
    return _Window(
        cells,
        inside[cells],
        patches.labels[cells],
        patches.depth[cells],
        patches.points[cells],
        counts,
        nearly >= INSIDE_SHARE * patches.sizes,
    )


def _floor(patches: Patches) -> Array:
    """(P,) booleans: the patches at the height of a level one that has nothing beneath it."""
    heights = patches.centers[:, 2]
    trusted = patches.areas > LARGE_PLANE / 20  # smaller ones may be stray readings
    level = trusted & (patches.facing[:, 2] > LEVEL)
    if not level.any() or heights[level].min() > heights[trusted].min() + FLOOR_GAP:
        return np.zeros(len(heights), bool)
    return (heights < heights[level].min() + FLOOR_GAP) & (patches.facing[:, 2] > LEVEL)


def _topped(patches: Patches, window: _Window, free: Array, floor: Array) -> Array | None:
    """A table: the level surface that covers most of its box, and what ends in the box beneath that."""
    level = patches.facing[:, 2] > LEVEL
    # The lowest surface in view may be the table itself, but only if the box holds most of it.
    candidates = level & (~floor | (window.counts > patches.sizes / 2))
    cover = window.counts * candidates * np.where(floor, 0.1, 1)
    best = int(cover.argmax())
    if not cover[best] or window.counts[best] < 0.1 * window.inside.sum():
        return None
    top = (level & _in_plane(patches, best, patches.centers))[window.labels] & free
    if not top.any():
        return None
    below = (window.points - patches.centers[best]) @ patches.facing[best] < 0
    own = (window.ends_inside & ~floor)[window.labels] & free
    beneath = own & below & ~top
    beneath[beneath] = _within_outline(window.points[beneath, :2], window.points[top, :2])
    parts = connected_parts(top | beneath, window.depth)
    holds_top = np.bincount(parts[top], minlength=parts.max() + 1)
    return (holds_top > 0.1 * holds_top.max())[parts]


def _solid(patches: Patches, window: _Window, free: Array, floor: Array) -> Array | None:
    own = window.ends_inside & (window.counts > 0)
    # Pieces of a floor or wall show through gaps, and end inside the box only because they are hidden.
    for plane in np.flatnonzero(~window.ends_inside & (patches.areas > LARGE_PLANE)):
        own &= ~(
            _in_plane(patches, plane, patches.centers) & (patches.facing @ patches.facing[plane] > PARALLEL)
        )
    own &= ~floor
    # The second try is for a thing that a smaller box has taken already, under another name or in part.
    for allowed in (free, window.inside):
        parts = connected_parts(own[window.labels] & allowed, window.depth)
        fits = _fits(parts, window.inside)
        if fits.max() >= LEAST_FIT:
            return parts == fits.argmax()
    return None


def _flat(patches: Patches, window: _Window, free: Array) -> Array:
    """A picture, a sheet of paper, a sink: what the box frames of the surface that fills it."""
    best = int(window.counts.argmax())
    surface = _in_plane(patches, best, window.points) & window.inside
    if surface.sum() < FLAT_SHARE * window.inside.sum():
        return np.zeros_like(surface)
    return surface


def _in_plane(patches: Patches, patch: int, points: Array) -> Array:
    return np.abs((points - patches.centers[patch]) @ patches.facing[patch]) < PLANE_GAP


def _within_outline(points: Array, outline: Array) -> Array:
    """Which of the 2D `points` lie in the 16-sided polygon about `outline`."""
    angles = np.arange(8) * np.pi / 8
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    along, reach = directions @ points.T, directions @ outline.T
    low, high = reach.min(axis=1, keepdims=True), reach.max(axis=1, keepdims=True)
    return ((along > low - PLANE_GAP) & (along < high + PLANE_GAP)).all(axis=0)


@kernel
def _fits(parts: Array, inside: Array) -> Array:
    """How well each part suits the box, from 0 to 1: the geometric mean of the shares it spans and covers."""
    height, width = parts.shape
    count = parts.max() + 1
    sizes, fits = np.zeros(count), np.zeros(count)
    spans = np.empty((count, 4), np.int64)
    readings = 0
    for v in range(height):
        for u in range(width):
            readings += inside[v, u]
            part = parts[v, u]
            if sizes[part] == 0:
                spans[part, 0], spans[part, 2], spans[part, 3] = v, u, u
            spans[part, 1], spans[part, 2], spans[part, 3] = v, min(spans[part, 2], u), max(spans[part, 3], u)
            sizes[part] += 1
    for part in range(1, count):
        span = (spans[part, 1] - spans[part, 0] + 1) * (spans[part, 3] - spans[part, 2] + 1)
        fits[part] = np.sqrt(span / (height * width) * sizes[part] / readings)
    return fits


@kernel
def _paint(mask: Array, depth: Array, cell_depth: Array, top: int, left: int, step: int) -> None:
    """Set the pixels that are on their cell's surface, for the cells whose depth is given."""
    for v in range(cell_depth.shape[0]):
        for u in range(cell_depth.shape[1]):
            middle = cell_depth[v, u]
            if middle > 0:
                for y in range((top + v) * step, (top + v + 1) * step):
                    for x in range((left + u) * step, (left + u + 1) * step):
                        mask[y, x] = abs(depth[y, x] - middle) < JUMP_SHARE * middle
