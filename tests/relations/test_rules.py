import random
from collections import Counter

import numpy as np
import pytest

from scenemem.model.box import Box
from scenemem.model.protocols import Body
from scenemem.relations.rules import RuleRelator, relate_all
from scenemem.relations.vocabulary import ANCHORING, FAMILY, INVERSE
from tests.relations.bodies import NO_POINTS, ROOM, TABLE, block, patch, small


class Scene:
    """A `SceneView` that drives the relator as the protocol says."""

    def __init__(self):
        self.bodies, self.edges, self.visited = {}, {}, set()

    def body(self, id):
        return self.bodies.get(id)

    def near(self, box, margin):
        low, high = np.array(box.bounds(margin))
        bounds = {id: body.box.bounds() for id, body in sorted(self.bodies.items())}
        ids = [id for id, (a, b) in bounds.items() if (a <= high).all() and (b >= low).all()]
        self.visited.update(ids)
        return [self.bodies[id] for id in ids]

    def relations_of(self, id):
        return [relation for pair, relation in self.edges.items() if id in pair]

    def change(self, *bodies, leaving=()):
        relabelled = [b.id for b in bodies if self.bodies.get(b.id, b).category != b.category]
        changed = {body.id for body in bodies}
        for id in (*leaving, *relabelled):
            for relation in self.relations_of(id):
                del self.edges[relation.subject, relation.object]
                changed |= {relation.subject, relation.object}
        self.bodies.update({body.id: body for body in bodies})
        self.bodies = {id: body for id, body in self.bodies.items() if id not in leaving}
        self.edges.update(RuleRelator()(sorted(changed - set(leaving)), self))
        self.edges = {pair: relation for pair, relation in sorted(self.edges.items()) if relation}

    def predicate(self, *pair):
        return self.edges[pair].predicate if pair in self.edges else None


SIZES = {
    "table": (1.2, 0.8, 0.75), "counter top": (2, 0.6, 0.9), "chair": (0.5, 0.5, 0.9), "sofa": (2, 0.9, 0.8),
    "cabinet": (0.5, 0.4, 0.6), "drawer": (0.4, 0.3, 0.2), "sink": (0.5, 0.4, 0.2), "faucet": (0.1, 0.2, 0.2),
    "mug": (0.1, 0.1, 0.1), "bowl": (0.25, 0.25, 0.1), "plate": (0.25, 0.25, 0.02), "book": (0.3, 0.2, 0.03),
    "painting": (0.6, 0.03, 0.5), "poster": (0.5, 0.01, 0.5), "window": (1, 0.1, 1), "gizmo": (0.4, 0.3, 0.6),
}  # fmt: skip


def random_body(rng, id, others):
    """Mostly on, in or beside another body, so that claims compete."""
    if id == 103:
        return ROOM[1]._replace(
            id=id, box=Box((rng.uniform(0, 3), 0, 1.3), (3, 0.02, 2.6), rng.uniform(-4, 4))
        )
    if id >= 100:
        box = ROOM[id - 100].box
        center = np.add(box.center, [rng.uniform(-5, 5), rng.gauss(0, 0.1), rng.gauss(0, 0.02)])
        return ROOM[id - 100]._replace(box=Box(tuple(center.tolist()), box.size))
    category = rng.choice(list(SIZES))
    size = tuple(side * rng.uniform(0.7, 1.3) for side in SIZES[category])
    x, y, bottom = rng.uniform(0, 3), rng.choice([0.05, rng.uniform(0, 2)]), rng.choice([0, 0, 1.3])
    if (objects := [body.box for body in others if body.id < 100]) and rng.random() < 0.7:
        box = rng.choice(objects)
        x, y = (box.center[axis] + rng.gauss(0, box.size[axis] / 3) for axis in (0, 1))
        bottom = rng.choice([box.top, box.top, box.bottom, box.center[2]]) + rng.gauss(0, 0.015)
    box = Box((x, y, bottom + size[2] / 2), size, rng.choice([0, rng.uniform(-3, 3)]))
    top = patch((-size[0] / 2, size[0] / 2), (-size[1] / 2, size[1] / 2), size[2] / 2)
    points = (top @ box.rotation().T + box.center).astype(np.float32)
    return Body(id, category, box, rng.choice([points, NO_POINTS]), 0.04)


def test_updates_give_what_relating_the_whole_scene_gives():
    predicates = set()
    for seed in range(12):
        rng, scene = random.Random(seed), Scene()
        for _ in range(50):
            ids = rng.sample([*range(22), 100, 101, 102, 103], rng.randint(1, 4))
            leaving = [ids.pop()] if rng.random() < 0.3 else []
            bodies = [random_body(rng, id, scene.bodies.values()) for id in ids]
            if rng.random() < 0.7:  # reshaped or moved, but not relabelled
                bodies = [b._replace(category=scene.bodies.get(b.id, b).category) for b in bodies]
            scene.change(*bodies, leaving=leaving)
            assert list(scene.edges.values()) == relate_all(scene.bodies.values())
            check_invariants(scene)
            predicates |= {relation.predicate for relation in scene.edges.values()}
    assert predicates == set(FAMILY)


def check_invariants(scene):
    anchors = Counter(r.subject for r in scene.edges.values() if r.predicate in ANCHORING)
    assert set(anchors.values()) <= {1}
    for relation in scene.edges.values():
        assert relation.confidence * 20 == pytest.approx(round(relation.confidence * 20))
        back = scene.predicate(relation.object, relation.subject)
        if relation.predicate == "has_on_top":
            assert FAMILY[back] == "on"
        else:
            assert back == INVERSE.get(relation.predicate)


def test_a_table_seen_after_its_mug_gets_the_mug():
    scene = Scene()
    scene.change(small(2, "mug", 0.7, 1.5, 0.75))
    scene.change(TABLE)
    assert (scene.predicate(2, 1), scene.predicate(1, 2)) == ("standing_on", "has_on_top")


def test_close_by_follows_a_changed_supporter():
    scene = Scene()
    scene.change(TABLE, small(2, "mug", 0.7, 1.5, 0.77), small(3, "apple", 1.0, 1.5, 0.75))
    assert scene.predicate(2, 3) == "close_by"
    scene.change(small(4, "plate", 0.7, 1.5, 0.75, (0.2, 0.2, 0.02)))
    assert (scene.predicate(2, 4), scene.predicate(2, 3)) == ("standing_on", None)
    scene.change(leaving=[4])
    assert (scene.predicate(2, 1), scene.predicate(2, 3)) == ("standing_on", "close_by")


def test_an_update_does_not_look_at_the_rest_of_the_house():
    scene = Scene()
    floor = block(100, "floor", (-1, 99), (-1, 9), (-0.02, 0))
    scene.change(floor, TABLE, *(small(n, "chair", 3.0 * n, 2, 0) for n in range(3, 30)))
    scene.visited.clear()
    scene.change(TABLE, small(2, "mug", 0.7, 1.5, 0.75))
    assert scene.visited == {1, 2, 100}


def test_an_empty_scene_has_no_relations():
    assert relate_all([]) == []
