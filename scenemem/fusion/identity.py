"""One id a thing: merging duplicates, and knowing a thing again after it moved, left or was carried."""

import math
from collections.abc import Collection, Mapping

import numpy as np

from scenemem.fusion import history
from scenemem.fusion.alignment import Matches
from scenemem.fusion.cloud import SAMPLES_ACROSS
from scenemem.fusion.growth import MOST_SOURCE_IDS, fitted, relabelled
from scenemem.fusion.projection import Look
from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.settings import FusionSettings
from scenemem.fusion.votes import appearance, averaged, resemblance, share, tallied
from scenemem.model.box import Box
from scenemem.relations.vocabulary import FAMILY

MOST_APART = 4
TOUCHING = 0.06  # metres
ENCLOSING_MARGIN = 0.02  # metres
MOVED = 0.12  # metres; a smaller shift is not worth an event
SIZE_RATIO = 2.2  # between two partial views of one thing
UNLIKE = 0.5  # cosine below which two appearances are different things
RECENT_KEYFRAMES = 12


def note_apart(scene: SceneMap, matches: Matches) -> None:
    """Touching objects that could pass for one, and have a mask each, are two."""
    if len(matches) < 2:
        return
    ids, boxes = list(matches), [pieces[0].box for pieces in matches.values()]
    centers, sizes = np.array([box.center for box in boxes]), np.array([box.size for box in boxes])
    gaps = np.abs(centers[:, None] - centers) - (sizes[:, None] + sizes) / 2
    for one, other in np.argwhere(gaps.max(axis=2) < TOUCHING).tolist():
        track = scene.tracks[ids[one]]
        count = track.apart.get(ids[other], 0)
        alike = track.category == scene.tracks[ids[other]].category or similar_size(boxes[one], boxes[other])
        if ids[one] < ids[other] and count < MOST_APART and alike:
            living = {id: times for id, times in track.apart.items() if id in scene.tracks}
            scene.revise(track.id, apart=living | {ids[other]: count + 1})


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
            or owner.status not in ("present", "candidate")
            or owner.box is None
            or track.box is None
        ):
            continue
        namesakes = max(share(track, owner.category), share(owner, track.category)) >= 0.5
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
    for other in scene.tracks_within(track.box) if track.box else ():
        if other.id == track.id or other.category != track.category or (other.pinned and track.pinned):
            continue
        older, newer = sorted((track, other), key=lambda each: each.id)
        if older.apart.get(newer.id, 0) <= 0 and (
            _encloses(scene, track, other) or _encloses(scene, other, track)
        ):
            merge(scene, older.id, newer.id, time, settings)
            return


def _encloses(scene: SceneMap, outer: Track, inner: Track) -> bool:
    if outer.box is None or inner.box is None or inner.box.diagonal > outer.box.diagonal:
        return False
    if math.dist(outer.box.center, inner.box.center) > (outer.box.diagonal - 0.5 * inner.box.diagonal) / 2:
        return False
    points = scene.cloud(inner.id).points
    return len(points) > 0 and np.count_nonzero(outer.box.contains(points, ENCLOSING_MARGIN)) >= 0.8 * len(
        points
    )


def merge(scene: SceneMap, one: int, other: int, time: float, settings: FusionSettings) -> Track:
    """Two objects are one. The id that users have known longer stays."""
    kept, lost = sorted(
        (scene.tracks[one], scene.tracks[other]), key=lambda track: (track.debut is None, track.id)
    )
    for category, cloud in scene.clouds.get(lost.id, {}).items():
        edit = scene.cloud(kept.id, category).absorbing(
            cloud.points, cloud.weights, cloud.spacing * SAMPLES_ACROSS
        )
        scene.edit_cloud(kept.id, category, edit)
    track = _fold_into(scene, kept, lost)
    best = max(kept, lost, key=lambda each: each.best_view)
    cloud = scene.cloud(track.id)
    track = scene.revise(
        track.id,
        box=fitted(cloud, settings) if len(cloud.points) else track.box,
        keyframe=best.keyframe,
        best_view=best.best_view,
        apart=lost.apart | {id: count for id, count in kept.apart.items() if id != lost.id},
    )
    if lost.debut is not None:
        before, after = lost.box and lost.box.center, track.box and track.box.center
        history.record(scene, "merged", track, time, other_id=lost.id, before=before, after=after)
    return relabelled(scene, kept, time) if track.category != kept.category else track


def _fold_into(scene: SceneMap, kept: Track, lost: Track) -> Track:
    """All of a merge but the geometry."""
    lead, rest = (lost, kept) if lost.pinned and not kept.pinned else (kept, lost)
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
        misses=min(kept.misses - kept.missed_run, lost.misses),
        missed_run=0,
        absence=0.0,
        seen_inside=kept.seen_inside or lost.seen_inside,
        source_ids=tuple(dict.fromkeys(kept.source_ids + lost.source_ids))[-MOST_SOURCE_IDS:],
        **averaged(kept, appearance(lost), lost.embedded),
    )


