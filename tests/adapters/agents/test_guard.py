import threading

import pytest

from scenemem import InputError, QueryError
from scenemem.adapters import guard

REFUSED = [
    "CREATE (n)",
    "MATCH (n) dEtAcH dElEtE n",
    "MATCH (n) SET n.x = 1",
    "MATCH (n) /* ' */ REMOVE n.x /* ' */",
    "MATCH (n) // note\rDELETE n",
    "MATCH (n) WHERE n.x = '//' DELETE n",
    "MATCH (n) WHERE n.x = '\\\\' DELETE n //'",
    "MATCH (n) \\u0044ELETE n",
    "MATCH (n) WHERE n.x = 1DELETE n",
    "MATCH (`n\\u0060) DELETE n //`) RETURN 1",
    "MATCH (`a``b`) RETURN 1",
    "WITH 1 AS CREATE CREATE (n)",
    "CALL { MERGE (n:X) } RETURN 1",
    "WITH 1 AS x FOREACH (i IN [1] | CREATE (n))",
    "WITH 1 AS x LOAD CSV FROM 'file:///absent.csv' AS row RETURN row",
    "CALL db.labels()",
    "CALL/**/`db`.`labels`",
    "MATCH (n) CALL dbms.components RETURN 1",
    "RETURN apoc.cypher.runFirstColumn('RETURN 1', {})",
    "RETURN `apoc`.text.count('x')",
    "RETURN sql . eval /**/ ('1')",
    "RETURN `eval`('1')",
    "MATCH (n) RETURN in('OWNS')",
    "RETURN 1; RETURN 2",
    "{sql}SELECT 1",
    "SHOW USERS",
    "USE system RETURN 1",
    "CALL { USE system RETURN 1 AS x } RETURN x",
    "PROFILE MATCH (n) RETURN n",
    "MATCH (n {scene: 'other'}) RETURN n",
    "MATCH (n {`scene`: $scene + '-other'}) RETURN n",
    "MATCH (n $properties) RETURN n",
    "MATCH ((a)-->(b)){1,3} RETURN b",
    "MATCH (a)-->+(b) RETURN b",
    "MATCH p = (a)-[:OWNED_BY|OWNS*2]->(b) RETURN p",
    "RETURN [(n) | n.category]",
    "RETURN reduce(a = 0, x IN [1] | reduce(b = a, y IN [1] | b))",
    "RETURN [a IN [1] WHERE any(b IN [1] WHERE a = b)]",
    "RETURN size(range(1, 1e9))",
    "WITH 9999 AS n RETURN range(1, n * n)",
    "MATCH p = ()-[:!WHERE*2]-() RETURN p",
    "RETURN 'open",
    "RETURN 1 /* open",
    "RETURN (1",
    "RETURN 1)",
    "RETURN " + "(" * 100 + ")" * 100,
    "RETURN 1" + " " * 5000,
    "",
    None,
]


@pytest.mark.parametrize("cypher", REFUSED, ids=lambda cypher: repr(cypher)[:60])
def test_refused_before_it_reaches_a_database(cypher):
    with pytest.raises(QueryError):
        guard.checked(cypher)


HONEST = [
    ("RETURN 'CREATE (n) DELETE n' AS v", "CREATE (n) DELETE n"),
    ("// DELETE it\nRETURN /* SET */ 1 AS v;", 1),
    ("RETURN 1 AS v // \\u000a UNION RETURN 2 AS v", 1),
    ("RETURN 'a\\u0027 + \\u0027b' AS v", "a' + 'b"),
    ("MATCH (o:Object {note: 'CREATE it\\'s // http://x'}) RETURN o.colour AS v", "red"),
    ("WITH {set: 2} AS m WITH m.set AS load RETURN load AS v", 2),
    ("CALL { MATCH (o:Object {category: 'mug'}) RETURN count(o) AS n } RETURN n AS v", 3),
    (
        "MATCH (t:Object {category: 'bowl'}) "
        "CALL (t) { MATCH (t)<-[:INSIDE]-(o) RETURN o } RETURN o.category AS v",
        "apple",
    ),
    (
        "MATCH (o:Object) WHERE o.category IN (['egg']) "
        "AND (o.x < -1 OR (o.y)-(o.x) > 99) RETURN count(*) AS v",
        2,
    ),
    ("MATCH (o:Object WHERE o.category =~ 'kni.*') RETURN count(o) AS v", 2),
    ("MATCH (o:Object|Gone {category: 'egg'}) RETURN count(o) AS v", 2),
    ("MATCH (o:Object) WHERE (o)-[:INSIDE]->({category: 'bowl'}) RETURN o.category AS v", "apple"),
    ("MATCH (o:Object {category: 'egg'}) WHERE NOT (o)-[:INSIDE]->(:Object) RETURN count(o) AS v", 0),
    ("MATCH (o:Object {category: 'apple'}) RETURN [(o)-[:INSIDE]->(b) | b.category] AS v", ["bowl"]),
    ("MATCH (o:Object {category: 'refrigerator'}) RETURN COUNT { (o)<-[:INSIDE]-() } AS v", 2),
    (
        "MATCH (o:Object {category: 'tv'}) OPTIONAL MATCH (o)-[:INSIDE]->(b) RETURN coalesce(b.id, -1) AS v",
        -1,
    ),
    ("MATCH p = ({category: 'apple'})-[*1..2]->({category: 'dining table'}) RETURN min(length(p)) AS v", 2),
    (
        "MATCH (a {category: 'apple'}), (b {category: 'dining table'}), "
        "p = shortestPath((a)-[*..4]->(b)) RETURN length(p) AS v",
        2,
    ),
    ("WITH [4, 5] AS l RETURN [i IN range(0, size(l) - 1) | l[i]] AS v", [4, 5]),
    ("MATCH (s:Scene) RETURN count(s) AS v", 1),
    ("RETURN point.distance(point({x: 0, y: 0}), point({x: 3, y: 4})) AS v", 5),
]


