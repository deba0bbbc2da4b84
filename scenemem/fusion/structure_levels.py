"""Floors and ceilings. A ceiling is a floor upside down: heights are z times `facing`, in metres."""

import math

import numpy as np

from scenemem.fusion.structure_samples import BAND, Level, Z, outermost_level
from scenemem.fusion.structure_surface import BETTER_VIEW, GROWTH, THICKNESS, Draft, Surface
from scenemem.model.arrays import Array
from scenemem.model.box import Box

FACINGS = {"floor": 1, "ceiling": -1}
SAME_LEVEL = 0.12  # drift and a slightly tilted world; a step is higher
STOREY = 2.2  # the least distance from one floor to the next
HEADROOM = 1.8  # the least from a floor to its ceiling
TALLEST_FURNITURE_TOP = 1.4  # of those that a camera looks down on
LEAST_AREA = 0.15  # square metres
LEAST_WIDTH = 0.35  # wider than a stair's tread
ROOM_WIDTH = 2.5  # no table or bed is this wide both ways, so such a floor is beyond doubt
SPLIT_LEVEL_AREA = 2.0  # square metres of lower ground that are a floor of their own, not a stair's landing
STRAY_SHARE = 0.015  # of the samples may lie under a true floor: reflections and flying pixels


def height_of(surface: Surface) -> float:
    return surface.box.top if surface.category == "floor" else -surface.box.bottom


def update_level(draft: Draft, category: str, samples: Array, eye_z: float) -> None:
    facing = FACINGS[category]
    eye = eye_z * facing
    for surface in draft.of(category):
        in_this_storey = 0 < eye - height_of(surface) < STOREY
        if in_this_storey and not _is_certain(surface) and _seen_beyond(samples, facing, height_of(surface)):
            draft.remove(surface)

    known = draft.of(category)
    # From a gallery or the head of the stairs, the storey below is in view too. Keep to the camera's own.
    own = max((height_of(s) for s in known if _is_certain(s) and height_of(s) < eye), default=-math.inf)
    limit = own - TALLEST_FURNITURE_TOP if eye - own < STOREY else -math.inf
    level = outermost_level(samples, facing, limit)
    if level is None:
        return
    if same := [surface for surface in known if abs(height_of(surface) - level.height) < SAME_LEVEL]:
        _extend(draft, category, level, same)
    elif _is_new(draft, category, level) and not _seen_beyond(samples, facing, level.height):
        draft.put(category, _slab(level, facing), level.area, [])


def _is_certain(surface: Surface) -> bool:
    return min(surface.box.size[:2]) >= ROOM_WIDTH


def _seen_beyond(samples: Array, facing: int, height: float) -> bool:
    """Whether things show under this height, as they do beside a table or a bed."""
    beyond = height - samples[:, Z] * facing
    count = np.count_nonzero((beyond > SAME_LEVEL + samples[:, BAND]) & (beyond < TALLEST_FURNITURE_TOP))
    return bool(count > STRAY_SHARE * len(samples))


def _is_new(draft: Draft, category: str, level: Level) -> bool:
    if level.area < LEAST_AREA or level.width < LEAST_WIDTH:
        return False
    if category == "ceiling" and any(0 < -level.height - s.box.top < HEADROOM for s in draft.of("floor")):
        return False
    for surface in draft.of(category):
        rise = level.height - height_of(surface)
        if 0 < rise < STOREY or (
            0 < -rise < STOREY and _is_certain(surface) and level.area < SPLIT_LEVEL_AREA
        ):
            return False
    return True


def _extend(draft: Draft, category: str, level: Level, same: list[Surface]) -> None:
    best = max(same, key=lambda surface: surface.evidence)
    bounds = [surface.box.bounds() for surface in same]
    west, south = (min(low[axis] for low, _ in bounds) for axis in (0, 1))
    east, north = (max(high[axis] for _, high in bounds) for axis in (0, 1))
    growth = max(west - level.west, south - level.south, level.east - east, level.north - north)
    better = level.area > BETTER_VIEW * best.evidence
    if len(same) == 1 and growth < GROWTH and not better:
        return
    whole = level._replace(
        height=level.height if better else height_of(best),
        west=min(west, level.west),
        south=min(south, level.south),
        east=max(east, level.east),
        north=max(north, level.north),
    )
    draft.put(category, _slab(whole, FACINGS[category]), level.area if better else best.evidence, same)


def _slab(level: Level, facing: int) -> Box:
    x, y = (level.west + level.east) / 2, (level.south + level.north) / 2
    size = (level.east - level.west, level.north - level.south, THICKNESS)
    return Box((x, y, (level.height - THICKNESS / 2) * facing), size)
