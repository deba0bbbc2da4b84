"""The seam for relation predictors, with predictors that say what the test tells them to."""

import subprocess
import sys

import numpy as np
import pytest

import scenemem as sm
from scenemem.model.local_graph import GraphVectors
from tests.boxworld import MUG, STOOL, TABLE, around, eventful, one, shot, state, triples, walk

ROOM = [TABLE, MUG, STOOL]
ON_TABLE = ("mug", "standing_on", "dining table", 0.9)
BOTH_WAYS = {("mug", "standing_on", "dining table"), ("dining table", "has_on_top", "mug")}


class Told:
    """Says `facts`, by category, and gives everything the embedding `vector`."""

    def __init__(self, *facts, vector=None):
        self.facts, self.vector = facts, vector

    def __call__(self, scene):
        self.scene, ids = scene, {body.category: body.id for body in scene.bodies}
        said = [sm.Relation(ids[s], p, ids[o], c) for s, p, o, c in self.facts if s in ids and o in ids]
        if self.vector is None:
            return sm.LocalGraph(said)
        vector = np.add(self.vector, scene.frame.timestamp)
        pairs = [pair for r in said for pair in ((r.subject, r.object), (r.object, r.subject))]
        return sm.LocalGraph(
            said, GraphVectors(dict.fromkeys(ids.values(), vector), dict.fromkeys(pairs, vector))
        )


def operations(memory, told, *facts):
    told.facts = facts
    return sorted((edge.operation, edge.predicate) for edge in memory.observe(*shot(ROOM)).edges)


def test_the_papers_preset_adds_updates_and_replaces_as_the_last_frame_says():
    memory = sm.SceneMemory(":memory:", preset="paper", relations=(told := Told()))
    assert operations(memory, told, ("stool", "close_by", "dining table", 0.9)) == [("ADD", "close_by")] * 2
    assert (
        operations(memory, told, ("dining table", "close_by", "stool", 0.6)) == [("UPDATE", "close_by")] * 2
    )
    assert [edge.confidence for edge in memory.relations()] == [0.6, 0.6]
    assert operations(memory, told) == []
    replaced = operations(memory, told, ("stool", "below", "dining table", 0.5))
    assert replaced == [("REPLACE", "above"), ("REPLACE", "below")]


def test_by_default_one_bad_view_only_casts_doubt():
    memory = sm.SceneMemory(":memory:", relations=(told := Told()))
    operations(memory, told, ON_TABLE)
    operations(memory, told, ("mug", "inside", "stool", 0.5))
    assert triples(memory) == BOTH_WAYS
    assert {edge.confidence for edge in memory.relations()} == {0.63}
    operations(memory, told, ("mug", "inside", "stool", 0.5))
    assert triples(memory) == {("mug", "inside", "stool")}
    assert operations(memory, told) == [("REMOVE", "inside")]


def test_an_edge_is_not_doubted_while_one_end_is_undetected():
    memory = sm.SceneMemory(":memory:", relations=Told(ON_TABLE))
    walk(memory, ROOM)
    walk(memory, [TABLE.called(None), MUG], [5])
    assert [edge.confidence for edge in memory.relations()] == [0.9, 0.9]


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ([ON_TABLE, ("mug", "inside", "stool", 0.8)], BOTH_WAYS),
        ([ON_TABLE, ("dining table", "close_by", "mug", 0.8)], BOTH_WAYS),
        ([ON_TABLE, ("dining table", "has_on_top", "mug", 1.0)], BOTH_WAYS),
        (
            [("stool", "has_on_top", "mug", 1)],
            {("stool", "has_on_top", "mug"), ("mug", "sitting_on", "stool")},
        ),
        ([("mug", "inside", "floor", 0.9), ("floor", "part_of", "stool", 0.9)], set()),
        (
            [ON_TABLE, ("dining table", "part_of", "stool", 0.8), ("stool", "inside", "mug", 0.7)],
            BOTH_WAYS | {("dining table", "part_of", "stool")},
        ),
    ],
)
def test_contradictions_are_settled_by_confidence(facts, expected):
    memory = sm.SceneMemory(":memory:", relations=Told(*facts))
    walk(memory, ROOM, [0, 30])
    assert triples(memory) == expected


def test_edges_never_dangle_and_leave_with_a_move():
    memory = sm.SceneMemory(
        ":memory:",
        relations=(told := Told(ON_TABLE, ("stool", "near", "bowl", 1), ("stool", "near", "mug", 1))),
    )
    for frame in eventful():
        memory.observe(*frame)
        nodes = {each.id for each in memory.objects() + memory.structure()}
        assert {id for edge in memory.relations() for id in (edge.subject, edge.object)} <= nodes
    assert triples(memory) == BOTH_WAYS
    assert told.scene.detections.categories[told.scene.masks[0][0]] == told.scene.bodies[0].category
    memory.update(one(memory, "mug"), center=(3, 3, 0.06))
    assert triples(memory) == set()


