"""From masks that may overlap to one image in which each depth pixel has at most one owner."""

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.model.jit import kernel

# Masks that share this much of the larger one are two names for one thing.
TWIN_OVERLAP = 0.75


def segment_image(frame: Frame, detections: Detections | None) -> tuple[Array, list[int]]:
    """(H, W) int16 detection indices, -1 for none; and for each detection the one whose pixels stand for it.

    The smaller mask wins a shared pixel, so that a cup is cut out of its table's mask. Of twins, the one with
    the higher score keeps the pixels.
    """
    if not detections:
        return np.full(frame.depth.shape, -1, np.int16), []
    masks, in_color_image = detections.masks, frame.color_intrinsics is not None
    if masks is None:
        from scenemem.perception.box_cut import cut_boxes

        masks, in_color_image = cut_boxes(frame, detections), False
    expected = frame.color if in_color_image else frame.depth
    if expected is not None and masks.shape[1:] != expected.shape[:2]:
        name = "colour" if in_color_image else "depth"
        raise InputError(f"masks have shape {masks.shape[1:]} but the {name} image has {expected.shape[:2]}")

    pixels = masks.view(np.uint8)
    areas, rows = np.zeros(len(masks), np.int64), np.zeros((len(masks), 2), np.int64)
    _measure(pixels, areas, rows)
    order = np.argsort(-areas, kind="stable")
    image, covered = _painted(pixels, order, rows)
    owners = list(range(len(masks)))
    for small, large in np.argwhere(covered > TWIN_OVERLAP * areas).tolist():
        twins = (owners[large], owners[small])
        kept = max(twins, key=lambda index: detections.scores[index])
        owners = [kept if owner in twins else owner for owner in owners]
    if len(set(owners)) < len(owners):
        image, _ = _painted(pixels, order[np.array(owners)[order] == order], rows)
    if in_color_image:
        from scenemem.perception.registration import color_pixels

        image = np.append(image, np.int16(-1))[color_pixels(frame, image.shape)]
    return image, owners


def _painted(masks: Array, order: Array, rows: Array) -> tuple[Array, Array]:
    image = np.full(masks.shape[1:], -1, np.int16)
    covered = np.zeros((len(masks), len(masks)), np.int64)
    _paint(masks, order, rows, image, covered)
    return image, covered


@kernel
def _measure(masks: Array, areas: Array, rows: Array) -> None:
    """Each mask's pixel count, and its first and past-the-last row."""
    for index in range(masks.shape[0]):
        for v in range(masks.shape[1]):
            row = masks[index, v]
            count = np.int32(0)
            for u in range(len(row)):
                count = np.int32(count + row[u])
            if count:
                if areas[index] == 0:
                    rows[index, 0] = v
                rows[index, 1] = v + 1
                areas[index] += count


@kernel
def _paint(masks: Array, order: Array, rows: Array, image: Array, covered: Array) -> None:
    """Paint masks in `order`; `covered[a, b]` counts the pixels that a took from b."""
    for index in order:
        value = np.int16(index)
        for v in range(rows[index, 0], rows[index, 1]):
            mask, line = masks[index, v], image[v]
            taken = np.int16(0)
            for u in range(len(line)):
                taken = np.int16(taken | (mask[u] & (line[u] >= 0)))
            if taken:
                for u in range(len(line)):
                    if mask[u] and line[u] >= 0:
                        covered[index, line[u]] += 1
            for u in range(len(line)):
                line[u] = value if mask[u] else line[u]
