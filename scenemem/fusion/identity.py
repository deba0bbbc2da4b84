"""Knowing a thing again after it moved, left or was carried."""

import math
from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from scenemem.fusion import history
from scenemem.fusion.containers import TRAVEL
from scenemem.fusion.merging import fold_into, similar_size
from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.votes import appearance, resemblance
from scenemem.relations.vocabulary import FAMILY

MOVED = 0.12  # metres; a smaller shift is not worth an event
MISSING = 0.45  # evidence of absence that is enough once its like is new in a known place
IN_PLACE = 0.05  # metres
UNLIKE = 0.5  # cosine below which two appearances are different things
RECENT_KEYFRAMES = 12


def depart(scene: SceneMap, track: Track, time: float) -> None:
    """Its place is empty: it has moved, or else it is gone."""
    if not follow(scene, track, time):
        history.record(scene, "gone", track, time, before=track.center, before_time=track.last_seen)
        scene.revise(
            track.id, status="gone", changed_at=scene.clock(time), last_place=last_place(scene, track.id)
        )


def follow(scene: SceneMap, track: Track, time: float, *, only_newcomers: bool = False) -> bool:
    """Take a missing object to its like, if that has turned up since it was last seen."""
    present = (scene.tracks[id] for id in scene.by_kind["present", track.seen_as])
    successors = [
        other
        for other in present
        if _could_be(track, other)
        and (_awaits(track, other) if only_newcomers else _came_since(scene, other, track, time))
    ]
    if successors:
        relocate(scene, track, max(successors, key=lambda other: _likeness(track, other)), time)
    return bool(successors)


def welcome_back(scene: SceneMap, track: Track, time: float) -> bool:
    """Give a new object the id of the departed or put-down one that it is."""
    away = (scene.tracks[id] for status in ("held", "gone") for id in scene.by_kind[status, track.seen_as])
    known = [other for other in away if other.id not in scene.header.held and _could_be(other, track)]
    namesakes = scene.by_kind["present", track.seen_as]
    near = {other.id for other in scene.tracks_within(track.box, MOVED)} if track.box else set()
    waiting = (scene.tracks[id] for id in namesakes & scene.unsettled | namesakes & near)
    known += [other for other in waiting if _awaits(other, track)]
    if known:
        relocate(
            scene,
            max(known, key=lambda other: (other.status == "held", _likeness(other, track))),
            track,
            time,
        )
    return bool(known)


def could_be_back(scene: SceneMap, track: Track) -> bool:
    """Whether a new object is like one that has gone."""
    return any(_could_be(scene.tracks[id], track) for id in scene.by_kind["gone", track.seen_as])


def _awaits(old: Track, new: Track) -> bool:
    """Whether a present object has no sure place of its own, and `new` could be it."""
    if old.center is None or new.center is None:
        return old.center is None
    if not old.observations and old.box and new.box:  # added by a user, who knew only roughly where
        return bool(
            new.box.contains(np.array([old.center]), MOVED)[0] or old.box.contains(np.array([new.center]))[0]
        )
    slid = old.stowed_in is not None and math.dist(old.center, new.center) < TRAVEL
    missing = old.absence >= MISSING and new.newcomer and new.observations >= 2
    return (slid or missing) and _could_be(old, new)


def relocate(scene: SceneMap, old: Track, new: Track, time: float) -> None:
    """`old` is now where `new` was found."""
    clouds = scene.clouds.get(new.id, {})
    history.retract(scene, new.id)
    history.retract(scene, old.id, lambda event: event.kind == "gone" and event.revision > scene.revision)
    track = fold_into(scene, old, new)
    scene.drop_clouds(old.id)
    for category, cloud in clouds.items():
        scene.edit_cloud(old.id, track.category if category == new.category else category, cloud.whole())
    if scene.log.nodes.get(new.id, new) is None:
        scene.remove(new.id)  # born in this frame, so nobody knows its id
        scene.log.aliases[new.id] = old.id
    scene.revise(old.id, status="present", box=new.box, keyframe=new.keyframe, best_view=new.best_view)
    if old.observations or old.status != "present" or not _awaits(old, new):
        note_move(scene, old, time)


def note_move(scene: SceneMap, old: Track, time: float) -> None:
    """Record how an object that has been found again differs from `old`."""
    track = scene.revise(
        old.id, changed_at=scene.clock(time), last_place=None, stowed_in=None, apart={}, divided=0
    )
    before, after = old.center, track.center
    if (
        before is not None
        and after is not None
        and math.dist(before, after) > (TRAVEL if old.stowed_in and old.status == "present" else MOVED)
    ):
        history.record(scene, "moved", track, time, before=before, after=after, before_time=old.last_seen)
    elif (
        old.status == "gone"
        and _was_bad_luck(old)
        and before
        and after
        and math.dist(before, after) < IN_PLACE
    ):
        history.retract(scene, old.id, lambda event: event.before_time == old.last_seen)
    elif old.status == "gone":
        history.record(scene, "appeared", track, time, after=after)


def _was_bad_luck(gone: Track) -> bool:
    """It went on nothing but the word of a detector that had missed it before."""
    return not gone.seen_through and gone.misses > gone.missed_run


def hold(scene: SceneMap, held: Collection[int], time: float) -> None:
    """Take what the agent carries, and what is in or on that, out of the map until it is seen again."""
    carried = list(held)
    for id in carried:
        track = scene.tracks[id]
        riders = [
            each for each in scene.header.held if each in scene.tracks and scene.tracks[each].stowed_in == id
        ]
        if track.status != "held":
            edges = (edge for edge in scene.relations_of(id) if edge.object == id)
            riders = [edge.subject for edge in edges if FAMILY.get(edge.predicate) in ("on", "inside")]
            scene.revise(id, status="held", changed_at=scene.clock(time), last_place=last_place(scene, id))
        for rider in riders:
            if rider not in carried:
                carried.append(scene.revise(rider, stowed_in=id).id)
    scene.header = replace(scene.header, held=tuple(carried))


def last_place(scene: SceneMap, id: int) -> tuple[str, str] | None:
    places = {
        FAMILY.get(edge.predicate): (edge.predicate, body.category)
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


def _came_since(scene: SceneMap, new: Track, old: Track, now: float) -> bool:
    """Or is it a twin that was there all along, and only came into view later?"""
    if new.newcomer or new.first_seen - old.last_seen >= 0.3 * (now - old.last_seen):
        return True
    return scene.header.keyframes_made - (new.shown_at or 0) <= RECENT_KEYFRAMES


def _likeness(old: Track, new: Track) -> tuple[float, int]:
    if old.box is None or new.box is None:
        return -math.inf, -new.id - old.id
    sizes = abs(math.log((old.box.diagonal + 0.02) / (new.box.diagonal + 0.02)))
    distance = math.log(0.1 + math.dist(old.box.center, new.box.center))
    return 10 * resemblance(old, appearance(new)) - sizes - 0.3 * distance, -new.id - old.id
