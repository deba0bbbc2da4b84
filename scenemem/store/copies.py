"""Reading and overwriting a whole scene, with all that users added to it in Cypher."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from neo4j import Transaction
from neo4j.graph import Node

from scenemem.cypher import statement
from scenemem.model.changes import ChangeSet, StoredScene
from scenemem.model.dump import SCENE_ID, Dump, GraphEdge, GraphNode
from scenemem.store import reads, writes
from scenemem.store.layout import MARKER, NAMED_TYPE, NODE_LABELS, RELATIONSHIP_TYPES, ROOM_LINKS, with_names

Graph = tuple[list[GraphNode], list[GraphEdge]]

_RELATION_KEYS = frozenset({"family", "confidence", "name"})
_UNLABELLED = "Vertex"  # what the local engine calls a node that was given no label


def read(tx: Transaction, scene: str, stored: StoredScene, *, all_users_nodes: bool) -> Graph:
    """Of users' own nodes, those with an edge to the scene, unless all are asked for."""
    nodes = [GraphNode(SCENE_ID, ["Scene"], dict(stored.properties))]
    if not stored.records and not stored.deltas and not all_users_nodes:
        return nodes, []
    known = {node.id for node in stored.nodes}
    for labels, properties in tx.run(statement("store/nodes"), scene=scene, events=True):
        own = {key: value for key, value in properties.items() if key not in ("id", "scene")}
        if properties["id"] in known:
            nodes.append(GraphNode(properties["id"], sorted(set(labels) - {MARKER}), own))
    edges = [GraphEdge(*row) for row in tx.run(statement("copies/edges"), scene=scene)]

    numbers: dict[str, int] = {}

    def number(node: Node) -> int:
        if MARKER in node.labels:
            return node["id"]
        if node.element_id not in numbers:
            numbers[node.element_id] = -1 - len(numbers)
            nodes.append(GraphNode(numbers[node.element_id], _labels(node), dict(node)))
        return numbers[node.element_id]

    for name in ("copies/edges_to_others", "copies/scene_edges"):
        for id, outgoing, kind, properties, theirs in tx.run(statement(name), scene=scene):
            subject, object = (id, number(theirs)) if outgoing else (number(theirs), id)
            edges.append(GraphEdge(subject, kind, object, properties))
    for node in tx.run(statement("copies/users_nodes")).value() if all_users_nodes else ():
        number(node)
    if numbers:
        among = tx.run(statement("copies/edges_among"), elements=list(numbers))
        edges += [GraphEdge(numbers[a], kind, numbers[b], properties) for a, kind, b, properties in among]
    ids = {node.id for node in nodes}
    return nodes, [edge for edge in edges if edge.subject in ids and edge.object in ids]


def graph_of(whole: ChangeSet) -> Graph:
    """What `read` would find once this had been applied to an empty scene."""
    scene = {key: value for key, value in whole.scene.items() if key not in reads.BOOKKEEPING}
    nodes = [GraphNode(node.id, [node.label], dict(node.properties)) for node in whole.nodes]
    edges = [GraphEdge(link.subject, link.type, link.room) for link in whole.links]
    for edge in whole.edges:
        kind = writes.relationship_type(edge.predicate)
        name = {"name": edge.predicate} if kind == NAMED_TYPE else {}
        properties = {"family": edge.family, "confidence": edge.confidence, **name}
        edges.append(GraphEdge(edge.subject, kind, edge.object, properties))
    return [GraphNode(SCENE_ID, ["Scene"], scene), *nodes], edges


def stored_scene(dump: Dump) -> StoredScene:
    """The library's part of a dump."""
    rows = ((node.labels, {**node.properties, "id": node.id, "scene": ""}) for node in dump.nodes)
    nodes = [reads.stored_node(labels, properties) for labels, properties in rows if properties["id"] > 0]
    edges = [
        (edge.subject, predicate(edge), edge.object, edge.properties.get("confidence", 1.0))
        for edge in dump.edges
        if is_relation(edge)
    ]
    return StoredScene(dump.revision, {}, list(filter(None, nodes)), edges, dump.records, [])


def is_relation(edge: GraphEdge) -> bool:
    return (
        edge.type in RELATIONSHIP_TYPES and "family" in edge.properties and min(edge.subject, edge.object) > 0
    )


def predicate(edge: GraphEdge) -> str:
    return edge.properties.get("name", "related_to") if edge.type == NAMED_TYPE else edge.type.lower()


