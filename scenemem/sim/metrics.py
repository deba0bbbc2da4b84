"""A scene graph against the truth. Only public categories, boxes and edges are read."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal, Self

import numpy as np
from scipy.optimize import linear_sum_assignment

from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.graph import Relation, SceneObject, Snapshot
from scenemem.relations.vocabulary import ANCHORING
from scenemem.sim.room import Thing, on_axes_of
from scenemem.sim.support import drawn_out
from scenemem.sim.truth import Edge, Structure

# A seen box is often a small part of the true one (a drawer's front), so overlap is asked one way only.
MARGIN = 0.1  # metres: half of an object's box must be this near the true box
AS_NEAR = 0.02  # metres: so that a duplicate of one drawer cannot stand in for the next
COVERAGE_WEIGHT = 0.1  # of two pieces of one thing, the larger is the match
RARE_COST, NO_MATCH = 1.0, 1e6
LATTICE = np.array(list(product(np.linspace(-0.4, 0.4, 5), repeat=3)))  # the middles of 125 cells of a box

Verdict = Literal["right", "wrong", "none"]


@dataclass(frozen=True)
class Counts:
    """A share of nothing is None."""

    right: int = 0
    false: int = 0
    missed: int = 0

    def __add__(self, other: Self) -> "Counts":
        return Counts(self.right + other.right, self.false + other.false, self.missed + other.missed)

    @property
    def predicted(self) -> int:
        return self.right + self.false

    @property
    def true(self) -> int:
        return self.right + self.missed

    @property
    def precision(self) -> float | None:
        return share(self.right, self.predicted)

    @property
    def recall(self) -> float | None:
        return share(self.right, self.true)

    @property
    def f1(self) -> float | None:
        return share(2 * self.right, self.predicted + self.true)


def share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


@dataclass(frozen=True)
class Matching:
    """`names` gives the thing that each matched object is. `counted` are the things that had to be found."""

    names: Mapping[int, str]
    counted: frozenset[str]
    false: tuple[SceneObject, ...]

    @property
    def ids(self) -> dict[str, int]:
        return {name: id for id, name in self.names.items()}

    @property
    def missed(self) -> list[str]:
        return sorted(self.counted.difference(self.names.values()))

    @property
    def counts(self) -> Counts:
        missed = len(self.missed)
        return Counts(len(self.counted) - missed, len(self.false), missed)


def match(objects: Sequence[SceneObject], things: Sequence[Thing], counted: Collection[str]) -> Matching:
    """Pair objects one to one with `things`, those that were seen at all, by category and place.

    An object that is paired with a thing outside `counted` is neither right nor false.
    """
    names: dict[int, str] = {}
    for category in sorted({thing.category for thing in things}):
        true = [drawn_out(thing) for thing in things if thing.category == category]
        found = [(o.id, box) for o in objects if o.category == category and (box := o.box)]
        costs = np.array([_costs(box, true, counted) for _, box in found]).reshape(len(found), len(true))
        for row, column in zip(*linear_sum_assignment(costs), strict=True):
            if costs[row, column] < NO_MATCH:
                names[found[row][0]] = true[column].name
    expected = frozenset(thing.name for thing in things if thing.name in counted)
    return Matching(names, expected, tuple(o for o in objects if o.id not in names))


def fits(box: Box, true: Box) -> bool:
    """Whether an object's box is in the place of a true one."""
    return bool(np.median(_distances(box, true)) <= MARGIN)


def _costs(box: Box, things: Sequence[Thing], counted: Collection[str]) -> Array:
    outside = np.array([_distances(box, t.box).mean() if fits(box, t.box) else np.inf for t in things])
    uncovered = np.array([_distances(thing.box, box).mean() for thing in things])
    rare = np.array([thing.name not in counted for thing in things])
    allowed = np.isfinite(outside) & (outside <= outside.min() + AS_NEAR)
    return np.where(allowed, outside + COVERAGE_WEIGHT * uncovered + RARE_COST * rare, NO_MATCH)


def _distances(box: Box, other: Box) -> Array:
    """From points all through `box` to the solid `other`."""
    local = on_axes_of(other, (LATTICE * box.size) @ box.rotation().T + box.center)
    return np.linalg.norm(np.maximum(np.abs(local) - np.array(other.size) / 2, 0), axis=1)


@dataclass(frozen=True)
class EdgeComparison:
    right: frozenset[Edge]
    false: tuple[Relation, ...]
    missed: frozenset[Edge]

    def by_predicate(self) -> dict[str, Counts]:
        counts: dict[str, Counts] = defaultdict(Counts)
        for edge in self.right:
            counts[edge.predicate] += Counts(right=1)
        for relation in self.false:
            counts[relation.predicate] += Counts(false=1)
        for edge in self.missed:
            counts[edge.predicate] += Counts(missed=1)
        return dict(counts)

    @property
    def counts(self) -> Counts:
        return Counts(len(self.right), len(self.false), len(self.missed))


def compare_edges(snapshot: Snapshot, matching: Matching, truth: Iterable[Edge]) -> EdgeComparison:
    """Ends and predicate must agree. Edges of false objects are false, those of missed ones missed."""
    ends: dict[int, str | Structure] = {piece.id: Structure(piece.category) for piece in snapshot.structure}
    ends.update(matching.names)

    def counts(edge: Edge) -> bool:
        return all(
            isinstance(end, Structure) or end in matching.counted for end in (edge.subject, edge.object)
        )

    expected = frozenset(filter(counts, truth))
    right, false = set(), []
    for relation in snapshot.relations:
        if relation.subject not in ends or relation.object not in ends:
            false.append(relation)
            continue
        edge = Edge(ends[relation.subject], relation.predicate, ends[relation.object])
        if edge in expected and edge not in right:
            right.add(edge)
        elif counts(edge):
            false.append(relation)
    return EdgeComparison(frozenset(right), tuple(false), expected - right)


def judge_supporters(
    relations: Iterable[Relation], matching: Matching, truth: Mapping[str, frozenset[str]]
) -> dict[str, Verdict]:
    """For each counted thing on a counted supporter. One that was missed has `none`."""
    holders = {matching.names.get(r.subject): r.object for r in relations if r.predicate in ANCHORING}

    def verdict(name: str) -> Verdict:
        if name not in holders:
            return "none"
        return "right" if matching.names.get(holders[name]) in truth[name] else "wrong"

    return {
        name: verdict(name) for name in truth if name in matching.counted and truth[name] & matching.counted
    }
