"""What a sighting does to an object: the paper's ADD, UPDATE and REPLACE on nodes."""

import math
from collections.abc import Sequence

import numpy as np

from scenemem.fusion import history
from scenemem.fusion.cloud import DOUBTFUL_WEIGHT, EMPTY, FULL_WEIGHT, NEW_WEIGHT, Cloud
from scenemem.fusion.containers import is_closable, is_opened, swung_away
from scenemem.fusion.projection import FAR_THROUGH, THROUGH, UNSEEN, Look
from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.settings import FusionSettings
from scenemem.fusion.sighting import Sighting, View
from scenemem.fusion.votes import averaged, tallied, vote_weight
from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.jit import kernel

MOST_CLOUDS = 3  # the leading categories keep their geometry
MOST_SOURCE_IDS = 8
WELL_KNOWN = 4  # sightings
REFRESH_EVERY = 3  # sightings
STILL = 0.002  # radians of novelty below which the camera is at rest
LEAST_FRESHNESS = 0.15
DISPLACED_SHARE = 0.35  # of an object's samples seen through while it is in view: it has been pushed


def freshness(view: View, track: Track, distance: float, settings: FusionSettings) -> float:
    """How much this look adds to the last one, up to 1, so that the frame rate does not matter.

    A moving camera's near-identical frames repeat the detector's mistakes. When a camera at rest
    reports something else than before, it is the scene that changed.
    """
    novelty = view.novelty(track.last_look, distance)
    return 1.0 if novelty < STILL else min(max(novelty / settings.new_view, LEAST_FRESHNESS), 1.0)


def start(scene: SceneMap, view: View, sighting: Sighting) -> int:
    """A candidate with no weight yet, for `grow` to fill."""
    track = Track(
        scene.new_id(), "candidate", {sighting.category: 1e-12}, sighting.label, None, view.time, view.time
    )
    scene.put(track)
    return track.id


def grow(
    scene: SceneMap,
    view: View,
    id: int,
    pieces: Sequence[Sighting],
    twins: Sequence[Sighting],
    look: Look | None,
    settings: FusionSettings,
) -> Track:
    """Count one frame's sighting of an object, which may have come in pieces and under several names."""
    track, first = scene.tracks[id], pieces[0]
    outdated = track.changed_at is not None and view.time < track.changed_at
    fields = {} if outdated else _voted(view, track, [*pieces, *twins], settings)
    category = next(iter(fields.get("votes", track.votes)))
    if not outdated and view.can_name(track.seen_as) and not _shows_nothing_new(track, pieces, look):
        changed = _reshape(scene, view, track, pieces, twins, look, list(fields["votes"]))
        cloud = scene.cloud(id, category)
        if len(cloud.points) and (category in changed or category != track.category):
            fields["box"] = fitted(cloud, settings)
    if track.last_missed is None or view.time >= track.last_missed:
        fields |= {"missed_run": 0, "absence": 0.0, "seen_through": False, "stowed_in": None}
    if view.novelty(track.viewpoint, first.distance) >= settings.new_view:
        fields |= {"views": track.views + 1, "viewpoint": view.camera}
    if first.source_id is not None and first.source_id not in track.source_ids:
        fields["source_ids"] = (*track.source_ids, first.source_id)[-MOST_SOURCE_IDS:]
    if look is not None and (overlap := look.overlaps.get(first.segment)) and overlap.beyond > 0.1:
        fields["seen_inside"] = track.seen_inside or is_opened(look, overlap, first)
    if look is not None and look.is_emptied and look.far_through < DISPLACED_SHARE:
        fields["seen_past"] = track.seen_past + 1
    whole = look is not None and first.segment in look.overlaps and look.overlaps[first.segment].cover > 0.5
    grown = scene.revise(
        id,
        observations=track.observations + 1,
        first_seen=min(track.first_seen, view.time) if track.observations else view.time,
        last_seen=max(track.last_seen, view.time) if track.observations else view.time,
        clear_sightings=track.clear_sightings + first.reliable,
        last_look=view.camera,
        reach=max(track.reach, first.distance / view.focal_length),
        divided=track.divided + 1 if len(pieces) > 1 else max(track.divided - whole, 0),
        **fields,
        **averaged(track, first.embedding),
    )
    if category != track.category and track.observations:
        grown = relabelled(scene, track, view.time)
    return grown


def relabelled(scene: SceneMap, before: Track, time: float) -> Track:
    track = scene.tracks[before.id]
    if track.debut is None:
        return track
    center = track.center
    history.record(
        scene, "relabelled", track, time, previous_category=before.category, before=center, after=center
    )
    return scene.revise(track.id, changed_at=scene.clock(time))


