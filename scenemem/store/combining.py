"""Consecutive ChangeSets as one. What a later one undoes is never written."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from scenemem.model.changes import ChangeSet, EdgeChange, LinkChange, NodeChange, Operation
from scenemem.model.protocols import Pair


def ends_a_run(changes: ChangeSet) -> bool:
    """A fold, and a merge's handing over of edges, act on the graph as it stands at their revision."""
    return changes.folded is not None or any(node.merged_into is not None for node in changes.nodes)


def combined(run: Sequence[ChangeSet]) -> ChangeSet:
    """Each revision keeps its entry in the journal. None but the last may be one that ends a run."""
    if len(run) == 1:
        return run[0]
    *earlier, last = run
    return ChangeSet(
        last.revision,
        nodes=_nodes(node for each in run for node in each.nodes),
        edges=_edges(edge for each in run for edge in each.edges),
        links=_links(link for each in run for link in each.links),
        scene={key: value for each in run for key, value in each.scene.items()},
        delta=last.delta,
        folded=last.folded,
        earlier_deltas=tuple(each.delta for each in earlier),
    )


def _nodes(changes: Iterable[NodeChange]) -> tuple[NodeChange, ...]:
    net: dict[int, NodeChange] = {}
    for change in changes:
        first = net.pop(change.id, None)
        added = first is not None and first.operation is Operation.ADD
        if first is None or (change.operation is Operation.REMOVE and not added):
            net[change.id] = change
        elif change.operation is not Operation.REMOVE:
            properties = {**first.properties, **change.properties}
            if added:
                properties = {key: value for key, value in properties.items() if value is not None}
            net[change.id] = NodeChange(
                first.operation,
                change.id,
                change.label,
                properties,
                None if added else first.previous_label or first.label,
                change.merged_into,
            )
    return tuple(net.values())


def _edges(changes: Iterable[EdgeChange]) -> tuple[EdgeChange, ...]:
    stored: dict[Pair, str | None] = {}
    latest: dict[Pair, EdgeChange] = {}
    for change in changes:
        pair, added = (change.subject, change.object), change.operation is Operation.ADD
        stored.setdefault(pair, None if added else change.previous_predicate or change.predicate)
        latest[pair] = change
    return tuple(filter(None, (_from(stored[pair], change) for pair, change in latest.items())))


def _from(stored: str | None, change: EdgeChange) -> EdgeChange | None:
    """What takes a pair from its `stored` predicate to where `change` leaves it."""
    if change.operation is Operation.REMOVE:
        return replace(change, predicate=stored) if stored else None
    if stored in (None, change.predicate):
        operation = Operation.UPDATE if stored else Operation.ADD
        return replace(change, operation=operation, previous_predicate=None)
    return replace(change, operation=Operation.REPLACE, previous_predicate=stored)


def _links(changes: Iterable[LinkChange]) -> tuple[LinkChange, ...]:
    """A link is added and removed by turns."""
    net: dict[tuple[int, str, int], LinkChange] = {}
    for change in changes:
        key = change.subject, change.type, change.room
        if net.pop(key, None) is None:
            net[key] = change
    return tuple(net.values())
