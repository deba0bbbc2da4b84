import json
import subprocess
import sys

import pytest

import scenemem as sm
from scenemem.adapters import caption
from scenemem.adapters.guard import Limits
from scenemem.adapters.tools import Relation, scene_tools


def call(memory, tool, **arguments):
    return scene_tools(memory)[tool](arguments)


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        ({}, 28),
        ({"category": "Mugs"}, 3),
        ({"category": "CounterTop"}, 1),
        ({"category": "flux_capacitor"}, 1),
        ({"category": "table"}, 2),
        ({"category": "banana"}, 0),
        ({"category": "mug", "relation": "on", "place": "the table"}, 2),
        ({"relation": "in", "place": "fridge"}, 2),
        ({"category": "backpack", "relation": "under", "place": "dining table"}, 1),
    ],
)
def test_count_and_find_agree(home, arguments, count):
    assert call(home, "count", **arguments)["count"] == count
    assert len(call(home, "find", **arguments)["objects"]) == count


@pytest.mark.parametrize("relation", Relation.__args__)
def test_every_relation_is_understood(home, relation):
    assert call(home, "count", category="egg", relation=relation, place="sofa")["count"] == 0


def test_doubts_are_passed_on(home):
    found = call(home, "count", category="mug", relation="in", place="cabinet")
    assert not found["certain"] and "not seen inside" in found["text"]


def test_where_relations_describe_and_ask(home):
    found = call(home, "where", category="book")
    assert (found["places"], found["objects"][0]["center"]) == (["side table"], [4, 1.4, 0.57])
    (edge,) = call(home, "relations", category="apple")["relations"]
    assert (edge["subject"], edge["predicate"], edge["object"]) == ("apple", "inside", "bowl")
    assert edge in call(home, "describe", id=str(edge["object_id"]))["relations"]
    assert call(home, "describe", id=home.objects("mug")[0].id)["properties"]["colour"] == "red"
    overview = call(home, "describe")
    assert overview["categories"]["mug"] == 3
    assert overview["caption"] == caption(home, max_words=None)
    assert call(home, "ask", question="Is the egg in the fridge?")["value"] is True


def test_changes(watched):
    found = call(watched, "changes")["changes"]
    assert {(each["category"], each["kind"]) for each in found} >= {("mug", "moved"), ("stool", "gone")}
    move, *earlier = call(watched, "changes", category="mugs")["changes"]
    assert all(each["category"] == "mug" for each in earlier)
    assert move["after"][:2] == pytest.approx([-0.4, 0.2], abs=0.05)
    assert call(watched, "changes", category="banana")["changes"] == []
    assert call(watched, "changes", seconds=60)["changes"] == []


def test_results_are_json_and_bounded(home):
    tools = scene_tools(home, Limits(rows=2))
    found = tools["find"]()
    assert (found["count"], len(found["objects"]), found["truncated"]) == (28, 2, True)
    found = tools["cypher"]({"query": "RETURN date('2020-01-02') AS day"})
    assert json.dumps(found, allow_nan=False) == '{"rows": [{"day": "2020-01-02"}], "truncated": false}'


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("count", {"category": "mug", "colour": "red"}, "colour"),
        ("count", {"category": "blue mug"}, "blue"),
        ("count", {"category": "mug", "place": "table"}, "together"),
        ("count", {"category": "mug on the table?", "relation": "atop"}, "atop"),
        ("where", {}, "category"),
        ("relations", {}, "either"),
        ("describe", {"id": 999}, "999"),
        ("changes", {"category": "blue mug"}, "blue"),
        ("cypher", {"query": "MATCH (n) DELETE n"}, "only reading"),
    ],
)
def test_bad_arguments_say_why(home, tool, arguments, says):
    with pytest.raises(sm.SceneMemoryError, match=says):
        call(home, tool, **arguments)


def test_importing_the_adapters_loads_no_extra():
    code = (
        "import sys, scenemem.adapters.langchain, scenemem.adapters.mcp;"
        "assert not {'langchain', 'langchain_core', 'mcp', 'pydantic', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
