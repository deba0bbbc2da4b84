"""Which known object, if any, is each segment?"""

import math
from collections.abc import Mapping

import numpy as np

from scenemem.fusion.containers import is_opened
from scenemem.fusion.projection import Look, Overlap
from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.sighting import Sighting
from scenemem.fusion.votes import resemblance, share

Matches = dict[int, list[Sighting]]
"""By object id, the segments that show it, the best first."""

SPLIT_AFTER = 2  # frames more with several masks than with one, after which a new object is really several
NUDGE = 0.08  # metres that a thing may seem to shift through tracking error alone


def align_by_projection(looks: Mapping[int, Look], sightings: Mapping[int, Sighting]) -> Matches:
    pairs = [
        (score, id, segment)
        for id, look in looks.items()
        for segment, overlap in look.overlaps.items()
        if segment in sightings and (score := _agreement(look, overlap, sightings[segment])) > 0
    ]
    pairs += _nudged(looks, sightings)
    pairs.sort(key=lambda pair: (-pair[0], pair[1], pair[2]))

    matches: Matches = {}
    free = dict(sightings)
    for _, id, segment in pairs:
        if segment in free and id not in matches:
            matches[id] = [free.pop(segment)]
    for _, id, segment in pairs:
        if segment in free and _is_another_piece(looks[id], free[segment], matches[id][0]):
            matches[id].append(free.pop(segment))
    return matches


def _agreement(look: Look, overlap: Overlap, sighting: Sighting) -> float:
    """A score for ranking, or 0 if the segment cannot be this object."""
    track = look.track
    cover, holds, behind, explained, boxed, beyond = overlap
    named = share(track, sighting.category)
    # The object's far side counts a little: from a new direction, little else of it may be known.
    shown = look.visible + look.through
    cover = (holds + 0.3 * behind) / (shown + 0.3 * behind + 1e-9)
    fits = max(explained, 0.8 * boxed)
    if named >= 0.25:
        contains_it = cover >= 0.5 and (holds >= 0.2 or fits >= 0.25)
        piece_of_it = explained >= 0.6 and holds > 0
        other_side = boxed >= 0.6 and (cover >= 0.2 or look.visible < 0.3)
        possible = contains_it or piece_of_it or other_side or (cover >= 0.3 and fits >= 0.35)
        if not possible and is_opened(look, overlap, sighting):
            possible, cover = True, holds + beyond + 0.3 * behind
    else:
        possible = overlap.cover >= 0.35 and explained >= 0.45 and overlap.cover + explained >= 1.1
    if not possible:
        return 0.0
    known = min(track.observations, 4) / 4
    return (
        math.sqrt((cover + 0.05) * (fits + 0.05))
        + 0.3 * named
        + 0.1 * known
        + 0.2 * resemblance(track, sighting.embedding)
    )


def _nudged(looks: Mapping[int, Look], sightings: Mapping[int, Sighting]) -> list[tuple[float, int, int]]:
    """A last resort for small things: its place is empty, and its namesake is right beside that place."""
    return [
        (0.01 - 0.1 * gap, id, segment)
        for id, look in looks.items()
        if look.through > look.visible and (box := look.track.box) is not None
        for segment, sighting in sightings.items()
        if sighting.category == look.track.seen_as
        and (gap := math.dist(box.center, sighting.box.center)) < NUDGE
    ]


def _is_another_piece(look: Look, sighting: Sighting, first: Sighting) -> bool:
    """The more often an object was seen whole, the longer a run of split masks may be chance."""
    overlap = look.overlaps.get(sighting.segment)
    return (
        overlap is not None
        and look.track.divided < SPLIT_AFTER + math.log(1 + look.track.observations / 4, 3) // 1
        and sighting.category in (look.track.seen_as, first.category)
        and (sighting.source_id is None or first.source_id in (None, sighting.source_id))
        and overlap.explained >= 0.5
        and overlap.holds > 0
    )


def align_by_source_id(
    scene: SceneMap, sightings: Mapping[int, Sighting], looks: Mapping[int, Look]
) -> Matches:
    """Trackers start their numbers again, so an id counts only where the name or the place agrees too."""
    matches: Matches = {}
    for segment, sighting in sightings.items():
        for id in sorted(scene.by_source_id.get(sighting.source_id or "", ())):
            overlap = looks[id].overlaps.get(segment) if id in looks else None
            if share(scene.tracks[id], sighting.category) >= 0.25 or (
                overlap and overlap.cover >= 0.3 <= overlap.explained
            ):
                matches.setdefault(id, []).append(sighting)
                break
    return matches


def align_by_box(scene: SceneMap, sightings: Mapping[int, Sighting], threshold: float) -> Matches:
    """Section 2 of the paper: a detection and a node align when each is the other's best."""
    best_for_node: dict[int, tuple[float, int]] = {}
    best_for_segment: dict[int, tuple[float, int]] = {}
    for segment, sighting in sightings.items():
        for track in scene.tracks_within(sighting.box):
            inside = _share_inside(track, sighting)
            if inside > best_for_node.get(track.id, (threshold,))[0]:
                best_for_node[track.id] = inside, segment
            if inside > best_for_segment.get(segment, (threshold,))[0]:
                best_for_segment[segment] = inside, track.id
    return {
        id: [sightings[segment]]
        for segment, (_, id) in best_for_segment.items()
        if best_for_node[id][1] == segment
    }


def _share_inside(track: Track, sighting: Sighting) -> float:
    # The millimetre lets a flat object's points count as inside its own box.
    return float(np.mean(track.box.contains(sighting.points, 0.001))) if track.box else 0.0
