"""Bodies as the network's input: nodes, proposed edges, and batches of both."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from scenemem.learning.lsgpn.camera import Camera
from scenemem.learning.lsgpn.measures import PAIR_MEASURES, box_table, measure
from scenemem.learning.lsgpn.settings import PREDICATES, Architecture
from scenemem.model.arrays import Array
from scenemem.model.graph import Relation
from scenemem.model.protocols import Body
from scenemem.relations.traits import traits_of

UNKNOWN = 0  # as a category, and as a hint
TRAITS, EDGE_MEASURES = 26, PAIR_MEASURES + 2
_FLAGS = (
    *("furniture", "fixture", "deep", "unit", "carrier", "topless"),
    *("board", "legged", "soft", "vessel", "enclosure", "hosts", "names", "on_ceiling", "structure"),
)
STRUCTURE_TRAIT = _FLAGS.index("structure")
_PLACEMENTS = ("standing_on", "sitting_on", "lying_on")
_HANGINGS = ("hanging_on", "fixed_on", "pasted_on", "embedded_on")


class Graphs(NamedTuple):
    """One frame or several: N nodes and E proposals, of which 2k and 2k + 1 are each other's reverse."""

    points: Tensor
    """(N, points, 3), about the body's centre."""
    places: Tensor
    """(N, 5): the centre, from the camera, and the yaw's cosine and sine."""
    categories: Tensor
    traits: Tensor
    node_measures: Tensor
    edges: Tensor
    """(E, 2): subject and object."""
    edge_measures: Tensor
    hints: Tensor
    """(E,): the rules' predicate, counted from 1, or UNKNOWN."""

    def to(self, device: torch.device) -> "Graphs":
        return Graphs(*(tensor.to(device) for tensor in self))


def batched(frames: Sequence[Graphs]) -> Graphs:
    starts = np.cumsum([0, *(len(frame.places) for frame in frames[:-1])]).tolist()
    shifted = (f._replace(edges=f.edges + start) for f, start in zip(frames, starts, strict=True))
    return Graphs(*map(torch.cat, zip(*shifted, strict=True)))


class Proposer:
    """Turns bodies into `Graphs`. `prior` is the paper's R x N x N counts, with `none` as relation 0."""

    def __init__(self, architecture: Architecture, prior: Array) -> None:
        self._architecture = architecture
        self._numbers = {name: number for number, name in enumerate(architecture.categories, 1)}
        related = prior[1:].sum(axis=0) > 0
        self._plausible = related | related.T
        self._plausible[UNKNOWN] = self._plausible[:, UNKNOWN] = True

    def number(self, category: str) -> int:
        """`office chairs` count as `chair`."""
        names = (category.replace(" ", ""), *traits_of(category).names)
        return next((self._numbers[name] for name in names if name in self._numbers), UNKNOWN)

    def __call__(
        self,
        bodies: Sequence[Body],
        scores: Sequence[float],
        camera: Camera,
        hints: Iterable[Relation] | None = None,
    ) -> Graphs:
        names = [body.category for body in bodies]
        numbers = np.array([self.number(name) for name in names], np.int64)
        kinds = np.array([names.index(name) for name in names], np.int64)
        nodes, pairs, gaps = measure(bodies, scores, kinds, camera)
        edges = self._proposals(bodies, numbers, gaps)
        ends = edges.tolist()
        kinship = np.array([_kinship(names[a], names[b]) for a, b in ends]).reshape(-1, 2)
        boxes = box_table(bodies)
        points = [_sampled(body, self._architecture.points) for body in bodies]
        return Graphs(
            _floats(np.reshape(points, (-1, self._architecture.points, 3))),
            _floats(np.hstack([boxes[:, :3] - camera.pose[3::4], boxes[:, 6:8]])),
            torch.from_numpy(numbers),
            _floats(np.reshape([_traits(name) for name in names], (-1, TRAITS))),
            _floats(nodes),
            torch.from_numpy(edges),
            _floats(np.hstack([pairs[edges[:, 0], edges[:, 1]], kinship])),
            torch.tensor(_hinted(bodies, ends, hints), dtype=torch.int64),
        )

    def _proposals(self, bodies: Sequence[Body], numbers: Array, gaps: Array) -> Array:
        proposed = self._plausible[np.ix_(numbers, numbers)]
        if self._architecture.always_proposed is not None:
            proposed |= gaps <= self._architecture.always_proposed
        structure = np.array([traits_of(body.category).structure for body in bodies], bool)
        pairs = np.argwhere(np.triu(proposed & np.isfinite(gaps) & ~np.outer(structure, structure)))
        return np.stack([pairs, pairs[:, ::-1]], axis=1).reshape(-1, 2)


def _hinted(bodies: Sequence[Body], ends: list[list[int]], hints: Iterable[Relation] | None) -> list[int]:
    if hints is None:
        return [UNKNOWN] * len(ends)
    said = {(each.subject, each.object): PREDICATES.index(each.predicate) for each in hints}
    return [1 + said.get((bodies[a].id, bodies[b].id), 0) for a, b in ends]


def _sampled(body: Body, count: int) -> Array:
    """Evenly through its samples, which repeat if they are few. Structure has none, so its corners serve."""
    points = body.points if len(body.points) else body.box.corners()
    return points[np.arange(count) * len(points) // count] - np.array(body.box.center)


@lru_cache(maxsize=4096)
def _traits(category: str) -> tuple[bool, ...]:
    """The rule tables know more names than the training rooms hold."""
    traits = traits_of(category)
    return (
        *(bool(getattr(traits, flag)) for flag in _FLAGS),
        *(traits.large is size for size in (True, False)),
        *(traits.placement == predicate for predicate in _PLACEMENTS),
        *(traits.on_wall == predicate for predicate in _HANGINGS),
        *(category == name for name in ("floor", "wall")),
    )


@lru_cache(maxsize=65536)
def _kinship(subject: str, object: str) -> tuple[bool, bool]:
    """Whether they are of a kind, and whether the first can belong to the second."""
    return subject == object, any(name in traits_of(subject).hosts for name in traits_of(object).names)


def _floats(values: Array) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(values, np.float32))
