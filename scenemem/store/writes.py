"""A ChangeSet as statements in one transaction: for most frames, a single one."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from neo4j import Result, Session, Transaction

from scenemem.cypher import statement
from scenemem.model.changes import ChangeSet, EdgeChange, LinkChange, NodeChange, Operation
from scenemem.store.combining import ends_a_run
from scenemem.store.layout import NAMED_TYPE, NODE_LABELS, RELATIONSHIP_TYPES, ROOM_LINKS, with_names

BATCH_ROWS = 2000  # keeps each Bolt message to a few MB

# Each write finds its nodes by key. Planning it again as the graph grows would stall a frame for nothing.
_PLAN_ONCE = "CYPHER replan=skip\n"

_TYPES = {kind.lower(): kind for kind in RELATIONSHIP_TYPES}

Kind = tuple[str, ...]
"""A statement in cypher/writes/, then its labels or its type."""
Row = tuple[Kind, Any]

# A round trip costs more than many subqueries with no rows, and each new text has to be planned.
# So there are two texts: one for a frame that changes no edge, and one for any.
_QUIET: tuple[Kind, ...] = (
    ("update_nodes",),
    ("add_nodes", "Keyframe"),
    ("add_nodes", "Candidate"),
    ("remove_nodes",),
)
_ALL: tuple[Kind, ...] = (
    *(("update_nodes",), *(("add_nodes", label) for label in NODE_LABELS)),
    *(("remove_edges",), ("update_edges",), ("add_named_edges",)),
    *(("add_edges", kind) for kind in RELATIONSHIP_TYPES if kind != NAMED_TYPE),
    *(("remove_links",), *(("add_links", kind) for kind in ROOM_LINKS)),
    *(("relabel_nodes", "Candidate", "Object"), ("remove_nodes",)),
)


class _Batch(dict[str, Sequence[Any]]):
    """Rows travel in a map: Neo4j plans a statement anew for each size of each list among its values."""

    def __repr__(self) -> str:
        return "<rows>"  # the driver formats all that it sends, even with logging off


def is_one_statement(changes: ChangeSet) -> bool:
    """On Neo4j. No change takes more than two rows."""
    count = len(changes.nodes) + len(changes.edges) + len(changes.links)
    return 2 * count <= BATCH_ROWS and not ends_a_run(changes)


def apply(
    tx: Transaction | Session, scene: str, changes: ChangeSet, commit_id: str, *, on_neo4j: bool
) -> bool:
    """False, with nothing changed, if the scene is not at the revision before."""

    def run(text: str, **values: Any) -> Result:
        return tx.run(_PLAN_ONCE + text if on_neo4j else text, values, scene=scene)

    def send(text: str, rows: Sequence[Any]) -> None:
        for start in range(0, len(rows), BATCH_ROWS):
            run(text, batch=_Batch(rows=rows[start : start + BATCH_ROWS])).consume()

    batches = defaultdict(list)
    for kind, row in (*_nodes(scene, changes.nodes), *_edges(changes.edges), *_links(changes.links)):
        batches[_text(kind, on_neo4j)].append(row)
    first = changes.revision - len(changes.earlier_deltas)
    deltas = [
        {"revision": revision, "data": data or None}
        for revision, data in enumerate((*changes.earlier_deltas, changes.delta), first)
    ]
    quiet = batches.keys() <= set(_texts(_QUIET, on_neo4j))
    frame, parts = _frame(_QUIET if quiet else _ALL, on_neo4j)
    fits = sum(map(len, batches.values())) <= BATCH_ROWS
    rows = {f"r{number}": batches.pop(text, []) if fits else [] for number, text in enumerate(parts)}
    journal = run(
        frame,
        revision=changes.revision,
        commit=commit_id,
        count=len(deltas),
        properties=dict(changes.scene),
        batch=_Batch(rows, deltas=deltas),
    ).single()
    if journal is None:
        return False
    for text in dict.fromkeys((*_texts(_ALL, on_neo4j), *batches)) if batches else ():
        send(text, batches.get(text, ()))
    for node in changes.nodes:
        if node.merged_into is not None:
            _hand_over_edges(run, node)
    if changes.folded is not None:
        kept = [{"key": key, "data": data} for key, data in changes.folded.items() if data is not None]
        send(statement("writes/put_records"), kept)
        send(
            statement("writes/remove_records"), [key for key, data in changes.folded.items() if data is None]
        )
        run(statement("writes/fold"), revision=changes.revision, **journal).consume()
    return True


@cache
def _text(kind: Kind, dynamic: bool) -> str:
    """With its names written out, unless they can be `dynamic`."""
    names = iter(kind[1:])
    text = statement(f"writes/{kind[0]}")
    return text if dynamic else re.sub(r"\$\(row\.\w+\)", lambda _: next(names), text)


@cache
def _texts(kinds: tuple[Kind, ...], dynamic: bool) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_text(kind, dynamic) for kind in kinds))


@cache
def _frame(kinds: tuple[Kind, ...], dynamic: bool) -> tuple[str, tuple[str, ...]]:
    """The statement that raises the revision, and the parts in it. Their rows are the batch's r0, r1..."""
    parts = _texts(kinds, dynamic)
    head, end, tail = statement("writes/frame").rpartition("RETURN")
    numbered = (text.replace("$batch.rows", f"$batch.r{number}") for number, text in enumerate(parts))
    calls = (f"CALL {{\n{text}\n}}\n" for text in numbered)
    return re.sub(r"(?m)^//.*\n", "", "".join((head, *calls, end, tail))), parts


