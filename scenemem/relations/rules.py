"""Relations from geometry, for a whole scene or for what one frame changed.

A thing's anchor depends only on the bodies that it reaches, and a pair's relation only on the two bodies and
their anchors. So an update is local, and gives what `relate_all` gives.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from scenemem.model.box import Box
from scenemem.model.graph import Relation
from scenemem.model.protocols import Body, Pair, SceneView
from scenemem.relations.anchors import Claim, claim
from scenemem.relations.layout import arrange
from scenemem.relations.shape import Shape
from scenemem.relations.vocabulary import ANCHORING, INVERSE


class RuleRelator:
    """The geometric rules as a `Relator`. It keeps nothing between calls."""

    def __call__(self, changed: Sequence[int], scene: SceneView, /) -> Mapping[Pair, Relation | None]:
        return _Update(scene).run(changed)


def relate_all(bodies: Iterable[Body]) -> list[Relation]:
    """Every relation among `bodies`, ordered by subject and object."""
    scene = _UnrelatedScene(bodies)
    edges = _Update(scene).run(list(scene.bodies))
    return [relation for _, relation in sorted(edges.items()) if relation]


class _Update:
    """One call's work, and what it has looked up so far."""

    def __init__(self, scene: SceneView) -> None:
        self.scene = scene
        self.shapes: dict[int, Shape] = {}
        self.nearby: dict[int, list[Shape]] = {}
        self.neighbours: dict[int, list[Shape]] = {}
        self.claims: dict[Pair, Claim | None] = {}
        self.anchors: dict[int, Relation | None] = {}
        self.edges: dict[Pair, Relation | None] = {}

    def run(self, changed: Sequence[int]) -> dict[Pair, Relation | None]:
        stale = {body.id: self.shape(body) for body in map(self.scene.body, changed) if body is not None}
        dependants = {
            thing.id: (thing, holder)
            for holder in stale.values()
            for thing in self.dependants(holder)
            if thing.id not in stale
        }
        walls = {id for id, shape in stale.items() if shape.body.category == "wall"}
        for shape in stale.values():
            self.anchors[shape.id] = self.choose_anchor(shape, self.around(shape))
        for thing, holder in dependants.values():
            before = self.anchor(thing)
            self.anchors[thing.id] = self.choose_anchor(thing, self.around(thing, holder))
            # Which way a wall faces decides what is close by round its corner.
            if self.anchors[thing.id] != before or (before is not None and before.object in walls):
                stale[thing.id] = thing

        for id in stale:
            for old in self.scene.relations_of(id):
                self.edges[old.subject, old.object] = None
                if old.predicate in ANCHORING:
                    self.anchors.setdefault(old.subject, old)
        for shape in stale.values():
            for other in self.around(shape):
                if other.id not in stale:
                    self.relate(*((shape, other) if shape.id < other.id else (other, shape)))
                elif shape.id < other.id:
                    self.relate(shape, other)
        return self.edges

    def shape(self, body: Body) -> Shape:
        shape = self.shapes.get(body.id)
        if shape is None:
            shape = self.shapes[body.id] = Shape(body)
        return shape

    def around(self, shape: Shape, holder: Shape | None = None) -> list[Shape]:
        """The bodies that `shape` reaches. The search around its holder has often found them already."""
        found = self.neighbours.get(shape.id)
        if found is None:
            if holder is not None and holder.sees_all_around(shape):
                nearby = self.nearby[holder.id]
            else:
                nearby = self.nearby[shape.id] = list(
                    map(self.shape, self.scene.near(shape.surroundings(), 0.0))
                )
            found = self.neighbours[shape.id] = list(filter(shape.reaches, nearby))
        return found

    def claim(self, thing: Shape, holder: Shape) -> Claim | None:
        pair = thing.id, holder.id
        if pair not in self.claims:
            self.claims[pair] = claim(thing, holder)
        return self.claims[pair]

    def dependants(self, holder: Shape) -> list[Shape]:
        """The things whose anchor may change because `holder` did."""
        held = {
            old.subject: old
            for old in self.scene.relations_of(holder.id)
            if old.object == holder.id and old.predicate in ANCHORING
        }
        things = []
        for thing in self.around(holder):
            new = self.claim(thing, holder)
            if new is None:
                continue
            old = held.pop(thing.id, None)
            # A floor's claim is as strong as before if it reads the same, and floors hold whole houses.
            if holder.body.category == "floor" and old == _relation(thing, new):
                self.anchors[thing.id] = old
            else:
                things.append(thing)
        return things + [self.shape(body) for body in map(self.scene.body, held) if body is not None]

    def choose_anchor(self, thing: Shape, holders: list[Shape]) -> Relation | None:
        best = max(filter(None, [self.claim(thing, holder) for holder in holders]), default=None)
        return best and _relation(thing, best)

    def anchor(self, thing: Shape) -> Relation | None:
        id = thing.id
        if id not in self.anchors:
            stored = self.scene.relations_of(id)
            self.anchors[id] = next((r for r in stored if r.subject == id and r.predicate in ANCHORING), None)
        return self.anchors[id]

    def holder(self, anchor: Relation) -> Shape:
        body = self.scene.body(anchor.object)
        assert body is not None, "a body's edges leave with it"
        return self.shape(body)

    def relate(self, first: Shape, second: Shape) -> None:
        relation = self.holds(first, second) or self.holds(second, first) or arrange(first, second, self)
        if relation is not None:
            subject, object = relation.subject, relation.object
            self.edges[subject, object] = relation
            if back := INVERSE.get(relation.predicate):
                self.edges[object, subject] = Relation(object, back, subject, relation.confidence)

    def holds(self, holder: Shape, thing: Shape) -> Relation | None:
        # Anything that `holder` holds has had its anchor looked up by now.
        anchor = self.anchors.get(thing.id)
        return anchor if anchor is not None and anchor.object == holder.id else None


def _relation(thing: Shape, claim: Claim) -> Relation:
    return Relation(thing.id, claim.predicate, claim.holder, claim.confidence)


class _UnrelatedScene:
    """A `SceneView` of bodies that have no relations yet."""

    def __init__(self, bodies: Iterable[Body]) -> None:
        self.listed = sorted(bodies, key=lambda body: body.id)
        self.bodies = {body.id: body for body in self.listed}
        self.bounds = np.array([body.box.bounds() for body in self.listed]).reshape(-1, 2, 3)

    def body(self, id: int) -> Body | None:
        return self.bodies.get(id)

    def near(self, box: Box, margin: float) -> list[Body]:
        low, high = box.bounds(margin)
        hits = ((self.bounds[:, 0] <= high) & (self.bounds[:, 1] >= low)).all(axis=1)
        return [self.listed[index] for index in np.flatnonzero(hits)]

    def relations_of(self, id: int) -> Iterable[Relation]:
        return ()
