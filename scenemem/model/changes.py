"""What fusion decides and the store applies."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from scenemem.model.graph import Event
from scenemem.model.operation import Operation

FORMAT_VERSION = 1
OTHER_FAMILY = "other"  # of predicates outside the vocabulary

NodeLabel = Literal["Object", "Candidate", "Gone", "Held", "Merged", "Structure", "Event", "Keyframe", "Room"]
OBJECT_LABELS = frozenset({"Object", "Candidate", "Gone", "Held"})


@dataclass(frozen=True, slots=True)
class NodeChange:
    """One node's change. All nodes of a scene share one series of ids.

    ADD creates the node. UPDATE, and REPLACE (a new category), set `properties` and leave all others; None
    unsets one. Either may move the node from `previous_label` to `label`, keeping its edges. With
    `merged_into`, the edges that users gave it go to that node. REMOVE deletes it with its edges.
    """

    operation: Operation
    id: int
    label: NodeLabel
    properties: Mapping[str, Any] = field(default_factory=dict)
    previous_label: NodeLabel | None = None
    merged_into: int | None = None


@dataclass(frozen=True, slots=True)
class EdgeChange:
    """One ordered pair's change. UPDATE sets the confidence; REPLACE drops `previous_predicate`."""

    operation: Operation
    subject: int
    predicate: str
    object: int
    family: str
    confidence: float
    previous_predicate: str | None = None


@dataclass(frozen=True, slots=True)
class LinkChange:
    """An edge to a room is added or removed: IN_ROOM from an object, or OPENS_TO from another room."""

    operation: Operation
    subject: int
    type: str
    room: int


@dataclass(frozen=True)
class ChangeSet:
    """One transaction: it takes the scene from `revision - 1` to `revision`.

    A node or an ordered pair occurs at most once. `object_ids` has an id, or None, for each detection.
    The last four fields are the store's: `scene` holds properties to set on the `:Scene` node, `delta`
    is this revision's entry in the journal of geometry and fusion state, and `folded`, when not None,
    brings the stored records up to this revision (None deletes a key). With `earlier_deltas`, it stands
    for as many revisions before this one too.
    """

    revision: int
    nodes: tuple[NodeChange, ...] = ()
    edges: tuple[EdgeChange, ...] = ()
    events: tuple[Event, ...] = ()
    object_ids: tuple[int | None, ...] = ()
    links: tuple[LinkChange, ...] = ()
    scene: Mapping[str, Any] = field(default_factory=dict, repr=False)
    delta: bytes = field(default=b"", repr=False)
    folded: Mapping[int, bytes | None] | None = field(default=None, repr=False)
    earlier_deltas: tuple[bytes, ...] = field(default=(), repr=False)

    @property
    def objects(self) -> tuple[NodeChange, ...]:
        """The changes to `:Object` nodes alone."""
        return tuple(node for node in self.nodes if "Object" in (node.label, node.previous_label))


@dataclass(frozen=True, slots=True)
class StoredNode:
    id: int
    label: NodeLabel
    properties: Mapping[str, Any]


@dataclass(frozen=True)
class StoredScene:
    """A scene as the database holds it at one revision.

    `nodes` come without `id` and `scene` in their properties. `edges` are the library's own, as (subject,
    predicate, object, confidence). `records` stand at the last fold; `deltas` lead on to `revision`.
    """

    revision: int
    properties: Mapping[str, Any]
    nodes: list[StoredNode]
    edges: list[tuple[int, str, int, float]]
    records: Mapping[int, bytes]
    deltas: list[bytes]