def _nodes(scene: str, nodes: Sequence[NodeChange]) -> Iterator[Row]:
    for node in nodes:
        id, label, previous = node.id, node.label, node.previous_label
        if node.operation is Operation.ADD:
            properties = {**node.properties, "scene": scene, "id": id}
            yield ("add_nodes", label), {"label": label, "properties": properties}
        elif node.operation is Operation.REMOVE:
            yield ("remove_nodes",), id
        else:
            if node.properties:
                yield ("update_nodes",), {"id": id, "properties": dict(node.properties)}
            if previous and previous != label:
                yield ("relabel_nodes", previous, label), {"id": id, "previous": previous, "label": label}


def _edges(edges: Sequence[EdgeChange]) -> Iterator[Row]:
    for edge in edges:
        kind = relationship_type(edge.predicate)
        row = {"subject": edge.subject, "object": edge.object, "type": kind, "confidence": edge.confidence}
        if edge.operation in (Operation.REMOVE, Operation.REPLACE):
            yield (
                ("remove_edges",),
                row | {"type": relationship_type(edge.previous_predicate or edge.predicate)},
            )
        if edge.operation is Operation.UPDATE:
            yield ("update_edges",), row
        elif edge.operation is not Operation.REMOVE and kind == NAMED_TYPE:
            yield ("add_named_edges",), row | {"family": edge.family, "name": edge.predicate}
        elif edge.operation is not Operation.REMOVE:
            yield ("add_edges", kind), row | {"family": edge.family}


def relationship_type(predicate: str) -> str:
    return _TYPES.get(predicate, NAMED_TYPE)


def _links(links: Sequence[LinkChange]) -> Iterator[Row]:
    for link in links:
        kind = ("add_links", link.type) if link.operation is Operation.ADD else ("remove_links",)
        yield kind, {"subject": link.subject, "type": link.type, "room": link.room}


def _hand_over_edges(run: Callable[..., Result], node: NodeChange) -> None:
    values = {"id": node.id, "heir": node.merged_into, "own_types": RELATIONSHIP_TYPES}
    for kind in run(statement("store/user_edge_types"), **values).value():
        for name in ("writes/move_outgoing_edges", "writes/move_incoming_edges"):
            run(with_names(name, type=kind), **values).consume()
