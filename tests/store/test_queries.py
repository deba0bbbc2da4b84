"""Users' own Cypher, on both engines."""

import datetime
from concurrent.futures import ThreadPoolExecutor
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from scenemem.model.errors import QueryError, ReadOnlyError, StoreError
from scenemem.store import queries
from tests.store.samples import add, commit, edge, update


def test_results_are_plain_values(store):
    commit(store, add(1, category="mug"), add(2), edge(1, "above", 2))
    mug, other = {"scene": store.scene, "id": 1, "category": "mug"}, {"scene": store.scene, "id": 2}
    above = {"type": "ABOVE", "family": "on", "confidence": 0.5}
    rows = store.query(
        "MATCH p = (a:Object {scene: $scene})-[r]->(b) RETURN a, r, p, {all: [b]} AS nested, "
        "date('2020-01-02') AS day, duration('P1M') AS month, point({x: 1, y: 2}) AS place, null AS nothing"
    )
    graph = {"a": mug, "r": above, "p": [mug, above, other], "nested": {"all": [other]}}
    assert rows == [
        graph | {"day": datetime.date(2020, 1, 2), "month": "P1M", "place": [1.0, 2.0], "nothing": None}
    ]


def test_numpy_parameters(store):
    params = {"a": np.float32(0.5), "b": np.arange(2), "c": np.bool_(True), "d": (np.int64(1), 2)}
    assert store.query("RETURN [$a, $b, $c, $d] AS all", params) == [{"all": [0.5, [0, 1], True, [1, 2]]}]


@pytest.mark.parametrize(
    ("cypher", "params"),
    [
        ("RETRUN 1", None),
        ("RETURN $missing", None),
        ("RETURN 1 / 0", None),
        ("RETURN no_such_function(1)", None),
        ("  ", None),
        ("RETURN $a", {"a": object()}),
        ("RETURN $a", {"a": 2**70}),
        ("RETURN $a", [1]),
    ],
)
def test_a_bad_query_is_a_query_error(store, cypher, params):
    with pytest.raises(QueryError):
        store.query(cypher, params)
    assert store.query("RETURN 1 AS one") == [{"one": 1}]


def test_the_engine_refuses_writes_unless_asked(store):
    commit(store, add(1, x=1), add(2), edge(1, "above", 2))
    before = store.load()
    match = "MATCH (o:Object {scene: $scene}) "
    for cypher in [
        "CREATE (:Object {scene: $scene})",
        "MERGE (:NeverSeenBefore {scene: $scene})",
        match + "SET o.x = 2",
        match + "REMOVE o.x",
        match + "SET o += {x: 2} RETURN o",
        match + "FOREACH (i IN [1] | SET o.x = 2)",
        match + "MATCH (o)-[r]->() SET r.confidence = 0.1",
        match + "SET o:Gone",
        match + "DETACH DELETE o",
        match + "MATCH (o)-[r]->() DELETE r",
        match + "CALL { WITH o SET o.x = 3 } RETURN 1",
        "CREATE INDEX refused FOR (o:Object) ON (o.x)",
        "DROP INDEX scenemem_object_id",
    ]:
        with pytest.raises(ReadOnlyError):
            store.query(cypher)
    assert store.load() == before


def test_a_failed_write_leaves_nothing(store):
    commit(store, add(1, x=1))
    before = store.load()
    with pytest.raises(QueryError):
        store.query("MATCH (o:Object {scene: $scene}) SET o.x = 0 WITH o RETURN 1 / o.x", write=True)
    with pytest.raises(StoreError, match="clear"):
        store.query("MATCH (s:Scene {name: $scene}) DETACH DELETE s", write=True)
    assert store.load() == before


def test_a_user_may_add_an_index(store):
    store.query("CREATE INDEX test_shelf FOR (s:TestShelf) ON (s.name)", write=True)
    assert "test_shelf" in [row["name"] for row in store.query("SHOW INDEXES")]
    store.query("DROP INDEX test_shelf", write=True)


def test_a_datetime_may_have_a_named_zone(store):
    noon = datetime.datetime(2024, 7, 1, 12, tzinfo=ZoneInfo("Europe/Berlin"))
    assert store.query("RETURN $times[0].at AS at", {"times": [{"at": noon}]}) == [{"at": noon}]


def test_row_limit(store):
    endless = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS n RETURN n"
    for _ in range(3):
        assert store.query(endless, max_rows=2) == [{"n": 1}, {"n": 2}]


def test_too_many_rows_are_refused_unless_asked_for(store, monkeypatch):
    monkeypatch.setattr(queries, "MAX_ROWS", 3)
    counting = "UNWIND range(1, $last) AS n RETURN n"
    assert len(store.query(counting, {"last": 3})) == 3
    assert len(store.query(counting, {"last": 4}, max_rows=9)) == 4
    with pytest.raises(QueryError, match="over 3 rows"):
        store.query("UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN a, b")


def test_time_limit(store):
    endless = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b WITH a, b WHERE a + b < 0 RETURN a"
    with pytest.raises(QueryError, match=r"^the query was stopped at its time limit"):
        store.query(endless, timeout=0.2)
    assert store.query("RETURN 1 AS one; ", timeout=30) == [{"one": 1}]


def test_a_query_sees_no_part_of_a_commit(store, engine, opened):
    ids, reader = range(1, 201), opened(**engine, read_only=True)
    commit(store, *(add(id, n=0) for id in ids))
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(lambda: [commit(store, *(update(id, n=n) for id in ids)) for n in range(1, 16)])
        while not writing.done():
            assert len(reader.query("MATCH (o:Object {scene: $scene}) RETURN DISTINCT o.n")) == 1
    writing.result()
