"""The map's records as users see them: graph nodes with properties, and `SceneObject`s."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from scenemem.fusion.records import Keyframe, Track
from scenemem.fusion.scene_map import Node, SceneMap
from scenemem.fusion.structure import Surface
from scenemem.model.box import Box, Vector
from scenemem.model.changes import NodeLabel
from scenemem.model.graph import SceneObject, Snapshot
from scenemem.model.squares import square_of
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
        return dict(zip(TRACK_KEYS, track_values(node), strict=True))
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
    return dict(zip(BOX_KEYS, _box_values(box), strict=True))


def _box_values(box: Box | None) -> Iterable[float | None]:
    return (None,) * len(BOX_KEYS) if box is None else map(float, (*box.center, *box.size, box.yaw))


def _place(prefix: str, place: Vector | None) -> dict[str, Any]:
    return dict(zip((prefix + axis for axis in "xyz"), place or (None,) * 3, strict=True))


TRACK_KEYS = (
    *("category", "label", "confidence", "vote_labels", "vote_scores", *BOX_KEYS, "observations", "views"),
    *("first_seen", "last_seen", "pinned", "keyframe", "seen_inside", "merged_into"),
    *("last_relation", "last_anchor", "embedding", "grid_square"),
)
RESERVED_KEYS = frozenset({"id", "scene", *TRACK_KEYS})


def track_values(track: Track) -> list[Any]:
    """In the order of `TRACK_KEYS`."""
    return [
        track.category,
        track.label,
        track.confidence,
        list(track.votes),
        list(track.votes.values()),
        *_box_values(track.box),
        track.observations,
        track.views,
        track.first_seen,
        track.last_seen,
        track.pinned,
        track.keyframe,
        track.seen_inside or None,
        track.merged_into,
        *(track.last_place or (None, None)),
        np.frombuffer(track.embedding, np.float32).tolist() if track.embedding else None,
        track.box and square_of(track.box),
    ]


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
