"""Events: writing them, taking them back, and forgetting old ones."""

from collections.abc import Callable
from typing import Any

from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import SceneMap
from scenemem.model.graph import Event, EventKind

MOST_UNSHOWN_ALIASES = 256  # a noisy detector makes one every ten frames


def record(scene: SceneMap, kind: EventKind, track: Track, time: float, **details: Any) -> int:
    event = Event(scene.new_id(), kind, track.id, track.category, time, scene.revision + 1, **details)
    scene.put(event)
    return event.id


def retract(scene: SceneMap, object_id: int, which: Callable[..., bool] = bool) -> None:
    """Drop all, or some, of what was said of an object, since it turned out to be wrong."""
    for id in sorted(scene.events_of.get(object_id, ())):
        if which(scene.events[id]):
            scene.remove(id)


def drop_old_aliases(scene: SceneMap) -> None:
    while len(scene.unshown_aliases) > MOST_UNSHOWN_ALIASES:
        scene.remove(min(scene.unshown_aliases))


def prune(scene: SceneMap, before: float) -> None:
    """Drop older events, and the departed and doubtful objects of which nothing is known since."""
    for track in list(scene.tracks.values()):
        if (
            track.status in ("gone", "candidate")
            and max(track.last_seen, track.changed_at or track.last_seen) < before
        ):
            scene.remove(track.id)
    for track in list(scene.tracks.values()):
        if track.status == "merged" and scene.resolve(track.id) is None:
            scene.remove(track.id)
    for event in list(scene.events.values()):
        if event.time < before:
            scene.remove(event.id)
    for keyframe in list(scene.keyframes.values()):
        if keyframe.timestamp < before and not scene.by_keyframe.get(keyframe.id):
            scene.remove(keyframe.id)