def test_a_correction_keeps_the_rules_edges():
    told = Told(("stool", "facing", "mug", 0.7))
    told.keeps_rules = True
    memory = sm.SceneMemory(":memory:", relations=told)
    walk(memory, ROOM, [0])
    assert {("stool", "facing", "mug"), ("dining table", "has_on_top", "mug")} <= triples(memory)


def test_embeddings_are_moving_averages_that_start_afresh_with_a_new_predicate():
    memory = sm.SceneMemory(":memory:", relations=(told := Told(ON_TABLE, vector=[0.0])))
    memory.observe(*shot(ROOM, time=10))
    memory.observe(*shot(ROOM, time=20))
    mug, table = one(memory, "mug").id, one(memory, "dining table").id
    assert memory.graph_vectors().nodes[mug] == pytest.approx([19])
    assert memory.graph_vectors().edges[mug, table] == pytest.approx([19])
    assert memory.local_graph.vectors.nodes[mug] == pytest.approx([20])
    told.facts = [("mug", "inside", "dining table", 1.0)]
    memory.observe(*shot(ROOM, time=30))
    assert memory.graph_vectors().edges == {(mug, table): pytest.approx([30])}


def test_edges_and_embeddings_survive_reopening_with_any_predicate(engine):
    def told(step):
        named = ("mug", "Next To" if step < 3 else "it's `far` from", "credit card", 0.8 + step / 100)
        return Told(ON_TABLE, named, ("stool", "supported_by", "floor", 0.7), vector=[1.0, 2.0])

    def everything(memory):
        vectors = memory.graph_vectors()
        return state(memory), {key: v.tolist() for key, v in (vectors.nodes | vectors.edges).items()}

    unbroken = sm.SceneMemory(":memory:", relations=(predictor := Told(vector=[1.0, 2.0])))
    for step, frame in enumerate(eventful()[:5]):
        predictor.facts = told(step).facts
        unbroken.observe(*frame)
        with sm.SceneMemory(**engine, relations=told(step)) as memory:
            memory.observe(*frame)
    with sm.SceneMemory(**engine) as memory:
        assert everything(memory) == everything(unbroken)
        assert len(memory.graph_vectors().edges) == len(memory.relations()) == 5
        rows = memory.query(
            "MATCH (:Object {scene: $scene})-[r:RELATED_TO]->() RETURN r.name AS n, r.family AS f"
        )
        assert rows == [{"n": "it's_`far`_from", "f": "other"}]
        memory.observe(*shot([TABLE], around(90)), held=[one(memory, "mug")])
        assert "mug" not in {subject for subject, _, _ in triples(memory)}


@pytest.mark.parametrize(
    ("predictor", "message"),
    [
        (lambda scene: [], "must return a LocalGraph"),
        (lambda scene: sm.LocalGraph([(1, "above", 2)]), "holds Relations"),
        (lambda scene: sm.LocalGraph([sm.Relation(1, "above", 999)]), "does not join"),
        (Told(("mug", "above", "mug", 1)), "does not join"),
        (Told(("mug", "above", "stool", float("nan"))), "from 0 to 1"),
        (Told(("mug", " ", "stool", 1)), "empty"),
        (Told(ON_TABLE, vector=[float("inf")]), "finite"),
    ],
)
def test_a_bad_prediction_is_refused_and_changes_nothing(predictor, message):
    memory = sm.SceneMemory(":memory:", relations=predictor)
    with pytest.raises(sm.InputError, match=message):
        walk(memory, ROOM, [0])
    assert (memory.revision, memory.objects()) == (0, [])


def test_an_unknown_name_lists_the_known_and_makes_no_folder(tmp_path):
    with pytest.raises(sm.InputError, match="rules, lsgpn"):
        sm.SceneMemory(tmp_path / "memory", relations="guess")
    assert not list(tmp_path.iterdir())


def test_without_torch_the_rules_work_and_a_model_names_its_extra():
    script = (
        "import sys; sys.modules['torch'] = None; import scenemem as sm; sm.SceneMemory(':memory:'); "
        "print('opened'); sm.SceneMemory(':memory:', relations='lsgpn')"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "opened\n"
    assert "MissingExtra: this needs the 'learn' extra" in result.stderr
