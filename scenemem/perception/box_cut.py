"""Cut each box's object out of the depth image.

A box is drawn tightly round its object, so the object's surfaces end inside it, while what the object stands
on, what is behind it and what is in front of it run on past its sides. The depth image is split into flat
patches; a box keeps the connected group of patches that end inside it and best fill it. If there is no such
group, the object is flat, and is the part of one surface that the box frames.
"""

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.model.jit import kernel, returns_arrays
from scenemem.perception.box_window import BoxImage, Window
from scenemem.perception.duplicates import shared_areas
from scenemem.perception.surface_patches import JUMP_SHARE, Patches, connected_parts, find_patches

LEVEL = 0.94  # the upward part of a level surface's normal: within 20 degrees
PLANE_GAP = 0.025  # metres between two patches of one plane
LARGE_PLANE = 0.2  # square metres: a floor or a table top, and not a chair's seat
STRAY_PATCH = 0.01  # square metres: a smaller patch may be a few false readings
FLOOR_GAP = 0.06  # metres between the floor and the lowest thing in view, given a slightly tilted pose
LEAST_FIT = 0.2  # see _fits; a group below this is clutter, and not what was boxed
LEAST_READ = 0.05  # of a box must have readings; a dark screen's frame gives more
FLAT_SHARE = 0.5  # of a box that one surface must cover, to be or to hold a flat object
TURNED_SHARE = 0.4  # a turned square fills half of its box; much less is only a pattern on it
TOP_SHARE = 0.1  # of a box's readings that a table's top must cover
LEG_GAP = 0.2  # metres: a table's legs come this near its top, and the seats under it do not
COLOR_GAP = 25.0  # in 8-bit RGB: the least difference between a flat thing and what it lies on
# The last words of furniture that ends at its top: whatever is higher stands on it.
TOPPED = frozenset({"table", "desk", "counter", "countertop", "top", "worktop", "nightstand", "workbench"})


def cut_boxes(frame: Frame, detections: Detections) -> Array:
    """(N, H, W) boolean masks in the depth image. A mask is empty where depth does not show its object.

    The boxes are in the colour image if the frame has `color_intrinsics`.
    """
    masks = np.zeros((len(detections), *frame.depth.shape), bool)
    if not len(detections):
        return masks
    if detections.boxes is None:
        raise InputError("these detections have no boxes to cut out")
    patches = find_patches(frame)
    image, floor = BoxImage(frame, patches), _floor(patches)
    topped = np.array([category.split()[-1] in TOPPED for category in detections.categories])
    order, yields = _precedence(detections.boxes, detections.categories, topped)
    owners = np.full(patches.labels.shape, len(detections))
    # A flat thing keeps clear of a solid one, or a cup beside a magazine would seem to stand on it.
    crowded = np.zeros(patches.labels.shape, bool)
    for index in order:
        window = image.window(detections.boxes[index])
        if window is None or window.counts.sum() < LEAST_READ * window.room:
            continue
        free = window.inside & ~yields[index][owners[window.cells]]
        chosen = _table(patches, window, free, floor) if topped[index] else None
        if chosen is None:
            chosen = _solid(patches, window, free, floor)
        if chosen is None:
            chosen = _flat(patches, window, free & ~crowded[window.cells], frame.color)
        else:
            crowded[window.cells] = True
        if chosen is not None:
            owners[window.cells][chosen] = index
            rows, columns = window.cells
            _paint(masks[index], frame.depth, window.depth * chosen, rows.start, columns.start, patches.step)
    return masks


def _precedence(boxes: Array, categories: tuple[str, ...], topped: Array) -> tuple[Array, Array]:
    """The order in which boxes choose, and for each the boxes whose cells it leaves alone (then "no box").

    Small boxes go first and tables last. A box that may be the same thing again, or a part of it, takes
    nothing away, as the two masks would then be two objects.
    """
    shared = shared_areas(boxes)
    areas, names = shared.diagonal(), np.array(categories)
    nested = shared > 0.9 * areas
    same_thing = nested & ((names[:, None] == names) | (areas > 0.6 * areas[:, None]))
    same_thing &= topped[:, None] == topped
    return np.lexsort((areas, topped)), np.pad(~same_thing, ((0, 0), (0, 1)))


def _floor(patches: Patches) -> Array:
    """(P,) booleans: the level patches that have nothing beneath them."""
    heights = patches.centers[:, 2]
    lowest = heights[patches.areas > STRAY_PATCH].min(initial=np.inf)
    return (heights < lowest + FLOOR_GAP) & (patches.facing[:, 2] > LEVEL)