def depart(scene: SceneMap, track: Track, time: float, settings: FusionSettings) -> None:
    """Its place is empty: it moved, if its like has turned up elsewhere since, or else it is gone."""
    successors = [
        other
        for id in scene.by_category["present", track.category]
        if _could_be(track, other := scene.tracks[id]) and _is_newcomer(scene, other, track, time)
    ]
    if successors:
        relocate(scene, track, max(successors, key=lambda other: _likeness(track, other)), time)
    else:
        history.record(scene, "gone", track, time, before=track.box and track.box.center)
        scene.revise(track.id, status="gone", changed_at=time, last_place=last_place(scene, track.id))


def welcome_back(scene: SceneMap, track: Track, time: float, settings: FusionSettings) -> bool:
    """Give a new object the id of the departed or put-down one that it is."""
    known = [
        other
        for status in ("held", "gone")
        for id in scene.by_category[status, track.category]
        if id not in scene.header.held and _could_be(other := scene.tracks[id], track)
    ]
    known += [
        other
        for id in scene.by_category["present", track.category]
        if (other := scene.tracks[id]).box is None
        or (
            other.absence >= 0.5
            and other.clear_sightings
            and track.clear_sightings
            and _could_be(other, track)
        )
    ]
    if known:
        relocate(
            scene,
            max(known, key=lambda other: (other.status == "held", _likeness(other, track))),
            track,
            time,
        )
    return bool(known)


def relocate(scene: SceneMap, old: Track, new: Track, time: float) -> None:
    """`old` is now where `new` was found."""
    clouds = scene.clouds.get(new.id, {})
    history.retract(scene, new.id)
    track = _fold_into(scene, old, new)
    scene.drop_clouds(old.id)
    for category, cloud in clouds.items():
        scene.edit_cloud(old.id, track.category if category == new.category else category, cloud.whole())
    if scene.log.nodes.get(new.id, new) is None:
        scene.remove(new.id)  # born in this frame, so nobody knows its id
        scene.log.aliases[new.id] = old.id
    scene.revise(old.id, status="present", box=new.box, keyframe=new.keyframe, best_view=new.best_view)
    note_move(scene, old, time)


def note_move(scene: SceneMap, old: Track, time: float) -> None:
    """Record how an object that has been found again differs from `old`."""
    track = scene.revise(old.id, changed_at=time, last_place=None, stowed_in=None, apart={}, divided=0)
    before, after = old.box and old.box.center, track.box and track.box.center
    if before is not None and after is not None and math.dist(before, after) > MOVED:
        history.record(scene, "moved", track, time, before=before, after=after)
    elif old.status == "gone":
        history.record(scene, "appeared", track, time, after=after)


def hold(scene: SceneMap, held: Collection[int], time: float) -> None:
    """Take what the agent carries out of the map. Once put down, it stays out until it is seen again."""
    for id in held:
        if scene.tracks[id].status != "held":
            scene.revise(id, status="held", changed_at=time, last_place=last_place(scene, id))


def last_place(scene: SceneMap, id: int) -> tuple[str, str] | None:
    places = {
        FAMILY[edge.predicate]: (edge.predicate, body.category)
        for edge in scene.relations_of(id)
        if edge.subject == id and (body := scene.body(edge.object))
    }
    return places.get("inside") or places.get("on") or places.get("hangs") or scene.tracks[id].last_place


def _could_be(old: Track, new: Track) -> bool:
    if old.id == new.id or new.box is None or (old.observations and new.first_seen < old.last_seen):
        return False
    if (
        old.embedding
        and len(old.embedding) == len(new.embedding)
        and resemblance(old, appearance(new)) < UNLIKE
    ):
        return False
    return not new.pinned and new.id > old.id and (old.box is None or similar_size(old.box, new.box))


def _is_newcomer(scene: SceneMap, new: Track, old: Track, now: float) -> bool:
    """Or is it a twin that was there all along, and only came into view later?"""
    if new.newcomer or new.first_seen - old.last_seen >= 0.3 * (now - old.last_seen):
        return True
    return (
        sum(keyframe.timestamp > new.first_seen for keyframe in scene.keyframes.values()) <= RECENT_KEYFRAMES
    )


def _likeness(old: Track, new: Track) -> tuple[float, int]:
    if old.box is None or new.box is None:
        return -math.inf, -new.id - old.id
    sizes = abs(math.log((old.box.diagonal + 0.02) / (new.box.diagonal + 0.02)))
    distance = math.log(0.1 + math.dist(old.box.center, new.box.center))
    return 10 * resemblance(old, appearance(new)) - sizes - 0.3 * distance, -new.id - old.id


def similar_size(one: Box, other: Box) -> bool:
    small, large = sorted((one.diagonal, other.diagonal))
    return large <= SIZE_RATIO * small + 0.03