def fitted(cloud: Cloud, settings: FusionSettings) -> Box:
    return cloud.bounding_box() if settings.method == "paper" else cloud.fitted_box()


def _voted(view: View, track: Track, sightings: Sequence[Sighting], settings: FusionSettings) -> dict:
    if not view.can_name(track.seen_as):
        return {"votes": track.votes}
    added: dict[str, float] = {}
    for sighting in sightings:
        added[sighting.category] = max(added.get(sighting.category, 0.0), vote_weight(sighting, settings))
    cap = math.inf
    if settings.method != "paper":
        # A stale look pushes out less of the past, so the votes span as many views at any frame rate.
        fresh, held, new = (
            freshness(view, track, sightings[0].distance, settings),
            sum(track.votes.values()),
            sum(added.values()),
        )
        cap = (held + new) / (1 + fresh * new / settings.vote_cap) if held + new > settings.vote_cap else cap
    votes = tallied(track, added, cap)
    top = next(iter(votes))
    spelling = next((sighting.label for sighting in sightings if sighting.category == top), top)
    return {"votes": votes, "label": track.label if top == track.category else spelling}


def _shows_nothing_new(track: Track, pieces: Sequence[Sighting], look: Look | None) -> bool:
    """Most views of a well-known object only repeat its shape. A few still count, to wear away its spill."""
    if look is None or track.clear_sightings < WELL_KNOWN or track.observations % REFRESH_EVERY == 0:
        return False
    overlap = look.overlaps.get(pieces[0].segment)
    agrees = overlap is not None and overlap.cover >= 0.85 and overlap.explained >= 0.94
    return agrees and len(pieces) == 1 and pieces[0].category == track.category and look.far_through < 0.02


def _reshape(
    scene: SceneMap,
    view: View,
    track: Track,
    pieces: Sequence[Sighting],
    twins: Sequence[Sighting],
    look: Look | None,
    ranking: Sequence[str],
) -> set[str]:
    """Update the clouds; return the categories whose samples changed."""
    own = scene.cloud(track.id)
    weights = None
    if look is not None and len(own.points) == len(look.states) and view.time >= track.last_seen:
        weights = _reweighted(own, look, pieces, len(view.lifted.pixels))
    seen: dict[str, list[Sighting]] = {} if weights is None else {track.category: []}
    for sighting in (*pieces, *twins):
        seen.setdefault(track.category if track.pinned else sighting.category, []).append(sighting)
    overlap = look.overlaps.get(pieces[0].segment) if look is not None else None
    same_shape = overlap is not None and overlap.cover >= 0.8 and overlap.explained >= 0.6
    if same_shape and len(pieces) == 1 and not seen.get(track.category):
        seen[track.category] = [pieces[0]]  # under a wrong name, it still shows more of the object
    # What one more view adds to a well-known shape is as likely spill, until another view confirms it.
    familiar = same_shape and track.clear_sightings >= WELL_KNOWN

    changed = set()
    for category, parts in seen.items():
        if category in ranking[:MOST_CLOUDS]:
            cloud = scene.cloud(track.id, category)
            worn = Cloud(cloud.points, weights, *cloud[2:]) if weights is not None and cloud is own else cloud
            edit = worn.absorbing(
                parts[0].points
                if len(parts) == 1
                else np.concatenate([EMPTY.points, *(part.points for part in parts)]),
                view.time,
                DOUBTFUL_WEIGHT if familiar or not all(part.reliable for part in parts) else NEW_WEIGHT,
                max((part.box.diagonal for part in parts), default=0.0),
            )
            if edit.weights != cloud.weights.tobytes() and edit.weights.strip(b"\0"):
                scene.edit_cloud(track.id, category, edit)
                changed.add(category)
    for category in [name for name in scene.clouds.get(track.id, ()) if name not in ranking[:MOST_CLOUDS]]:
        scene.edit_cloud(track.id, category, None)
    return changed


def _reweighted(cloud: Cloud, look: Look, pieces: Sequence[Sighting], segments: int) -> Array:
    """Samples gain in the object's reliable masks, and lose outside them: spill wears away."""
    change = np.empty(segments - UNSEEN, np.int8)
    change.fill(-1)
    change[THROUGH], change[FAR_THROUGH], change[UNSEEN] = -2, -FULL_WEIGHT, 0
    for piece in pieces:
        change[piece.segment] = piece.reliable
    weights = np.empty_like(cloud.weights)
    _shift(cloud.weights, look.states, change, weights)
    if look.far_through > 0.05 and is_closable(look.track):
        weights[swung_away(cloud, look)] = 0
    return weights


@kernel
def _shift(weights: Array, states: Array, change: Array, shifted: Array) -> None:
    for i in range(len(weights)):
        shifted[i] = min(max(weights[i] + change[states[i]], 0), FULL_WEIGHT)
