"""Between the map and the store: a transaction's log becomes a `ChangeSet`, and stored scenes become maps."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from scenemem.fusion import journal, rooms
from scenemem.fusion.edits import forget, pin, place
from scenemem.fusion.public import (
    BOX_KEYS,
    RESERVED_KEYS,
    TRACK_KEYS,
    node_label,
    node_properties,
    track_values,
)
from scenemem.fusion.records import Header, Track
from scenemem.fusion.scene_map import Node, SceneMap
from scenemem.model.categories import normalize_category
from scenemem.model.changes import OTHER_FAMILY, ChangeSet, EdgeChange, NodeChange, Operation, StoredScene
from scenemem.model.errors import InputError
from scenemem.model.graph import Event, Relation
from scenemem.model.properties import checked_box
from scenemem.relations.vocabulary import FAMILY
from scenemem.spatial.tiles import edited


def close(scene: SceneMap, object_ids: Iterable[int | None] = (), *, journalled: bool = True) -> ChangeSet:
    """End the open transaction. A memory that keeps nothing needs no journal."""
    log = scene.log
    scene.revision += 1
    scene.unfolded.update(log.nodes, log.clouds, log.tiles)
    folds = scene.revision - scene.header.folded_at >= journal.FOLD_EVERY
    if folds:
        scene.header = replace(scene.header, folded_at=scene.revision)
    delta = journal.delta(scene) if journalled else b""
    if folds:
        journal.mark_folded(scene)

    touched = sorted(log.nodes.keys() | log.extras.keys())
    nodes = (
        _node_change(scene, id, log.nodes[id] if id in log.nodes else scene.node(id), log.extras.get(id))
        for id in touched
    )
    edges = (_edge_change(log.edges[pair], scene.edges.get(pair)) for pair in sorted(log.edges))
    return ChangeSet(
        scene.revision,
        nodes=tuple(filter(None, nodes)),
        edges=tuple(filter(None, edges)),
        events=tuple(scene.events[id] for id in touched if id in scene.events and log.nodes.get(id) is None),
        object_ids=tuple(object_ids),
        links=tuple(
            link for id in sorted(log.nodes) for link in rooms.link_changes(id, log.nodes[id], scene.node(id))
        ),
        scene=_differences(_scene_properties(log.header), _scene_properties(scene.header)),
        delta=delta,
        folded=journal.records(scene, log.folded) if folds and journalled else None,
    )


def whole(scene: SceneMap) -> ChangeSet:
    """The entire map as one transaction on an empty scene, which then stands at the map's revision."""
    scene.begin()
    scene.header = replace(scene.header, folded_at=scene.revision)
    ids = sorted(node.id for node in scene.nodes())
    return ChangeSet(
        1,
        nodes=tuple(filter(None, (_node_change(scene, id, None, None) for id in ids))),
        edges=tuple(filter(None, (_edge_change(None, edge) for _, edge in sorted(scene.edges.items())))),
        links=tuple(link for id in ids for link in rooms.link_changes(id, None, scene.node(id))),
        scene=_differences({}, _scene_properties(scene.header)) | {"revision": scene.revision},
        folded=journal.records(scene, [*ids, *scene.tiles]),
    )


def emptied(scene: SceneMap) -> SceneMap:
    empty = SceneMap()
    empty.revision, empty.header = scene.revision + 1, Header(next_id=scene.header.next_id)
    return empty


def reserve_ids(scene: SceneMap, earlier: SceneMap) -> None:
    scene.header = replace(scene.header, next_id=max(scene.header.next_id, earlier.header.next_id))


def replay(scene: SceneMap, delta: bytes) -> None:
    """Apply another writer's transaction."""
    scene.begin()
    entry, folded_at = journal.decode(delta), scene.header.folded_at
    _apply_geometry(scene, entry)
    for subject, object, predicate, confidence in entry.edges:
        scene.set_edge(
            (subject, object), Relation(subject, predicate, object, confidence) if predicate else None
        )
    for id, extras in entry.extras:
        scene.set_extras(id, extras)
    scene.revision += 1
    scene.unfolded.update(scene.log.nodes, scene.log.clouds, scene.log.tiles)
    if scene.header.folded_at != folded_at:
        journal.mark_folded(scene)


