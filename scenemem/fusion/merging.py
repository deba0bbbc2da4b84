"""When two objects are one."""

import math
from collections.abc import Mapping

from scenemem.fusion import history
from scenemem.fusion.alignment import Matches
from scenemem.fusion.cloud import SAMPLES_ACROSS
from scenemem.fusion.growth import MOST_SOURCE_IDS, fitted, relabelled
from scenemem.fusion.projection import Look
from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.settings import FusionSettings
from scenemem.fusion.votes import appearance, averaged, share, tallied
from scenemem.model.box import Box

MOST_APART = 4
TOUCHING = 0.06  # metres
ENCLOSING_MARGIN = 0.02  # metres
SLIP = 4  # sightings
SIZE_RATIO = 2.2  # between two partial views of one thing


def note_apart(scene: SceneMap, matches: Matches) -> None:
    """Touching objects that could pass for one, and have a mask each, are two."""
    seen = sorted((*pieces[0].box.bounds(TOUCHING / 2), id) for id, pieces in matches.items())
    touching = []
    for place, (low, high, id) in enumerate(seen, 1):
        for other_low, other_high, other in seen[place:]:
            if other_low[0] >= high[0]:
                break
            beside = other_low[1] < high[1] and low[1] < other_high[1]
            if beside and other_low[2] < high[2] and low[2] < other_high[2]:
                touching.append((id, other) if id < other else (other, id))
    for id, other in touching:
        track = scene.tracks[id]
        if (count := track.apart.get(other, 0)) < MOST_APART and (
            track.seen_as == scene.tracks[other].seen_as
            or similar_size(matches[id][0].box, matches[other][0].box)
        ):
            living = {each: times for each, times in track.apart.items() if each in scene.tracks}
            scene.revise(id, apart=living | {other: count + 1})


def merge_if_covered(
    scene: SceneMap, look: Look, owners: Mapping[int, int], time: float, settings: FusionSettings
) -> bool:
    """Merge an unmatched object with the one whose mask holds it. `owners` maps segments to object ids."""
    track = scene.tracks[look.track.id]
    for segment, overlap in look.overlaps.items():
        if segment not in owners or overlap.cover < 0.6 or (overlap.holds < 0.15 and overlap.explained < 0.2):
            continue
        owner = scene.resolve(owners[segment])
        if (
            owner is None
            or owner.id == track.id  # a late frame's mask can be its own, and not have been matched
            or owner.status not in ("present", "candidate")
            or owner.box is None
            or track.box is None
        ):
            continue
        namesakes = max(share(track, owner.seen_as), share(owner, track.seen_as)) >= 0.5
        if not namesakes and not (overlap.explained >= 0.6 and similar_size(track.box, owner.box)):
            continue
        older, newer = sorted((track, owner), key=lambda each: each.id)
        if older.pinned and newer.pinned:
            continue
        count = older.apart.get(newer.id, 0) - 1
        young = min(track.observations, owner.observations) <= 1
        if count <= (0 if young and namesakes else -1 if young or namesakes else -2):
            merge(scene, older.id, newer.id, time, settings)
            return True
        scene.revise(older.id, apart=older.apart | {newer.id: count})
    return False


def merge_if_enclosed(scene: SceneMap, track: Track, time: float, settings: FusionSettings) -> None:
    """Merge namesakes of which one lies in the other's box, unless they have been seen apart.

    Such parts of one thing may never show in one frame: its two sides, or its top and a far leg.
    """
    kind = track.seen_as
    if len(scene.by_kind["present", kind]) + len(scene.by_kind["candidate", kind]) < 2:
        return
    for other in scene.tracks_within(track.box, ENCLOSING_MARGIN) if track.box else ():
        if (
            other.id != track.id
            and other.seen_as == kind
            and not kept_apart(track, other)
            and nested(scene, track, other)
        ):
            merge(scene, track.id, other.id, time, settings)
            return


def kept_apart(one: Track, other: Track) -> bool:
    seen_apart = one.apart.get(other.id, 0) > 0 or other.apart.get(one.id, 0) > 0
    return seen_apart or (one.pinned and other.pinned)


