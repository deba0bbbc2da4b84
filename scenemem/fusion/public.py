"""The map's records as users see them: graph nodes with properties, and `SceneObject`s."""

from typing import Any

import numpy as np

from scenemem.fusion.records import Keyframe, Track
from scenemem.fusion.scene_map import Node, SceneMap
from scenemem.fusion.structure import Surface
from scenemem.model.box import Box, Vector
from scenemem.model.changes import NodeLabel
from scenemem.model.graph import SceneObject, Snapshot
from scenemem.spatial.rooms import Region

BOX_KEYS = ("x", "y", "z", "size_x", "size_y", "size_z", "yaw")
_LABELS: dict[str, NodeLabel] = {
    "present": "Object",
    "candidate": "Candidate",
    "gone": "Gone",
    "held": "Held",
    "merged": "Merged",
}


def node_label(node: Node) -> NodeLabel:
    if isinstance(node, Track):
        return _LABELS[node.status]
    if isinstance(node, Region):
        return "Room"
    return "Structure" if isinstance(node, Surface) else "Keyframe" if isinstance(node, Keyframe) else "Event"


def node_properties(node: Node) -> dict[str, Any]:
    """Every property that the library owns on this kind of node, None where it is unset."""
    if isinstance(node, Track):
        return _track_properties(node)
    if isinstance(node, Surface):
        return {"category": node.category, **box_properties(node.box)}
    if isinstance(node, Region):
        return {"category": node.category, "area": node.area, **_place("", node.center)}
    if isinstance(node, Keyframe):
        return {"timestamp": node.timestamp, "pose": list(node.pose), **_place("", node.position)}
    return {
        "kind": node.kind,
        "object_id": node.object_id,
        "category": node.category,
        "time": node.time,
        "revision": node.revision,
        "previous_category": node.previous_category,
        "other_id": node.other_id,
        "before_time": node.before_time,
        **_place("before_", node.before),
        **_place("after_", node.after),
    }


def box_properties(box: Box | None) -> dict[str, Any]:
    if box is None:
        return dict.fromkeys(BOX_KEYS)
    return dict(zip(BOX_KEYS, map(float, (*box.center, *box.size, box.yaw)), strict=True))


def _place(prefix: str, place: Vector | None) -> dict[str, Any]:
    return dict(zip((prefix + axis for axis in "xyz"), place or (None,) * 3, strict=True))


def _track_properties(track: Track) -> dict[str, Any]:
    relation, anchor = track.last_place or (None, None)
    return {
        "category": track.category,
        "label": track.label,
        "confidence": track.confidence,
        "vote_labels": list(track.votes),
        "vote_scores": list(track.votes.values()),
        **box_properties(track.box),
        "observations": track.observations,
        "views": track.views,
        "first_seen": track.first_seen,
        "last_seen": track.last_seen,
        "pinned": track.pinned,
        "keyframe": track.keyframe,
        "seen_inside": track.seen_inside or None,
        "merged_into": track.merged_into,
        "last_relation": relation,
        "last_anchor": anchor,
        "embedding": np.frombuffer(track.embedding, np.float32).tolist() if track.embedding else None,
    }


RESERVED_KEYS = frozenset({"id", "scene", *_track_properties(Track(0, "present", {"": 1.0}, "", None, 0, 0))})


def scene_object(scene: SceneMap, track: Track) -> SceneObject:
    assert track.status != "merged"
    box = track.box
    keyframe = scene.keyframes.get(track.keyframe or 0)
    return SceneObject(
        id=track.id,
        category=track.category,
        confidence=track.confidence,
        votes=dict(track.votes),
        center=track.center,
        size=box.size if box else None,
        yaw=box.yaw if box else 0.0,
        observations=track.observations,
        first_seen=track.first_seen,
        last_seen=track.last_seen,
        status=track.status,
        label=track.label,
        pinned=track.pinned,
        properties=dict(scene.extras.get(track.id, {})),
        embedding=tuple(np.frombuffer(track.embedding, np.float32).tolist()) or None,
        seen_from=tuple(keyframe.pose[row : row + 4] for row in range(0, 16, 4)) if keyframe else None,
    )


def structure_object(surface: Surface) -> SceneObject:
    box = surface.box
    return SceneObject(surface.id, surface.category, 1.0, {}, box.center, box.size, box.yaw, 0, 0.0, 0.0)


def snapshot(scene: SceneMap) -> Snapshot:
    tracks = (scene.tracks[id] for id in sorted(scene.tracks))
    return Snapshot(
        scene.revision,
        tuple(scene_object(scene, track) for track in tracks if track.status == "present"),
        tuple(structure_object(scene.surfaces[id]) for id in sorted(scene.surfaces)),
        tuple(scene.edges[pair] for pair in sorted(scene.edges)),
    )