def restore(stored: StoredScene) -> SceneMap:
    scene = SceneMap()
    for _, record in sorted(stored.records.items()):
        _apply_geometry(scene, journal.decode(record))
    scene.begin()
    for delta in stored.deltas:
        _apply_geometry(scene, journal.decode(delta))
    scene.revision = stored.revision
    scene.header = replace(
        scene.header, next_id=max(scene.header.next_id, stored.properties.get("next_id", 1))
    )

    for node in stored.nodes:
        if node.id in scene.tracks:
            scene.set_extras(
                node.id, {key: node.properties[key] for key in node.properties.keys() - RESERVED_KEYS}
            )
    for subject, predicate, object, confidence in stored.edges:
        if scene.node(subject) and scene.node(object):
            scene.set_edge((subject, object), Relation(subject, predicate, object, confidence))
    scene.unfolded.update(scene.log.nodes, scene.log.clouds, scene.log.tiles)
    scene.begin()
    return scene


def adopt_edits(scene: SceneMap, stored: StoredScene, time: float) -> None:
    """Follow what users did in Cypher: a deleted node is forgotten, a category pinned, a box moved."""
    for id in sorted({node.id for node in scene.nodes()} - {node.id for node in stored.nodes}):
        forget(scene, id)
    for node in stored.nodes:
        category = node.properties.get("category")
        if (
            (region := scene.regions.get(node.id))
            and isinstance(category, str)
            and category != region.category
        ):
            rooms.rename(scene, region.id, category)
        if track := scene.tracks.get(node.id):
            own = list(map(node.properties.get, TRACK_KEYS))
            if own != track_values(track):
                _adopt(scene, track, dict(zip(TRACK_KEYS, own, strict=True)), time)


def _adopt(scene: SceneMap, track: Track, stored: Mapping[str, Any], time: float) -> None:
    """What makes no sense, such as a NaN or an edited vote, is put back as it was."""
    scene.log.stored[track.id] = stored
    scene.revise(track.id, seen_inside=stored["seen_inside"] is True)
    with suppress(InputError):
        if stored["category"] != track.category:
            pin(scene, track.id, normalize_category(stored["category"]), stored["category"], time)
    with suppress(InputError):
        values = [stored[key] for key in BOX_KEYS]
        box = checked_box(track.box, values[:3], values[3:6], values[6])
        if box is not None and box != track.box:
            place(scene, track.id, box, time)


def _apply_geometry(scene: SceneMap, entry: journal.Entry) -> None:
    scene.header = entry.header or scene.header
    if entry.whole_trail:
        scene.trail = []
    scene.trail.extend(entry.trail)
    for id, category, edit in entry.clouds:
        scene.edit_cloud(id, category, edit)
    for change in entry.tiles:
        scene.set_tile(change.key, edited(scene.tiles.get(change.key), change))
    for node in entry.nodes():
        scene.put(node)
    for id in entry.removed:
        scene.remove(id)


def _scene_properties(header: Header) -> dict[str, Any]:
    return {
        "next_id": header.next_id,
        "source_to_world": header.source_to_world and list(header.source_to_world),
    }


def _differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    changed = {key: value for key, value in after.items() if before.get(key) != value}
    return changed | dict.fromkeys(before.keys() - after.keys())


def _node_change(
    scene: SceneMap, id: int, before: Node | None, extras_before: Mapping[str, Any] | None
) -> NodeChange | None:
    node = scene.node(id)
    if node is None:
        return NodeChange(Operation.REMOVE, id, node_label(before)) if before else None
    label, extras = node_label(node), scene.extras.get(id, {})
    if before is None:
        return NodeChange(Operation.ADD, id, label, _differences({}, {**extras, **node_properties(node)}))
    if isinstance(before, Track) and isinstance(node, Track) and id not in scene.log.stored:
        rows = zip(TRACK_KEYS, track_values(before), track_values(node), strict=True)
        properties = {key: new for key, old, new in rows if old != new}
    else:
        properties = _differences(scene.log.stored.get(id) or node_properties(before), node_properties(node))
    if id in scene.log.extras:
        properties |= _differences(extras_before or {}, extras)
    previous_label = node_label(before)
    if not properties and previous_label == label:
        return None
    return NodeChange(
        Operation.REPLACE if "category" in properties and not isinstance(node, Event) else Operation.UPDATE,
        id,
        label,
        properties,
        None if previous_label == label else previous_label,
        survivor.id if "merged_into" in properties and (survivor := scene.resolve(id)) else None,
    )


def _edge_change(before: Relation | None, after: Relation | None) -> EdgeChange | None:
    edge = after or before
    if edge is None or before == after:
        return None
    previous = None
    if before is None or after is None:
        operation = Operation.ADD if before is None else Operation.REMOVE
    elif before.predicate == after.predicate:
        operation = Operation.UPDATE
    else:
        operation, previous = Operation.REPLACE, before.predicate
    return EdgeChange(
        operation,
        edge.subject,
        edge.predicate,
        edge.object,
        FAMILY.get(edge.predicate, OTHER_FAMILY),
        edge.confidence,
        previous,
    )
