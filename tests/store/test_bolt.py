"""Commits, loads and the journal, on both engines."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest

from scenemem.model.changes import FORMAT_VERSION, ChangeSet, NodeChange
from scenemem.model.errors import InputError, ReadOnlyError, StoreError
from scenemem.store import bolt, writes
from scenemem.store.bolt import StaleRevision
from scenemem.store.layout import NODE_LABELS, RELATIONSHIP_TYPES
from tests.store.samples import REMOVE, REPLACE, UPDATE, add, commit, edge, nodes, update


def test_a_new_scene_is_empty_at_revision_zero(store):
    scene = store.load()
    assert (scene.revision, scene.properties, scene.nodes, scene.edges) == (0, {}, [], [])
    assert store.revision() == 0
    assert store.deltas(0) == []
    assert store.scene in store.scenes()


def test_values_come_back_exactly(store):
    values = {
        "floats": [0.1, 1.0, 1e-300, math.pi],
        "whole_floats": [1.0, 2.0],
        "ints": [1, 2**40],
        "x": 0.1 + 0.2,
        "whole": 2.0,
        "time": 1_700_000_000.123456,
        "big": 2**62,
        "flag": True,
        "empty": [],
        "category": 'it\'s a "mug" `}) DETACH DELETE n // é😀',
        "lookalikes": ["#1:0", "2020-01-01", "12"],
        "rid": "#1:0",
    }
    blob = bytes(range(256)) * 1000
    commit(store, add(1, **values), add(2), scene=values, delta=blob, folded={-1: blob, 7: b""})
    commit(store, update(2, **values), delta=blob)
    scene = store.load()
    for found in (scene.nodes[0].properties, scene.nodes[1].properties, scene.properties):
        assert repr(sorted(found.items())) == repr(sorted(values.items()))
    assert (scene.records, scene.deltas) == ({-1: blob, 7: b""}, [blob])


def test_nodes_are_added_updated_and_removed(store):
    commit(store, *(add(id, label, a=1, b=2) for id, label in enumerate(NODE_LABELS)), edge(0, "above", 1))
    assert [label for label, _ in nodes(store).values()] == list(NODE_LABELS)
    commit(store, update(0, a=1.5, b=None, c="new"), NodeChange(REMOVE, 1, "Candidate"))
    assert nodes(store)[0] == ("Object", {"a": 1.5, "c": "new"})
    assert 1 not in nodes(store)
    assert store.load().edges == []


def test_every_relationship_type_is_stored(store):
    edges = [edge(0, kind.lower(), id) for id, kind in enumerate(RELATIONSHIP_TYPES, start=1)]
    commit(store, *map(add, range(len(edges) + 1)), *edges)
    assert set(store.load().edges) == {(0, change.predicate, change.object, 0.5) for change in edges}


def test_edge_changes_leave_a_users_edges_alone(store):
    commit(store, *map(add, range(4)), *(edge(0, "above", id) for id in (1, 2, 3)))
    store.query(
        "MATCH (a:Object {scene: $scene, id: 0}), (b:Object {scene: $scene}) WHERE b.id > 0 "
        "CREATE (a)-[:ABOVE {mine: true}]->(b)",
        write=True,
    )
    commit(
        store,
        edge(0, "above", 1, UPDATE, confidence=0.9),
        edge(0, "standing_on", 2, REPLACE, previous="above"),
        edge(0, "above", 3, REMOVE),
    )
    assert store.load().edges == [(0, "above", 1, 0.9), (0, "standing_on", 2, 0.5)]
    mine = store.query("MATCH (:Object {scene: $scene})-[r {mine: true}]->() RETURN r")
    assert mine == [{"r": {"type": "ABOVE", "mine": True}}] * 3


def test_label_changes_keep_edges_and_what_users_added(store):
    commit(store, add(1, "Candidate", category="mug"), add(2, "Candidate"), edge(1, "above", 2))
    store.query(
        "MATCH (a:Candidate {scene: $scene, id: 1}), (b:Candidate {scene: $scene, id: 2}) "
        "CREATE (a)-[:LIKES {much: 2}]->(b) SET a.owner = 'me', a:Favourite",
        write=True,
    )
    for previous, label in [("Candidate", "Object"), ("Object", "Gone"), ("Gone", "Object")]:
        commit(store, update(1, label, previous, step=label), update(2, label, previous))
        assert nodes(store)[1] == (label, {"category": "mug", "owner": "me", "step": label})
        assert store.load().edges == [(1, "above", 2, 0.5)]
        liked = store.query(
            "MATCH (:Favourite {scene: $scene})-[r:LIKES]->(b) RETURN r.much AS n, b.id AS id"
        )
        assert liked == [{"n": 2, "id": 2}]
        mugs = store.query("MATCH (o:Object {scene: $scene, category: 'mug'}) RETURN o.id")
        assert len(mugs) == (label == "Object")


def test_a_merge_hands_over_users_edges_only(store):
    merge = NodeChange(UPDATE, 1, "Merged", {"into": 2}, previous_label="Object", merged_into=2)
    commit(store, add(1), add(2), add(3), edge(1, "above", 3))
    store.query(
        "MATCH (a:Object {scene: $scene, id: 1}), (c:Object {scene: $scene, id: 3}) "
        "CREATE (a)-[:`GOES WITH` {family: 'x'}]->(c), (c)-[:ABOVE {n: 1}]->(a)",
        write=True,
    )
    commit(store, merge, edge(1, "above", 3, REMOVE))
    rows = store.query(
        "MATCH (a:SceneMem {scene: $scene})-[r]->(b) RETURN a.id AS a, r, b.id AS b ORDER BY a"
    )
    assert rows == [
        {"a": 2, "r": {"type": "GOES WITH", "family": "x"}, "b": 3},
        {"a": 3, "r": {"type": "ABOVE", "n": 1}, "b": 2},
    ]


@pytest.mark.parametrize("revision", [1, 3])
def test_a_commit_at_the_wrong_revision_changes_nothing(store, revision):
    commit(store, add(1, x=1))
    before = store.load()
    with pytest.raises(StaleRevision):
        store.commit(ChangeSet(revision, (update(1, x=2), add(2)), scene={"a": 1}, delta=b"late"))
    assert store.load() == before


def test_a_commit_that_fails_halfway_changes_nothing(store):
    commit(store, add(1, x=1), add(2))
    before = store.load()
    with pytest.raises(StoreError):
        commit(store, update(1, x=2), add(3), add(4, "Event", maps={"cannot": {"be": "stored"}}))
    assert store.load() == before


def test_a_large_commit_is_sent_in_batches(store, monkeypatch):
    monkeypatch.setattr(writes, "BATCH_ROWS", 7)
    ids = range(30)
    commit(
        store, *map(add, ids), *(edge(i, "above", i + 1) for i in ids[:-1]), folded=dict.fromkeys(ids, b"r")
    )
    commit(store, *(update(i, x=i) for i in ids))
    scene = store.load()
    assert [node.properties["x"] for node in scene.nodes] == list(ids)
    assert (len(scene.edges), len(scene.records)) == (29, 30)


def operators(plan):
    return [plan["operatorType"], *(name for child in plan.get("children", ()) for name in operators(child))]


@pytest.mark.parametrize("server", ["neo4j"], indirect=True)
def test_neo4j_can_keep_one_plan_for_each_write(store, monkeypatch):
    """Plans are never renewed, so none may scan. A list among the values would get one for each size."""
    sent = []

    def apply(tx, *arguments, **options):
        def run(text, values, **more):
            sent.append((text, values | more))
            return tx.run(text, values, **more)

        return writes.apply(SimpleNamespace(run=run), *arguments, **options)

    merge = NodeChange(UPDATE, 1, "Merged", {}, previous_label="Object", merged_into=2)
    monkeypatch.setattr(store, "commit", partial(store.commit, apply=apply))
    commit(store, add(1), add(2), edge(1, "above", 2))
    commit(store, update(2, x=1))
    commit(store, merge, folded={1: b"a", 2: None})
    assert len({text for text, _ in sent}) == 6
    with store.engine.session(write=True) as session:
        for text, values in sent:
            plan = session.run(f"EXPLAIN {text}", values).consume().plan
            assert [name for name in operators(plan) if "Scan" in name] == []
            assert [key for key, value in values.items() if isinstance(value, list)] == []


def test_folding_keeps_the_journal_since_the_previous_fold(store):
    commit(store, delta=b"1")
    commit(store, delta=b"2", folded={1: b"a", 2: b"b"})
    commit(store, delta=b"3")
    assert store.deltas(0) == [b"1", b"2", b"3"]
    assert store.load().deltas == [b"3"]
    commit(store, delta=b"4", folded={1: b"c", 2: None})
    assert (store.deltas(1), store.deltas(2), store.deltas(4)) == (None, [b"3", b"4"], [])
    assert (store.load().records, store.load().deltas) == ({1: b"c"}, [])


def test_gaps_make_other_clients_load(store):
    commit(store, add(1), delta=b"", folded={})
    commit(store, delta=b"2")
    assert (store.deltas(0), store.deltas(1)) == (None, [b"2"])
    store.query("MATCH (o:Object {scene: $scene}) SET o.mine = 1", write=True)
    commit(store, delta=b"4")
    assert store.deltas(2) is None
    assert (store.load().revision, store.load().deltas) == (4, [b"2", b"4"])


def test_clear_keeps_next_id_and_other_scenes(store, engine, opened, monkeypatch):
    monkeypatch.setattr(bolt, "CLEAR_BATCH", 2)
    other = opened(**engine | {"scene": store.scene + "' \"}) é"})
    for each in (store, other):
        commit(each, *map(add, range(5)), edge(0, "above", 1), scene={"next_id": 5, "a": 1}, folded={1: b"r"})
    before = other.load()
    store.clear()
    scene = store.load()
    assert (scene.properties, scene.nodes, scene.records, scene.deltas) == ({"next_id": 5}, [], {}, [])
    assert store.deltas(1) is None
    assert other.load() == before
    commit(store, add(0))
    assert list(nodes(store)) == [0]


def test_an_interrupted_clear_reads_as_empty_and_is_finished_by_the_next_writer(store, engine, opened):
    commit(store, add(1))
    store._finish_clearing = lambda: None
    store.clear()
    assert opened(**engine, read_only=True).load().nodes == []
    with pytest.raises(StaleRevision):
        commit(store, add(2))
    assert opened(**engine).query("MATCH (o:Object {scene: $scene}) RETURN o") == []


def test_other_peoples_nodes_are_left_alone(store):
    twins = "(:Object {scene: $scene, id: 1, theirs: $scene}), " * 2
    others = "(:Event {scene: $scene, id: 2, theirs: $scene}), (:Scene {name: $scene, theirs: $scene})"
    store.query(f"CREATE {twins}{others}", write=True)
    theirs = "MATCH (n) WHERE n.theirs = $scene "
    before = store.query(theirs + "RETURN n")
    commit(store, add(1), add(2, "Event"))
    commit(store, update(1, "Gone", "Object", x=1), NodeChange(REMOVE, 2, "Event"))
    assert nodes(store) == {1: ("Gone", {"x": 1})}
    store.clear()
    assert len(before) == 4
    assert store.query(theirs + "RETURN n") == before
    store.query(theirs + "DELETE n", write=True)


def test_read_only_refuses_a_missing_scene_and_all_writes(store, engine, opened):
    with pytest.raises(InputError, match=f"its scenes are: .*'{store.scene}'"):
        opened(**engine | {"scene": store.scene + "-missing"}, read_only=True)
    assert store.scene + "-missing" not in store.scenes()
    reader = opened(**engine, read_only=True)
    for write in (reader.clear, lambda: commit(reader), lambda: reader.query("CREATE ()", write=True)):
        with pytest.raises(ReadOnlyError):
            write()
    assert reader.load().revision == 0


def test_a_newer_format_is_refused_by_name(store, engine, opened):
    set_version = "MATCH (s:Scene {name: $scene}) SET s.format_version = $version"
    store.query(set_version, {"version": 99}, write=True)
    with pytest.raises(StoreError, match="format_version 99"):
        opened(**engine)
    store.query(set_version, {"version": FORMAT_VERSION}, write=True)


def test_racing_writers_lose_nothing_and_loads_see_whole_commits(store, engine, opened):
    commit(store, add(0, n=1))
    finished = threading.Event()

    def write(client):
        done = 0
        while done < 10:
            n = client.revision() + 1
            try:
                client.commit(ChangeSet(n, (update(0, n=n), add(n)), delta=b"%d" % n))
                done += 1
            except StaleRevision:
                pass

    def read(client):
        while not finished.wait(0.01):
            scene = client.load()
            assert scene.nodes[0].properties["n"] == len(scene.nodes) == len(scene.deltas) == scene.revision

    with ThreadPoolExecutor(5) as pool:
        readers = [pool.submit(read, client) for client in (store, opened(**engine, read_only=True))]
        try:
            list(pool.map(write, [store, store, opened(**engine)]))
        finally:
            finished.set()
        for reader in readers:
            reader.result()
    assert store.deltas(1) == [b"%d" % n for n in range(2, 32)]


def test_a_closed_store_says_so(store):
    store.close()
    store.close()
    with pytest.raises(StoreError, match="closed"):
        store.revision()
