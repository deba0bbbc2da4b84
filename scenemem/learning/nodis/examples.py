"""A labelled image, whichever data set it came from."""

from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.categories import normalize_category
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError

Corners = tuple[float, float, float, float]
"""x1, y1, x2, y2 in pixels."""


class Labelled(msgspec.Struct, frozen=True):
    label: str
    box: Corners
    score: float = 1.0


class Triple(NamedTuple):
    """The ends index an image's objects."""

    subject: int
    predicate: str
    object: int


class Example(msgspec.Struct, frozen=True):
    """`image` is None where the photo is absent. `detected` is what a detector found, if one has run."""

    name: str
    objects: list[Labelled]
    triples: list[Triple]
    image: str | None = None
    detected: list[Labelled] | None = None


def example(
    name: str,
    objects: dict[Hashable, Labelled],
    triples: Iterable[tuple[Hashable, str, Hashable]],
    folders: Sequence[Path],
) -> Example:
    """Checked, with names spelt as a memory spells them. The ends of `triples` are keys of `objects`."""
    index = {key: number for number, key in enumerate(objects)}
    for x1, y1, x2, y2 in (each.box for each in objects.values()):
        if not (-np.inf < x1 <= x2 < np.inf and -np.inf < y1 <= y2 < np.inf):
            raise InputError(f"image {name} has a box from ({x1:g}, {y1:g}) to ({x2:g}, {y2:g})")
    try:
        joined = [Triple(index[s], normalize_category(p).replace(" ", "_"), index[o]) for s, p, o in triples]
    except KeyError as error:
        raise InputError(f"image {name} relates object {error}, which it does not have") from None
    image = next((str(folder / name) for folder in folders if (folder / name).is_file()), None)
    return Example(
        name, [Labelled(normalize_category(o.label), o.box) for o in objects.values()], joined, image
    )


def as_detections(objects: Sequence[Labelled]) -> Detections:
    return Detections.from_boxes(
        [o.box for o in objects], [o.label for o in objects], [o.score for o in objects]
    )


def as_labelled(detections: Detections) -> list[Labelled]:
    rows = zip(detections.categories, corners(detections).tolist(), detections.scores.tolist(), strict=True)
    return [Labelled(label, tuple(box), score) for label, box, score in rows]


def corners(detections: Detections) -> Array:
    """(N, 4): the boxes, or the bounds of the masks. An empty mask has a box of zeros."""
    if detections.masks is None:
        return np.zeros((0, 4)) if detections.boxes is None else detections.boxes
    boxes = np.zeros((len(detections), 4))
    for box, mask in zip(boxes, detections.masks, strict=True):
        rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
        if len(rows):
            box[:] = columns[0], rows[0], columns[-1] + 1, rows[-1] + 1
    return boxes


def shares(boxes: Array, shape: Sequence[int] | None) -> Array:
    """Pixels as shares of an image of this (height, width), or with no image, of the boxes' reach."""
    size = boxes[:, 2:].max(0, initial=1) if shape is None else (shape[1], shape[0])
    return (boxes / np.tile(size, 2)).clip(0, 1).astype(np.float32)
