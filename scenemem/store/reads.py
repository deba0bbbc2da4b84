"""Reading a scene back."""

from typing import Any

import msgspec
from neo4j import Session, Transaction

from scenemem.cypher import statement
from scenemem.model.changes import FORMAT_VERSION, StoredNode, StoredScene
from scenemem.model.errors import StoreError
from scenemem.store.layout import NODE_LABELS, RELATIONSHIP_TYPES
from scenemem.store.queries import plain

# The store's own properties on the scene's node.
BOOKKEEPING = frozenset({"name", "revision", "format_version", "folded", "pruned", "clearing"})


def head(reader: Session | Transaction, scene: str) -> dict[str, Any] | None:
    """The properties of the scene's node, if it has one."""
    found = reader.run(statement("store/scene"), scene=scene).value()
    if found and found[0]["format_version"] > FORMAT_VERSION:
        raise StoreError(
            f"scene {scene!r} has format_version {found[0]['format_version']}, but this scenemem reads "
            f"up to {FORMAT_VERSION}: upgrade scenemem"
        )
    return found[0] if found else None


def journal(reader: Session | Transaction, scene: str, after: int, last: int) -> list[bytes]:
    """The entries that exist between two revisions, in order."""
    rows = reader.run(statement("store/deltas"), scene=scene, first=after + 1, last=last).values()
    return [bytes(data) for _, data in sorted(rows)]


def contents(tx: Transaction, scene: str, head: dict[str, Any], *, events: bool) -> StoredScene:
    """Consistent only if nobody commits meanwhile. Without `events`, those nodes come as their ids alone."""
    properties = {key: value for key, value in head.items() if key not in BOOKKEEPING}
    if head.get("clearing") or not head["revision"]:
        return StoredScene(head["revision"], properties, [], [], {}, [])
    nodes = [stored_node(*row) for row in tx.run(statement("store/nodes"), scene=scene, events=events)]
    if not events:  # they are half of all rows, and fusion follows no edit to one but its deletion
        [ids] = tx.run(statement("store/event_ids"), scene=scene).value()
        nodes += [StoredNode(id, "Event", {}) for id in ids]
    edges = tx.run(statement("store/edges"), scene=scene, own_types=RELATIONSHIP_TYPES).values()
    records = tx.run(statement("store/records"), scene=scene).values()
    return StoredScene(
        revision=head["revision"],
        properties=properties,
        nodes=sorted(filter(None, nodes), key=lambda node: node.id),
        edges=sorted(((a, predicate, b, weight) for a, predicate, b, weight in edges), key=lambda e: e[:3]),
        records={key: bytes(data) for key, data in sorted(records)},
        deltas=journal(tx, scene, head["folded"], head["revision"]),
    )


def stored_node(labels: list[str], properties: dict[str, Any]) -> StoredNode | None:
    """None for a node whose label a user has taken away."""
    label = next((label for label in NODE_LABELS if label in labels), None)
    del properties["scene"]
    # Users may have set dates or points in Cypher. The journal must be able to hold them.
    properties = msgspec.to_builtins(plain(properties), builtin_types=(bytes,))
    return StoredNode(properties.pop("id"), label, properties) if label else None
