"""From masks that may overlap to one image in which each depth pixel has at most one owner."""

from typing import NamedTuple

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.cutouts import Cutouts, cut_out
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.model.jit import kernel

# Masks that share this much of the larger one are two names for one thing.
TWIN_OVERLAP = 0.75


class Segments(NamedTuple):
    """`image` is (H, W) int16 detection indices, -1 for none. The rest have a row for each detection.

    `owners` says whose pixels stand for it, `areas` how many it has, and `windows` where they lie.
    """

    image: Array
    owners: list[int]
    areas: Array
    windows: Array


def segment_image(frame: Frame, detections: Detections | None) -> Segments:
    """The smaller mask wins a shared pixel, so that a cup is cut out of its table's mask.

    Of twins, the one with the higher score keeps the pixels.
    """
    if not detections:
        nothing = np.full(frame.depth.shape, -1, np.int16)
        return Segments(nothing, [], np.zeros(0, np.int64), np.zeros((0, 4), np.int64))
    masks, in_color_image = detections.cutouts, frame.color_intrinsics is not None
    if masks is None:
        from scenemem.perception.box_cut import cut_boxes

        masks, in_color_image = cut_out(cut_boxes(frame, detections)), False
    expected = frame.color if in_color_image else frame.depth
    if expected is not None and masks.shape != expected.shape[:2]:
        name = "colour" if in_color_image else "depth"
        raise InputError(f"masks have shape {masks.shape} but the {name} image has {expected.shape[:2]}")

    order = np.argsort(-masks.areas, kind="stable").tolist()
    image, areas, covered = _painted(masks, order)
    owners = list(range(len(order)))
    for small, large in zip(*(covered > TWIN_OVERLAP * masks.areas).nonzero(), strict=True):
        twins = (owners[large], owners[small])
        kept = max(twins, key=lambda index: detections.scores[index])
        owners = [kept if owner in twins else owner for owner in owners]
    if len(set(owners)) < len(owners):
        image, areas, _ = _painted(masks, [index for index in order if owners[index] == index])
    if not in_color_image:
        return Segments(image, owners, areas, masks.windows)

    from scenemem.perception.registration import color_pixels

    image = np.append(image, np.int16(-1))[color_pixels(frame, image.shape)]
    masks = cut_out(image == np.arange(len(owners), dtype=np.int16)[:, None, None])
    return Segments(image, owners, masks.areas, masks.windows)


def _painted(masks: Cutouts, order: list[int]) -> tuple[Array, Array, Array]:
    """The image, the pixels that each mask keeps, and at [a, b] those that a took from b."""
    image, count = np.empty(masks.shape, np.int16), len(masks.pieces)
    image.view(np.int8).fill(-1)  # as bytes, it is a memset
    areas, covered = np.zeros(count, np.int64), np.zeros((count, count), np.int64)
    areas[order] = masks.areas[order]
    for index in order:
        _paint(masks.pieces[index].view(np.uint8), index, masks.windows, image, covered)
    return image, areas - covered.sum(axis=0), covered


@kernel
def _paint(piece: Array, index: int, windows: Array, image: Array, covered: Array) -> None:
    value, left, top = np.int16(index), windows[index, 0], windows[index, 1]
    for v in range(len(piece)):
        mask, line = piece[v], image[top + v, left:]
        # Both whole-row loops are arithmetic, so that they run in SIMD lanes. -1 has all bits set.
        unowned = np.int16(-1)
        for u in range(len(mask)):
            unowned = np.int16(unowned & np.int16(line[u] | np.int16(-np.int16(mask[u] == 0))))
        if unowned != -1:
            for u in range(len(mask)):
                if mask[u] and line[u] >= 0:
                    covered[index, line[u]] += 1
        for u in range(len(mask)):
            line[u] = np.int16(line[u] + np.int16(mask[u] != 0) * np.int16(value - line[u]))
