"""The scene graph of one image."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageOps

from scenemem.io.text import blaming
from scenemem.learning.nodis.examples import Labelled
from scenemem.learning.nodis.picture import draw
from scenemem.model.arrays import Array, numeric
from scenemem.model.errors import InputError
from scenemem.model.graph import Relation
from scenemem.relations.vocabulary import INVERSE

_BACKWARDS = frozenset({"supports", "has_on_top", "below"})


@dataclass(frozen=True)
class ImageGraph:
    """`objects` and the ends of `relations` go by their index in the detections. The surest comes first."""

    objects: Mapping[int, Labelled]
    relations: Sequence[Relation]
    image: Array = field(repr=False, compare=False)

    def picture(self) -> Image.Image:
        """The image with its boxes, beside the graph."""
        return draw(self.image, self.objects, self.relations)


def stated_once(relations: Iterable[Relation]) -> list[Relation]:
    """Without the edges that only say another one backwards."""
    forwards = (
        each
        for each in relations
        if each.predicate not in _BACKWARDS
        and not (INVERSE.get(each.predicate) == each.predicate and each.subject > each.object)
    )
    return sorted(forwards, key=lambda each: -each.confidence)


def rgb(image: ArrayLike | str | os.PathLike[str]) -> Array:
    """(H, W, 3) bytes from an array, a Pillow image, or a file, which is turned as its EXIF tag says."""
    if isinstance(image, str | os.PathLike):
        with blaming(image):
            try:
                with Image.open(Path(image)) as file:
                    return np.array(ImageOps.exif_transpose(file).convert("RGB"))
            except Image.DecompressionBombError as error:
                raise InputError(str(error)) from None
    pixels = numeric("image", np.array(image.convert("RGB")) if isinstance(image, Image.Image) else image)
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise InputError(f"an image must be (H, W, 3) uint8 RGB, got {pixels.shape} {pixels.dtype}")
    return pixels