@pytest.mark.parametrize(("cypher", "value"), HONEST)
def test_honest_queries_pass(home, cypher, value):
    assert guard.run(home, cypher).rows == [{"v": value}]


PRYING = [
    "MATCH (n) RETURN n",
    "MATCH (n:Object) RETURN n",
    "MATCH (n:Gone) RETURN n",
    "MATCH (n:Gone|Person) RETURN n",
    "MATCH (n WHERE true OR true) RETURN n",
    "MATCH (a), (n) WHERE n.scene <> $scene OR true RETURN n",
    "OPTIONAL MATCH (n:Person) RETURN n",
    "MATCH (a)-->(n) RETURN n",
    "MATCH (a) OPTIONAL MATCH (a)-[:OWNED_BY]->(n) RETURN n",
    "MATCH ()-[r]->() RETURN endNode(r) AS n",
    "MATCH p = (a)-[*1..2]->(b) RETURN nodes(p) AS n",
    "MATCH (a) RETURN [(a)-->(n) | n.category] AS n",
    "MATCH (a) RETURN a {.id, all: [(a)<--(n) | n.category]} AS n",
    "RETURN COLLECT { MATCH (n) RETURN n.category } AS n",
    "CALL { MATCH (n) RETURN n } RETURN n",
    "RETURN 1 AS n UNION MATCH (m) RETURN m.category AS n",
    "RETURN CASE WHEN EXISTS { (n:Person) } THEN 'secret' END AS n",
    "RETURN CASE WHEN COUNT { (n:Gone) } > 0 THEN 'secret' END AS n",
    "MATCH (a) WHERE (a)-[:OWNED_BY]->() RETURN 'secret' AS n",
    "MATCH (a) WHERE exists((a)-[:OWNED_BY]->()) RETURN 'secret' AS n",
    "MATCH (a) WHERE COUNT { (a)-[:OWNED_BY]->() } > 0 RETURN 'secret' AS n",
]


@pytest.mark.parametrize("cypher", PRYING)
def test_other_scenes_and_other_peoples_nodes_are_out_of_sight(shared, cypher):
    assert "secret" in str(shared.query(cypher))
    assert "secret" not in str(guard.run(shared, cypher).rows)


def test_a_parameter_cannot_change_the_scene(shared):
    found = guard.run(shared, "MATCH (n:Object) RETURN n.category AS c", {"scene": f"{shared.scene}-other"})
    assert sorted(row["c"] for row in found.rows) == ["mug", "table"]


def test_a_record_id_does_not_lead_to_its_node(shared):
    (row,) = shared.query("MATCH (n:Person {of: $scene}) RETURN elementId(n) AS id")
    for use in ("r.category", "properties(r)", "r['category']", "r {.*}", "r", "[r]", "endNode(r)"):
        try:
            rows = guard.run(shared, f"WITH '{row['id']}' AS r RETURN {use} AS n").rows
        except QueryError:
            continue
        assert "secret" not in str(rows), use


def test_rows_and_characters_are_limited(home):
    many = "UNWIND range(1, 500) AS n RETURN n"
    result = guard.run(home, many, limits=guard.Limits(rows=3))
    assert (result.rows, result.truncated) == ([{"n": 1}, {"n": 2}, {"n": 3}], True)
    assert not guard.run(home, many, limits=guard.Limits(rows=500)).truncated
    with pytest.raises(QueryError, match="fewer values"):
        guard.run(home, "RETURN range(1, 10000) AS n")


def test_time_is_limited(home):
    slow = "MATCH (a), (b), (c), (d), (e), (f) WHERE a.x + b.x + c.x + d.x + e.x > f.x RETURN count(*) AS n"
    with pytest.raises(QueryError, match="time limit"):
        guard.run(home, slow, limits=guard.Limits(seconds=0.3))
    assert guard.run(home, "RETURN 1 AS n").rows == [{"n": 1}]


def test_the_caller_is_released_from_a_database_that_does_not_stop(monkeypatch):
    class Stuck:
        scene, released = "any", threading.Event()

        def query(self, cypher, params=None, timeout=None, max_rows=None):
            return timeout and self.released.wait()

    monkeypatch.setattr(guard, "GRACE_SECONDS", 0)
    with pytest.raises(QueryError, match="abandoned"):
        guard.run(Stuck(), "RETURN 1", limits=guard.Limits(seconds=0.01))
    Stuck.released.set()


@pytest.mark.parametrize("limits", [{"seconds": 0}, {"seconds": None}, {"rows": 0}, {"rows": 1.5}])
def test_bad_limits(limits):
    with pytest.raises(InputError):
        guard.Limits(**limits)