def additions(dump: Dump, whole: ChangeSet, own_keys: Mapping[int, frozenset[str]]) -> Graph:
    """The rest of a dump: what `whole` does not write. `own_keys` are the library's on each of its nodes."""
    written: dict[int, Mapping[str, Any]] = {
        SCENE_ID: {},
        **{node.id: node.properties for node in whole.nodes},
    }
    own_keys = {**own_keys, SCENE_ID: reads.BOOKKEEPING | {"next_id", "source_to_world"}}
    nodes = [node for node in dump.nodes if node.id < 0]
    present = written.keys() | {node.id for node in nodes}
    for node in dump.nodes:
        if node.id in written:
            labels = [label for label in node.labels if label not in (*NODE_LABELS, "Scene")]
            properties = {
                key: value
                for key, value in node.properties.items()
                if key not in own_keys[node.id] and not _same(value, written[node.id].get(key))
            }
            if labels or properties:
                nodes.append(GraphNode(node.id, labels, properties))
    rooms = {node.id for node in dump.nodes if "Room" in node.labels and node.id > 0}
    edges = [
        edge
        for edge in dump.edges
        if {edge.subject, edge.object} <= present
        and not (is_relation(edge) and edge.properties.keys() <= _RELATION_KEYS)
        and not (
            edge.type in ROOM_LINKS and edge.subject > 0 and edge.object in rooms and not edge.properties
        )
    ]
    return nodes, edges


def overwrite(
    tx: Transaction, scene: str, changes: ChangeSet, commit_id: str, *, on_neo4j: bool, added: Graph
) -> bool:
    """Like `writes.apply`, but whatever the scene held goes first."""
    found = tx.run(statement("writes/raise_revision"), scene=scene).value()
    if not found or found[0]["revision"] != changes.revision:
        return False
    reset = dict.fromkeys(found[0].keys() - reads.BOOKKEEPING) | {"revision": changes.revision - 1}
    tx.run(statement("writes/set_scene"), scene=scene, properties=reset).consume()
    for kind in ("nodes", "records", "deltas"):
        while tx.run(statement(f"writes/clear_{kind}"), scene=scene, limit=writes.BATCH_ROWS).value()[0]:
            pass
    elements = {SCENE_ID: tx.run(statement("copies/detach_scene"), scene=scene).value()[0]}
    if not writes.apply(tx, scene, changes, commit_id, on_neo4j=on_neo4j):
        return False
    _add(tx, scene, elements, *added)
    return True


def _add(
    tx: Transaction,
    scene: str,
    elements: dict[int, str],
    nodes: Sequence[GraphNode],
    edges: Sequence[GraphEdge],
) -> None:
    ids = {node.id for node in nodes} | {id for edge in edges for id in (edge.subject, edge.object)}
    elements |= dict(tx.run(statement("copies/elements"), scene=scene, ids=sorted(ids)).values())
    existing = dict(_twins(tx, [node for node in nodes if node.id < 0]))
    elements |= existing
    for node in (each for each in nodes if each.id not in existing):
        labels = list(node.labels)
        if node.id < 0:
            create = with_names("copies/create_node", label=labels.pop()) if labels else None
            elements[node.id] = tx.run(create or statement("copies/create_bare_node")).value()[0]
        element = elements[node.id]
        tx.run(statement("copies/set_properties"), element=element, properties=node.properties).consume()
        for label in labels:  # the local engine gives a node a new element id with each label
            elements[node.id] = tx.run(
                with_names("copies/set_label", label=label), element=elements[node.id]
            ).value()[0]
    for edge in edges:
        if not {edge.subject, edge.object} <= existing.keys():
            text = with_names(f"copies/{'annotate' if is_relation(edge) else 'create'}_edge", type=edge.type)
            ends = {"subject": elements[edge.subject], "object": elements[edge.object]}
            tx.run(text, ends, properties=edge.properties).consume()


def _twins(tx: Transaction, nodes: Sequence[GraphNode]) -> Iterator[tuple[int, str]]:
    """Users' nodes that this database holds already, so that an import does not double them."""
    found: dict[str, list[str]] = {}
    for label in sorted({min(node.labels, default="") for node in nodes}):
        text = with_names("copies/labelled", label=label) if label else statement("copies/users_nodes")
        for each in tx.run(text).value():
            if min(_labels(each), default="") == label:
                found.setdefault(_likeness(_labels(each), each), []).append(each.element_id)
    for node in nodes:
        if twins := found.get(_likeness(node.labels, node.properties)):
            yield node.id, twins.pop()


def _labels(node: Node) -> list[str]:
    return sorted(node.labels - {_UNLABELLED})


def _likeness(labels: Sequence[str], properties: Any) -> str:
    return repr((sorted(labels), sorted(properties.items())))


def _same(a: object, b: object) -> bool:
    return repr(a) == repr(b)  # a point equals the list of its numbers, and a NaN equals nothing
