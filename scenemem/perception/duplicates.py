"""Detectors box one thing twice; keep the better box."""

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.detections import Detections

# Intersection over union above which two boxes are one thing. Chairs in a row overlap by less.
SAME_LABEL_OVERLAP = 0.6
# Under different labels they must nearly coincide, since a cushion may fill most of a chair's box.
OTHER_LABEL_OVERLAP = 0.85


def drop_duplicate_boxes(detections: Detections) -> Detections:
    """Greedy non-maximum suppression. What is left comes best first."""
    boxes = detections.boxes
    if boxes is None:
        return detections
    shared = shared_areas(boxes)
    areas = shared.diagonal()
    categories = np.array(detections.categories)
    limit = np.where(categories[:, None] == categories, SAME_LABEL_OVERLAP, OTHER_LABEL_OVERLAP)
    same_thing = shared > limit * (areas[:, None] + areas - shared)

    kept: list[int] = []
    for index in np.argsort(-detections.scores, kind="stable").tolist():
        if not same_thing[index, kept].any():
            kept.append(index)
    return detections.select(kept)


def shared_areas(boxes: Array) -> Array:
    """(N, N) areas of intersection; the diagonal is each box's own area."""
    low = np.maximum(boxes[:, None, :2], boxes[:, :2])
    high = np.minimum(boxes[:, None, 2:], boxes[:, 2:])
    return (high - low).clip(0).prod(axis=2)
