"""The seams at which models and rules are injected."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.detections import Detections
from scenemem.model.frame import Frame
from scenemem.model.graph import Relation

Pair = tuple[int, int]


class Segmenter(Protocol):
    def __call__(self, frame: Frame, /) -> Detections: ...


class Body(NamedTuple):
    """An object, floor, wall or ceiling as relation rules see it.

    `points` are (n, 3) float32 samples of the surface seen so far, about `spacing` metres apart. There are
    none for structure, or for an object that was added as a box.
    """

    id: int
    category: str
    box: Box
    points: Array
    spacing: float


class SceneView(Protocol):
    """The present objects and structure, and their relations before this frame's update."""

    def body(self, id: int) -> Body | None:
        """None once it has left the scene."""

    def near(self, box: Box, margin: float) -> Sequence[Body]:
        """The bodies whose bounds come within `margin` metres of the box's, by id."""

    def relations_of(self, id: int) -> Iterable[Relation]:
        """The relations that have `id` at either end."""


class Relator(Protocol):
    def __call__(self, changed: Sequence[int], scene: SceneView, /) -> Mapping[Pair, Relation | None]:
        """The relation, or None, for each ordered pair that `changed` may have touched.

        `changed` holds bodies that are new, reshaped or relabelled, and the former partners of those that
        were relabelled or left; the edges of those last two are dropped already.
        """
