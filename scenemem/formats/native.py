"""Our own JSON: the graph as lists that people can read, and all that fusion needs to go on."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from scenemem.formats import values
from scenemem.formats.imported import Imported
from scenemem.fusion.public import BOX_KEYS
from scenemem.memory import SceneMemory
from scenemem.model.dump import SCENE_ID, Dump, GraphEdge, GraphNode
from scenemem.model.errors import InputError
from scenemem.model.properties import checked_box
from scenemem.store.copies import is_relation, predicate
from scenemem.store.layout import MARKER

NAME = "scenemem"
FORMAT_VERSION = 1


class _Document(msgspec.Struct):
    format: Literal["scenemem"]
    format_version: int
    scene: str
    revision: int
    nodes: list[GraphNode]
    edges: list[GraphEdge]
    state_sha256: str
    state: dict[int, bytes]


def write(memory: SceneMemory, path: Path) -> None:
    dump = memory.dump()
    document = _Document(
        "scenemem",
        FORMAT_VERSION,
        memory.scene,
        dump.revision,
        [_converted(node, values.to_json) for node in dump.nodes],
        [_converted(edge, values.to_json) for edge in dump.edges],
        _checksum(dump.records),
        dict(dump.records),
    )
    fields = (f'"{name}": {_by_line(value)}' for name, value in msgspec.to_builtins(document).items())
    path.write_text("{\n" + ",\n".join(fields) + "\n}\n", encoding="utf-8")


def matches(content: Any) -> bool:
    return isinstance(content, dict) and content.get("format") == NAME


def read(content: Any) -> Imported:
    if isinstance(version := content.get("format_version"), int) and version > FORMAT_VERSION:
        raise InputError(
            f"it has format_version {version}, but we read up to {FORMAT_VERSION}: upgrade scenemem"
        )
    document = msgspec.json.decode(msgspec.json.encode(content), type=_Document)  # refuses broken text too
    if _checksum(document.state) != document.state_sha256:
        raise InputError("its `state` has been changed or damaged")
    if not 0 <= document.revision < 2**53:
        raise InputError(f"{document.revision} is not a revision")
    if repeated := [id for id, count in Counter(node.id for node in document.nodes).items() if count > 1]:
        raise InputError(f"several nodes have the id {repeated[0]}")
    nodes = [node for node in document.nodes if node.id <= SCENE_ID or node.id in document.state]
    ids = {node.id for node in nodes}
    edges = [edge for edge in document.edges if edge.subject in ids and edge.object in ids]
    _check(nodes, edges)
    dump = Dump(
        document.revision,
        [_converted(node, values.from_json) for node in nodes],
        [_converted(edge, values.from_json) for edge in edges],
        document.state,
    )
    left_out = Counter({"nodes with no record in `state`": len(document.nodes) - len(nodes)})
    left_out["edges to missing nodes"] = len(document.edges) - len(edges)
    left_out["edits that make no valid box"] = sum(map(_has_bad_box, nodes))
    return Imported(NAME, dump, dict(+left_out))


def _has_bad_box(node: GraphNode) -> bool:
    box: list[Any] = [node.properties.get(key) for key in BOX_KEYS]
    if node.id <= SCENE_ID or "vote_labels" not in node.properties or box == [None] * len(box):
        return False
    try:
        checked_box(None, box[:3], box[3:6], box[6])
    except InputError:
        return True
    return False


def _check(nodes: list[GraphNode], edges: list[GraphEdge]) -> None:
    for name in {label for node in nodes for label in node.labels} | {edge.type for edge in edges}:
        if not name or not name.isprintable() or name.startswith(MARKER):
            raise InputError(f"{name!r} cannot be a label or an edge's type")
    placed = {
        node.id for node in nodes if {"Object", "Structure", "Candidate", "Gone", "Held"} & {*node.labels}
    }
    for edge in filter(is_relation, edges):
        if not (
            {edge.subject, edge.object} <= placed
            and isinstance(edge.properties.get("confidence", 1.0), int | float)
            and isinstance(predicate(edge), str)
        ):
            raise InputError(
                f"the {edge.type} from {edge.subject} to {edge.object} must join objects or structure, "
                "and have a number as its confidence"
            )


def _converted[Part: (GraphNode, GraphEdge)](part: Part, convert: Callable[[Any], Any]) -> Part:
    properties = sorted(part.properties.items())
    return replace(part, properties={key: convert(value) for key, value in properties if value is not None})


def _checksum(records: Mapping[int, bytes]) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(sorted(records.items()))).hexdigest()


def _by_line(value: Any) -> str:
    """One node, edge or record a line, for grep and diff."""
    if isinstance(value, list):
        return "[\n" + ",\n".join(json.dumps(item, ensure_ascii=False) for item in value) + "\n]"
    return json.dumps(value, ensure_ascii=False, indent=0)
