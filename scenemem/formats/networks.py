"""The present graph for NetworkX, GraphML and PyTorch Geometric."""

import json
import re
from pathlib import Path
from typing import Any

from scenemem.memory import SceneMemory
from scenemem.model.dump import GraphEdge, GraphNode
from scenemem.model.errors import MissingExtra, require
from scenemem.relations.vocabulary import FAMILY
from scenemem.store.copies import is_relation, predicate
from scenemem.store.queries import plain

KINDS = ("Object", "Structure", "Room")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def present(memory: SceneMemory) -> tuple[list[GraphNode], list[GraphEdge]]:
    """Objects, structure and rooms at one revision, and every edge among them."""
    dump = memory.dump()
    nodes = [node for node in dump.nodes if node.id > 0 and set(KINDS) & set(node.labels)]
    ids = {node.id for node in nodes}
    return nodes, [edge for edge in dump.edges if edge.subject in ids and edge.object in ids]


def to_networkx(memory: SceneMemory) -> Any:
    """A `MultiDiGraph` by id, with the graph's properties. Nodes also have `kind`, and edges `predicate`."""
    graph = require("networkx", "graphs").MultiDiGraph(name=memory.scene)
    nodes, edges = present(memory)
    graph.add_nodes_from(
        (node.id, plain(node.properties) | {"kind": next(kind for kind in KINDS if kind in node.labels)})
        for node in nodes
    )
    for edge in edges:
        name = predicate(edge) if is_relation(edge) else edge.type.lower()
        graph.add_edges_from([(edge.subject, edge.object, plain(edge.properties) | {"predicate": name})])
    return graph


def write_graphml(memory: SceneMemory, path: Path) -> None:
    graph = to_networkx(memory)
    for *_, properties in (*graph.nodes(data=True), *graph.edges(data=True)):
        properties.update({key: _scalar(value) for key, value in properties.items()})
    for number, (*_, properties) in enumerate(graph.edges(data=True)):
        properties["edge_id"] = number  # NetworkX would count from 0 for each pair, and ids must be unique
    require("networkx", "graphs").write_graphml(graph, path, edge_id_from_attribute="edge_id")


def _scalar(value: Any) -> Any:
    """GraphML has numbers, booleans and text."""
    if isinstance(value, int | float):
        return value
    text = json.dumps(value, default=str, ensure_ascii=False) if isinstance(value, list) else str(value)
    return _NOT_XML.sub("\ufffd", text)


def to_pyg(memory: SceneMemory) -> Any:
    """A `Data` of the objects that have a place, the structure, and their relations.

    `x` is (n, 7): centre, size and yaw. `y` indexes `categories`, `edge_type` indexes `predicates`, which
    starts with the seventeen relations, `edge_attr` is (m, 1) confidence, and `ids` are the memory's.
    """
    torch = require("torch", "pyg")
    try:
        data = require("torch_geometric.data", "pyg")
    except AttributeError as error:  # as PyG 2.8 does with a torch that has dropped TorchScript
        raise MissingExtra(
            f"torch-geometric does not work with torch {torch.__version__}: {error}"
        ) from error
    snapshot = memory.snapshot()
    boxes = {each.id: (each, each.box) for each in (*snapshot.objects, *snapshot.structure) if each.box}
    rows = {id: row for row, id in enumerate(boxes)}
    edges = [edge for edge in snapshot.relations if edge.subject in rows and edge.object in rows]
    categories = sorted({each.category for each, _ in boxes.values()})
    predicates = [*FAMILY, *sorted({edge.predicate for edge in edges} - set(FAMILY))]
    x = torch.tensor([(*box.center, *box.size, box.yaw) for _, box in boxes.values()]).reshape(-1, 7)
    ends = [[rows[edge.subject] for edge in edges], [rows[edge.object] for edge in edges]]
    return data.Data(
        x=x,
        pos=x[:, :3].clone(),
        y=torch.tensor([categories.index(each.category) for each, _ in boxes.values()], dtype=torch.long),
        edge_index=torch.tensor(ends, dtype=torch.long),
        edge_type=torch.tensor([predicates.index(edge.predicate) for edge in edges], dtype=torch.long),
        edge_attr=torch.tensor([edge.confidence for edge in edges]).reshape(-1, 1),
        ids=torch.tensor(list(rows), dtype=torch.long),
        categories=categories,
        predicates=predicates,
    )