def nested(scene: SceneMap, one: Track, other: Track) -> bool:
    return _encloses(scene, one, other) or _encloses(scene, other, one)


def _encloses(scene: SceneMap, outer: Track, inner: Track) -> bool:
    if outer.box is None or inner.box is None or inner.box.diagonal > outer.box.diagonal:
        return False
    # What was only ever seen thin or from afar may lie some way off its true place.
    margin = ENCLOSING_MARGIN if inner.clear_sightings else TOUCHING
    if (
        math.dist(outer.box.center, inner.box.center)
        > (outer.box.diagonal - 0.5 * inner.box.diagonal) / 2 + margin
    ):
        return False
    points = scene.cloud(inner.id).points
    needed = 0.8 if inner.clear_sightings else 0.6
    return len(points) > 0 and bool(outer.box.contains(points, margin).mean() >= needed)


def merge(scene: SceneMap, one: int, other: int, time: float | None, settings: FusionSettings) -> Track:
    """Two objects are one. The id that users have known longer stays. With no `time`, no event says so."""
    kept, lost = sorted(
        (scene.tracks[one], scene.tracks[other]), key=lambda track: (track.debut is None, track.id)
    )
    for category, cloud in scene.clouds.get(lost.id, {}).items():
        edit = scene.cloud(kept.id, category).absorbing(
            cloud.points, cloud.times, cloud.weights, cloud.spacing * SAMPLES_ACROSS
        )
        scene.edit_cloud(kept.id, category, edit)
    track = fold_into(scene, kept, lost)
    best = max(kept, lost, key=lambda each: each.best_view)
    cloud = scene.cloud(track.id)
    track = scene.revise(
        track.id,
        box=fitted(cloud, settings) if len(cloud.points) else track.box,
        keyframe=best.keyframe,
        best_view=best.best_view,
        apart=lost.apart | {id: count for id, count in kept.apart.items() if id != lost.id},
    )
    if time is None:
        return track
    if lost.observations <= SLIP < kept.observations and lost.id not in scene.extras:
        history.retract(scene, lost.id)  # a slip of the detector, and no part of the room's history
    elif lost.debut is not None:
        before, after = lost.center, track.center
        history.record(scene, "merged", track, time, other_id=lost.id, before=before, after=after)
    return relabelled(scene, kept, time) if track.category != kept.category else track


def fold_into(scene: SceneMap, kept: Track, lost: Track) -> Track:
    """All of a merge but the geometry."""
    lead, rest = (lost, kept) if lost.pinned and not kept.pinned else (kept, lost)
    brief, known = sorted((lost, kept), key=lambda track: track.observations)
    votes = tallied(lead, rest.votes)
    top = next(iter(votes))
    scene.set_extras(kept.id, {**scene.extras.get(lost.id, {}), **scene.extras.get(kept.id, {})})
    scene.drop_clouds(lost.id)
    scene.revise(lost.id, status="merged", merged_into=kept.id, source_ids=(), apart={}, keyframe=None)
    return scene.revise(
        kept.id,
        votes=votes,
        label=next((track.label for track in (lead, rest) if track.category == top), top),
        pinned=lead.pinned,
        observations=kept.observations + lost.observations,
        views=kept.views + lost.views,
        clear_sightings=kept.clear_sightings + lost.clear_sightings,
        first_seen=min(kept.first_seen, lost.first_seen),
        last_seen=max(kept.last_seen, lost.last_seen),
        reach=max(kept.reach, lost.reach),
        # Some misses were only the other taking the mask. The rest say how often it is overlooked, anywhere.
        misses=max(known.misses - known.missed_run - min(brief.observations, SLIP), 0),
        seen_past=kept.seen_past + lost.seen_past,
        missed_run=0,
        absence=0.0,
        seen_through=False,
        seen_inside=kept.seen_inside or lost.seen_inside,
        source_ids=tuple(dict.fromkeys(kept.source_ids + lost.source_ids))[-MOST_SOURCE_IDS:],
        **averaged(kept, appearance(lost), lost.embedded),
    )


def similar_size(one: Box, other: Box) -> bool:
    small, large = sorted((one.diagonal, other.diagonal))
    return large <= SIZE_RATIO * small + 0.03
