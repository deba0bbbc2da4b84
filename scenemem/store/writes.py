"""A ChangeSet as statements in one transaction. Nothing is sent for a kind of change that it lacks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from neo4j import Transaction

from scenemem.cypher import statement
from scenemem.model.changes import ChangeSet, EdgeChange, LinkChange, NodeChange, Operation
from scenemem.store.layout import NAMED_TYPE, RELATIONSHIP_TYPES, with_names

BATCH_ROWS = 2000  # keeps each Bolt message to a few MB

_TYPES = {kind.lower(): kind for kind in RELATIONSHIP_TYPES}

Batch = tuple[str, Sequence[Any]]  # a statement and its $rows


def apply(tx: Transaction, scene: str, changes: ChangeSet, commit_id: str) -> bool:
    """False if the scene is not at the revision before, in which case the caller must roll back."""
    updates = [
        {"id": node.id, "properties": dict(node.properties)}
        for node in changes.nodes
        if node.operation in (Operation.UPDATE, Operation.REPLACE) and node.properties
    ]
    frame = {
        "scene": scene,
        "revision": changes.revision,
        "commit": commit_id,
        "delta": changes.delta or None,
        "properties": dict(changes.scene),
        "updates": updates[:BATCH_ROWS],
    }
    journal = tx.run(statement("writes/frame"), frame).single()
    if journal is None:
        return False
    _send(tx, scene, [(statement("writes/update_nodes"), updates[BATCH_ROWS:])])
    _send(
        tx, scene, [*_additions(scene, changes.nodes), *_edges(changes.edges), *_relabellings(changes.nodes)]
    )
    _send(tx, scene, list(_links(changes.links)))
    for node in changes.nodes:
        if node.merged_into is not None:
            _hand_over_edges(tx, scene, node)
    removed = [node.id for node in changes.nodes if node.operation is Operation.REMOVE]
    _send(tx, scene, [(statement("writes/remove_nodes"), removed)])
    if changes.folded is not None:
        kept = [{"key": key, "data": data} for key, data in changes.folded.items() if data is not None]
        dropped = [key for key, data in changes.folded.items() if data is None]
        _send(
            tx,
            scene,
            [(statement("writes/put_records"), kept), (statement("writes/remove_records"), dropped)],
        )
        tx.run(statement("writes/fold"), dict(journal), scene=scene, revision=changes.revision).consume()
    return True


def _send(tx: Transaction, scene: str, batches: list[Batch]) -> None:
    for text, rows in batches:
        for start in range(0, len(rows), BATCH_ROWS):
            tx.run(text, scene=scene, rows=rows[start : start + BATCH_ROWS]).consume()


def _additions(scene: str, nodes: Sequence[NodeChange]) -> Iterator[Batch]:
    by_label = defaultdict(list)
    for node in nodes:
        if node.operation is Operation.ADD:
            by_label[node.label].append({**node.properties, "scene": scene, "id": node.id})
    for label, rows in by_label.items():
        yield with_names("writes/add_nodes", label=label), rows


def _relabellings(nodes: Sequence[NodeChange]) -> Iterator[Batch]:
    by_labels = defaultdict(list)
    for node in nodes:
        stays = node.operation in (Operation.UPDATE, Operation.REPLACE)
        if stays and node.previous_label and node.previous_label != node.label:
            by_labels[node.previous_label, node.label].append(node.id)
    for (previous, label), ids in by_labels.items():
        yield with_names("writes/relabel_nodes", previous=previous, label=label), ids


def _edges(edges: Sequence[EdgeChange]) -> Iterator[Batch]:
    removed, updated, added = [], [], defaultdict(list)
    for edge in edges:
        ends = {"subject": edge.subject, "object": edge.object}
        if edge.operation in (Operation.REMOVE, Operation.REPLACE):
            removed.append(ends | {"type": relationship_type(edge.previous_predicate or edge.predicate)})
        if edge.operation in (Operation.ADD, Operation.REPLACE):
            added[relationship_type(edge.predicate)].append(
                ends | {"family": edge.family, "name": edge.predicate, "confidence": edge.confidence}
            )
        if edge.operation is Operation.UPDATE:
            updated.append(ends | {"type": relationship_type(edge.predicate), "confidence": edge.confidence})
    yield statement("writes/remove_edges"), removed
    yield statement("writes/update_edges"), updated
    for kind, rows in added.items():
        yield (
            with_names("writes/add_named_edges" if kind == NAMED_TYPE else "writes/add_edges", type=kind),
            rows,
        )


def relationship_type(predicate: str) -> str:
    return _TYPES.get(predicate, NAMED_TYPE)


def _links(links: Sequence[LinkChange]) -> Iterator[Batch]:
    batches = defaultdict(list)
    for link in links:
        name = "writes/add_links" if link.operation is Operation.ADD else "writes/remove_links"
        batches[name, link.type].append({"subject": link.subject, "room": link.room})
    for (name, kind), rows in batches.items():
        yield with_names(name, type=kind), rows


def _hand_over_edges(tx: Transaction, scene: str, node: NodeChange) -> None:
    values = {"scene": scene, "id": node.id, "heir": node.merged_into, "own_types": RELATIONSHIP_TYPES}
    for kind in tx.run(statement("store/user_edge_types"), values).value():
        for name in ("writes/move_outgoing_edges", "writes/move_incoming_edges"):
            tx.run(with_names(name, type=kind), values).consume()
