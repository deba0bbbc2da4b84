"""A whole scene, apart from any database."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

SCENE_ID = 0


class GraphNode(msgspec.Struct, frozen=True):
    """The library's nodes have their ids, the `:Scene` node has 0, and users' own nodes count from -1."""

    id: int
    labels: list[str]
    properties: dict[str, Any] = {}


class GraphEdge(msgspec.Struct, frozen=True):
    subject: int
    type: str
    object: int
    properties: dict[str, Any] = {}


@dataclass(frozen=True, repr=False)
class Dump:
    """The graph as Cypher sees it at one revision, and the `records` of geometry and fusion state."""

    revision: int
    nodes: Sequence[GraphNode]
    edges: Sequence[GraphEdge]
    records: Mapping[int, bytes]
