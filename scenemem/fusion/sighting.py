"""A frame's detections, lifted to 3D. This much needs no map."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from scenemem.fusion.settings import FusionSettings
from scenemem.model.arrays import Array
from scenemem.model.box import Box, Vector
from scenemem.model.categories import STRUCTURE_CATEGORIES
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.model.properties import FURTHEST_PLACE
from scenemem.perception.lifting import Lifted, lift
from scenemem.perception.segments import segment_image

LEAST_CORE = 0.15  # share of a mask
CLEAR_OF_NOISE = 4.0  # times the depth noise


class Sighting(NamedTuple):
    """One detection. `segment` is its number in the segment image, which twins share."""

    segment: int
    category: str
    label: str
    score: float
    pixels: float
    distance: float
    reliable: bool
    """Whether its points can be taken at their word: it is not all rim, nor small beside the depth noise."""
    points: Array
    box: Box
    source_id: str | None
    embedding: Array | None


@dataclass(frozen=True)
class View:
    """`sightings` maps detection indices to those that have depth and may be stored."""

    frame: Frame
    detections: Detections | None
    segments: Array
    lifted: Lifted
    sightings: dict[int, Sighting]
    camera: tuple[float, ...]
    """Position, then forward axis."""

    @property
    def time(self) -> float:
        return self.frame.timestamp

    @property
    def position(self) -> Vector:
        return self.camera[0], self.camera[1], self.camera[2]

    @property
    def focal_length(self) -> float:
        return float(self.frame.intrinsics[0, 0])

    def can_name(self, category: str) -> bool:
        detections = self.detections
        return detections is not None and (detections.vocabulary is None or category in detections.vocabulary)

    def novelty(self, earlier: tuple[float, ...], distance: float) -> float:
        """Radians by which this view of something `distance` away differs from an earlier camera's."""
        if not earlier:
            return math.inf
        return math.dist(self.camera[:3], earlier[:3]) / max(distance, 0.1) + math.dist(
            self.camera[3:], earlier[3:]
        )


def look(frame: Frame, detections: Detections | None, settings: FusionSettings) -> View:
    position = frame.pose[:3, 3].tolist()
    if math.hypot(*position) > FURTHEST_PLACE:
        raise InputError(
            f"the camera is at {position}, more than {FURTHEST_PLACE:,.0f} m from the origin; "
            "poses must be in metres, about a nearby origin"
        )
    frame.depth.max()  # one pass brings it into the cache for less than the scattered reads that follow
    painted = segment_image(frame, detections)
    lifted = lift(frame, painted, rim=settings.rim, max_range=settings.max_range)
    segments, owners = painted.image, painted.owners
    sightings = {}
    if detections:
        pixels, distances, bounds = lifted.pixels.tolist(), lifted.distances.tolist(), lifted.bounds.tolist()
        for index, (segment, score) in enumerate(zip(owners, detections.scores.tolist(), strict=True)):
            names = {detections.categories[index], detections.categories[segment]}
            if names & STRUCTURE_CATEGORIES and segment == index:
                left, top, right, bottom = painted.windows[index].tolist()
                window = segments[top : bottom + 1, left : right + 1]
                window[window == index] = -1
            if not pixels[segment] or names & STRUCTURE_CATEGORIES or names & settings.transient:
                continue
            x0, y0, z0, x1, y1, z1 = bounds[segment]
            box = Box(((x0 + x1) / 2, (y0 + y1) / 2, (z0 + z1) / 2), (x1 - x0, y1 - y0, z1 - z0))
            sightings[index] = Sighting(
                segment,
                detections.categories[index],
                detections.labels[index],
                score,
                pixels[segment],
                distances[segment],
                float(lifted.cores[segment]) >= LEAST_CORE
                and box.diagonal > CLEAR_OF_NOISE * settings.depth_slack_growth * distances[segment] ** 2,
                lifted.of(segment),
                box,
                detections.ids[index] if detections.ids else None,
                None if detections.embeddings is None else detections.embeddings[index],
            )
    return View(frame, detections, segments, lifted, sightings, (*position, *frame.pose[:3, 2].tolist()))
