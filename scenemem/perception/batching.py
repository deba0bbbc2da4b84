"""What the segmenters over models share: frames in, several images a pass."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import groupby

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame

IMAGES_A_PASS = 8  # bounds the memory that a batch takes


class BatchSegmenter(ABC):
    """What `load_segmenter` returns. `vocabulary` is all the categories that it can name."""

    vocabulary: frozenset[str] | None

    def __call__(self, frame: Frame, /) -> Detections:
        return self.batch([frame])[0]

    def batch(self, frames: Iterable[Frame]) -> list[Detections]:
        """The detections of each frame, several frames a pass. This is quicker on a GPU."""
        found: list[Detections] = []
        # Padding changes a model's output, so only images of one size share a pass.
        for _, same_size in groupby(map(_color, frames), key=np.shape):
            images = list(same_size)
            for start in range(0, len(images), IMAGES_A_PASS):
                found += self.detect(images[start : start + IMAGES_A_PASS])
        return found

    @abstractmethod
    def detect(self, images: list[Array]) -> list[Detections]:
        """One pass over (H, W, 3) RGB images of one size."""


def _color(frame: Frame) -> Array:
    if not isinstance(frame, Frame):
        raise InputError(f"a segmenter takes a Frame, got {type(frame).__name__}")
    if frame.color is None:
        raise InputError("the frame has no colour image to segment: pass color=, or pass detections")
    return frame.color
