"""The seam for models that predict relations one frame at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from scenemem.model.arrays import Array
from scenemem.model.detections import Detections
from scenemem.model.frame import Frame
from scenemem.model.graph import Relation
from scenemem.model.protocols import Body, Pair


@dataclass(frozen=True)
class LocalScene:
    """What one frame shows. The four sequences run in step: objects first, then floors, walls and ceilings.

    `bodies` have this frame's points and boxes; in a memory, their ids and categories are the memory's.
    `scores` say how sure each category is. `masks` are each body's indices into `detections`, none for
    structure. `remembered` are the same bodies with all that earlier frames have shown of them.
    """

    frame: Frame
    detections: Detections | None
    bodies: Sequence[Body]
    scores: Sequence[float]
    masks: Sequence[tuple[int, ...]]
    remembered: Sequence[Body]


@dataclass(frozen=True)
class GraphVectors:
    """Embeddings of a graph's nodes, by id, and of its edges, by subject and object."""

    nodes: Mapping[int, Array] = field(default_factory=dict)
    edges: Mapping[Pair, Array] = field(default_factory=dict)


@dataclass(frozen=True)
class LocalGraph:
    """Relations between the bodies of a `LocalScene`, by their ids. Edges that run back may be left out."""

    relations: Sequence[Relation]
    vectors: GraphVectors = field(default_factory=GraphVectors)


class RelationPredictor(Protocol):
    """One with the attribute `keeps_rules = True` corrects the geometric rules; others replace them."""

    def __call__(self, scene: LocalScene, /) -> LocalGraph: ...
