"""One rendered frame with its ground truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from scenemem.model.arrays import Array
from scenemem.model.detections import Detections
from scenemem.model.frame import Frame
from scenemem.sim.room import Room, Thing

# Values of an instance image that are no thing.
NOTHING, FLOOR, WALL, CEILING, FIXTURE = -1, -2, -3, -4, -5


class Patch(NamedTuple):
    """A mask cut down to its bounds, with the image row and column of its first pixel."""

    top: int
    left: int
    mask: Array

    def paint(self, image: Array) -> None:
        """Set its pixels in a boolean image, leaving out those beyond the edge."""
        top, left = max(self.top, 0), max(self.left, 0)
        inside = self.mask[top - self.top :, left - self.left :]
        window = image[top : top + inside.shape[0], left : left + inside.shape[1]]
        window |= inside[: window.shape[0], : window.shape[1]]


class TracedDetections(Detections):
    """Detections that know the truth, for the analysis of errors.

    `sources` names the thing that each came from, None for a phantom. `faults` says what was done to each:
    any of `wrong label`, `confused`, `split`, `merged` and `phantom`.
    """

    sources: tuple[str | None, ...]
    faults: tuple[tuple[str, ...], ...]

    def __init__(
        self,
        *arguments: Any,
        sources: Sequence[str | None],
        faults: Sequence[tuple[str, ...]],
        **options: Any,
    ) -> None:
        super().__init__(*arguments, **options)
        vars(self).update(sources=tuple(sources), faults=tuple(faults))


def painted(patches: Sequence[Patch], shape: tuple[int, ...]) -> Array:
    """(N, H, W) masks."""
    masks = np.zeros((len(patches), *shape), dtype=bool)
    for patch, mask in zip(patches, masks, strict=True):
        patch.paint(mask)
    return masks


@dataclass(frozen=True, eq=False)
class View:
    """`instances` is (H, W): an index into `room.things`, or FLOOR, WALL, CEILING, FIXTURE or NOTHING."""

    frame: Frame
    instances: Array
    room: Room

    def pixel_counts(self) -> dict[str, int]:
        """How many pixels each visible thing has, by name."""
        return {thing.name: int(np.count_nonzero(patch.mask)) for thing, patch in self.patches()}

    def patches(self, min_pixels: int = 1) -> Iterator[tuple[Thing, Patch]]:
        for index, window in enumerate(ndimage.find_objects(np.maximum(self.instances + 1, 0))):
            if window is not None and np.count_nonzero(mask := self.instances[window] == index) >= min_pixels:
                yield self.room.things[index], Patch(window[0].start, window[1].start, mask)

    def detections(self, *, ids: bool = False, min_pixels: int = 1) -> TracedDetections:
        """A perfect mask for each visible thing; none for floor, walls or ceiling. `ids` are names."""
        seen = list(self.patches(min_pixels))
        names = [thing.name for thing, _ in seen]
        return TracedDetections(
            painted([patch for _, patch in seen], self.instances.shape),
            [thing.category for thing, _ in seen],
            ids=names if ids else None,
            sources=names,
            faults=[()] * len(seen),
        )
