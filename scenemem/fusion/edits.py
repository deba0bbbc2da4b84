"""What users do to the map by hand."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from scenemem.fusion import growth, history, identity
from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import SceneMap
from scenemem.model.box import Box


def add(scene: SceneMap, category: str, label: str, box: Box | None, time: float) -> int:
    track = Track(scene.new_id(), "present", {category: 1.0}, label, box, time, time, pinned=True)
    debut = history.record(scene, "first_seen", track, time, after=track.center)
    scene.put(track)
    return scene.revise(track.id, debut=debut).id


def pin(scene: SceneMap, id: int, category: str, label: str, time: float) -> None:
    """Set the category for good. The geometry stays as it is."""
    track, cloud = scene.tracks[id], scene.cloud(id)
    scene.drop_clouds(id)
    scene.edit_cloud(id, category, cloud.whole())
    votes = {category: sum(track.votes.values())} | {
        name: track.votes[name] for name in track.votes if name != category
    }
    scene.revise(id, votes=votes, label=label, pinned=True)
    if category != track.category:
        growth.relabelled(scene, track, time)


def place(scene: SceneMap, id: int, box: Box, time: float) -> None:
    """Put an object in a box. Its samples go along, unless the size changed."""
    track, clouds = scene.tracks[id], scene.clouds.get(id, {})
    old = track.box
    scene.drop_clouds(id)
    if old is not None and np.allclose(old.size, box.size):
        motion = np.eye(4)
        motion[:3, :3] = box.rotation() @ old.rotation().T
        motion[:3, 3] = box.center - motion[:3, :3] @ old.center
        for category, cloud in clouds.items():
            scene.edit_cloud(id, category, cloud.transformed(motion).whole())
    scene.revise(id, status="present", box=box, absence=0.0, missed_run=0, keyframe=None, best_view=0.0)
    identity.note_move(scene, track, time)


def set_properties(scene: SceneMap, id: int, properties: Mapping[str, Any]) -> None:
    merged = {**scene.extras.get(id, {}), **properties}
    scene.set_extras(id, {key: value for key, value in merged.items() if value is not None})


def advance_bookmark(scene: SceneMap, name: str) -> None:
    bookmarks = scene.header.bookmarks
    scene.header = replace(scene.header, bookmarks=bookmarks | {name: bookmarks.get(name, 0) + 1})


def forget(scene: SceneMap, id: int) -> None:
    """Remove a node with its history, and the old ids that lead to it."""
    merged = [
        alias
        for (status, _), ids in scene.by_category.items()
        if status == "merged"
        for alias in ids
        if alias != id and (track := scene.resolve(alias)) is not None and track.id == id
    ]
    for each in (*sorted(merged), id):
        history.retract(scene, each)
        scene.remove(each)