def _table(patches: Patches, window: Window, free: Array, floor: Array) -> Array | None:
    """The level surface that covers most of the box, and the legs and sides that reach up to it."""
    level = patches.facing[:, 2] > LEVEL
    cover = window.counts * level
    enough = TOP_SHARE * window.counts.sum()
    # The lowest surface in view is the table only if there is no other, and the box holds most of it.
    above_floor = cover * ~floor
    cover = above_floor if above_floor.max() >= enough else cover * (window.counts > patches.sizes / 2)
    best = int(cover.argmax())
    top = (level & _in_plane(patches, best, patches.centers))[window.labels] & free
    if cover[best] < enough or not top.any():
        return None
    parts = connected_parts(top, window.depth)
    sizes = np.bincount(parts[top])
    top &= (sizes > TOP_SHARE * sizes.max())[parts]  # not a distant shelf of the same height

    legs = (window.ends_inside & ~level)[window.labels] & free
    labels, points = window.labels[legs], window.points[legs]
    reach = np.full(len(level), -np.inf)
    np.maximum.at(reach, labels, (points - patches.centers[best]) @ patches.facing[best])
    legs[legs] = ((reach > -LEG_GAP) & (reach < PLANE_GAP))[labels] & _within_outline(
        points[:, :2], window.points[top][:, :2], 2 * PLANE_GAP
    )
    return top | legs


def _solid(patches: Patches, window: Window, free: Array, floor: Array) -> Array | None:
    """The best group of the patches that end inside the box."""
    # Pieces of a floor or table top show through gaps, and end inside the box only as the rest is hidden.
    level = patches.facing[:, 2] > LEVEL
    piece = floor.copy()
    for support in np.flatnonzero(level & ~window.ends_inside & (patches.areas > LARGE_PLANE)).tolist():
        piece |= level & _in_plane(patches, support, patches.centers)
    own = window.ends_inside & (~piece | (window.counts > FLAT_SHARE * window.room))

    parts = connected_parts(own[window.labels] & free, window.depth)
    fits = _fits(parts, window.room, window.counts.sum())
    return parts == fits.argmax() if fits.max() >= LEAST_FIT else None


def _flat(patches: Patches, window: Window, free: Array, color: Array | None) -> Array | None:
    """A picture, a sheet of paper, a sink: what the box frames of the surface that fills it."""
    plane = _in_plane(patches, int(window.counts.argmax()), window.points) & (window.depth > 0)
    surface = plane & window.inside
    if surface.sum() < FLAT_SHARE * window.room:
        return None
    if (surface & free).sum() >= FLAT_SHARE * surface.sum():  # else it is the same thing, boxed again
        surface &= free
    return surface if color is None else _without_corners(window, surface, plane & ~window.inside, color)


def _without_corners(window: Window, surface: Array, rim: Array, color: Array) -> Array:
    """A turned book leaves its box's corners to the table; they have the colour of the rim round the box."""
    if not rim.any():
        return surface
    x, y = np.moveaxis(np.nan_to_num(window.pixels).astype(np.intp), -1, 0)
    colors = color[y.clip(0, color.shape[0] - 1), x.clip(0, color.shape[1] - 1)].astype(np.float32)
    gaps = np.linalg.norm(colors - np.median(colors[rim], axis=0), axis=-1)
    differs = surface & (gaps > max(COLOR_GAP, 2 * float(np.median(gaps[rim]))))
    parts = connected_parts(differs, window.depth)
    differs &= parts == np.bincount(parts[differs], minlength=1).argmax()
    if not differs.any():
        return surface
    trimmed = surface.copy()
    trimmed[surface] = _within_outline(np.argwhere(surface), np.argwhere(differs), 0.5)
    return trimmed if trimmed.sum() >= TURNED_SHARE * surface.sum() else surface


def _in_plane(patches: Patches, patch: int, points: Array) -> Array:
    normal = patches.facing[patch]
    return np.abs(points @ normal - patches.centers[patch] @ normal) < PLANE_GAP


def _within_outline(points: Array, outline: Array, margin: float) -> Array:
    """Which of the 2D `points` lie in the 16-sided polygon about `outline`."""
    angles = np.arange(8) * np.pi / 8
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    along, reach = directions @ points.T, directions @ outline.T
    low, high = reach.min(axis=1, keepdims=True), reach.max(axis=1, keepdims=True)
    return ((along > low - margin) & (along < high + margin)).all(axis=0)


@returns_arrays
@kernel
def _fits(parts: Array, room: float, readings: int) -> Array:
    """How well each part suits the box: the geometric mean of the shares that it spans and that it covers."""
    height, width = parts.shape
    count = parts.max() + 1
    sizes, fits = np.zeros(count), np.zeros(count)
    spans = np.empty((count, 4), np.int64)
    for v in range(height):
        for u in range(width):
            part = parts[v, u]
            if sizes[part] == 0:
                spans[part, 0], spans[part, 2], spans[part, 3] = v, u, u
            spans[part, 1], spans[part, 2], spans[part, 3] = v, min(spans[part, 2], u), max(spans[part, 3], u)
            sizes[part] += 1
    for part in range(1, count):
        span = (spans[part, 1] - spans[part, 0] + 1) * (spans[part, 3] - spans[part, 2] + 1)
        fits[part] = np.sqrt(span / room * sizes[part] / readings)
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
