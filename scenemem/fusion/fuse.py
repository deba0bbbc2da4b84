"""One frame's way into the map: align, vote, weigh what is missing, note the structure."""

import math
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from scenemem.fusion import containers, growth, history, identity, merging, presence
from scenemem.fusion.alignment import Matches, align_by_box, align_by_projection, align_by_source_id
from scenemem.fusion.keyframes import update_keyframes
from scenemem.fusion.projection import Look, project
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.settings import FusionSettings
from scenemem.fusion.sighting import Sighting, View
from scenemem.fusion.space import update_space
from scenemem.fusion.structure import update_structure


def fuse(scene: SceneMap, view: View, held: Collection[int], settings: FusionSettings) -> list[int | None]:
    """Returns an object id, or None, for each detection."""
    _note_frame(scene, view)
    history.drop_old_aliases(scene)
    identity.hold(scene, held, view.time)
    free = {index: sighting for index, sighting in view.sightings.items() if sighting.segment == index}
    owners = _since_departed(scene, view, free)
    free = {segment: sighting for segment, sighting in free.items() if segment not in owners}

    looks: dict[int, Look] = {}
    if settings.method == "paper":
        matches = align_by_box(scene, free, settings.paper_threshold)
    else:
        looks = project(scene, view, settings) if view.detections is not None else {}
        matches = align_by_source_id(scene, free, looks)
        taken = {piece.segment for pieces in matches.values() for piece in pieces}
        matches |= align_by_projection(
            {id: look for id, look in looks.items() if id not in matches},
            {segment: sighting for segment, sighting in free.items() if segment not in taken},
        )
    owners |= {piece.segment: id for id, pieces in matches.items() for piece in pieces}
    matches = {id: pieces for id, pieces in matches.items() if id not in scene.header.held}
    owners |= _in_hand(scene, view, [each for each in free.values() if each.segment not in owners], settings)
    for segment, sighting in free.items():
        if segment not in owners and sighting.pixels >= min(settings.least_pixels, view.segments.size / 1000):
            owners[segment] = growth.start(scene, view, sighting)
            matches[owners[segment]] = [sighting]

    containers.stow_contents(scene, looks, matches)
    _absorb(scene, view, matches, looks, settings)
    if settings.method != "paper":
        merging.note_apart(scene, matches)
    _settle(scene, view, matches, looks, owners, settings)
    scene.apply_structure(*update_structure(view.frame, view.segments, scene.surfaces_within, scene.new_id))
    update_space(scene, view, owners, settings)

    found = {index: scene.resolve(owners.get(each.segment, 0)) for index, each in view.sightings.items()}
    return [track.id if (track := found.get(index)) else None for index in range(len(view.detections or ()))]


def _note_frame(scene: SceneMap, view: View) -> None:
    header, source = scene.header, view.frame.source_to_world
    scene.header = replace(
        header,
        latest=view.time if header.latest is None else max(header.latest, view.time),
        source_to_world=header.source_to_world
        or (None if source is None else tuple(source.ravel().tolist())),
    )
    scene.trail.append((view.time, view.frame.pose[:3].tobytes()))


def _in_hand(
    scene: SceneMap, view: View, unknown: Sequence[Sighting], settings: FusionSettings
) -> dict[int, int]:
    """Segments within reach that are no object of the map, and could be a held one by name or by size."""
    held = [scene.tracks[id] for id in scene.header.held]
    owners = {}
    for sighting in unknown if held else ():
        named = [track for track in held if sighting.category in track.votes]
        sized = [track for track in held if track.box and merging.similar_size(track.box, sighting.box)]
        if sighting.distance < settings.arm_reach and (named or sized):
            track = (named or sized)[0]
            owners[sighting.segment] = scene.revise(track.id, last_seen=max(track.last_seen, view.time)).id
    return owners


def _since_departed(scene: SceneMap, view: View, sightings: Mapping[int, Sighting]) -> dict[int, int]:
    """In a late frame, the segments that show an object where newer frames found it no more."""
    if scene.header.latest is None or view.time >= scene.header.latest:
        return {}
    events = (event for each in sightings.values() for event in scene.departures_within(each.box, 1.0))
    places = [(event.object_id, event.before) for event in events if event.time > view.time and event.before]
    held = (scene.tracks[id] for id in scene.header.held if id in scene.tracks)
    places += [
        (track.id, track.center) for track in held if track.center and (track.changed_at or 0) > view.time
    ]
    return {
        segment: track.id
        for id, place in places
        if (track := scene.resolve(id)) is not None and track.box is not None
        for segment, each in sightings.items()
        if math.dist(place, each.box.center) < track.box.diagonal / 2 + 0.03
        and (each.category in track.votes or merging.similar_size(track.box, each.box))
    }


def _absorb(
    scene: SceneMap, view: View, matches: Matches, looks: Mapping[int, Look], settings: FusionSettings
) -> None:
    twins = [sighting for index, sighting in view.sightings.items() if sighting.segment != index]
    for id, pieces in matches.items():
        before, look = scene.tracks[id], looks.get(id)
        displaced = (
            before.observations > 0
            and view.time >= before.last_seen
            and _is_displaced(scene, id, pieces[0], look)
        )
        if displaced:
            scene.drop_clouds(id)
            scene.revise(
                id, best_view=0.0, status="present" if before.debut else "candidate", last_place=None
            )
        own_twins = [twin for twin in twins if any(twin.segment == piece.segment for piece in pieces)]
        track = growth.grow(scene, view, id, pieces, own_twins, look, settings)
        if displaced and track.status == "present":
            identity.note_move(scene, before, view.time)


def _is_displaced(scene: SceneMap, id: int, sighting: Sighting, look: Look | None) -> bool:
    """Whether a recognised object is no longer where its samples are."""
    track = scene.tracks[id]
    if track.status in ("gone", "held"):
        return True
    if look is not None and sighting.segment in look.overlaps:
        trusted = sighting.category == track.seen_as and track.clear_sightings > 0 and sighting.reliable
        return trusted and look.far_through >= growth.DISPLACED_SHARE and not containers.is_closable(track)
    reach = (track.box.diagonal + sighting.box.diagonal) / 2 if track.box else 0.0
    moved = track.box is not None and math.dist(track.box.center, sighting.box.center) > reach
    return moved and sighting.source_id in track.source_ids


def _settle(
    scene: SceneMap,
    view: View,
    matches: Matches,
    looks: Mapping[int, Look],
    owners: Mapping[int, int],
    settings: FusionSettings,
) -> None:
    """Decide who is there: first those that were missed, so that one that moved is known again at once."""
    for id, look in looks.items():
        unmatched = (
            id not in matches and id in scene.tracks and scene.tracks[id].status in ("present", "candidate")
        )
        if not unmatched or containers.is_shut_away(scene, scene.tracks[id], looks):
            continue
        if not merging.merge_if_covered(scene, look, owners, view.time, settings):
            presence.missed(scene, view, look, settings)
    qualities = {}
    for id, pieces in matches.items():
        if (track := scene.resolve(id)) is None:
            continue
        if settings.method != "paper" and id in scene.log.clouds:
            merging.merge_if_enclosed(scene, track, view.time, settings)
        presence.sighted(scene, view, scene.resolve(id) or track, pieces[0], settings)
        if (track := scene.resolve(id)) is not None and track.status == "present":
            qualities[track.id] = sum(piece.pixels * max(piece.score, 0.01) for piece in pieces)
    update_keyframes(scene, view, qualities)
