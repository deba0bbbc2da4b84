import re
from pathlib import Path

import pytest

from scenemem.adapters import guard
from scenemem.cypher import statement

ROOT = Path(__file__).parents[3]
FILES = {path.stem: path.read_text(encoding="utf-8") for path in (ROOT / "cypher/cookbook").glob("*.cypher")}


def near(value):
    return pytest.approx(value, abs=0.05)


def camera(memory, mug):
    return [tuple(near(row[3]) for row in mug.seen_from[:3])]


def story(memory, mug):
    events = [(event.kind, event.category) for event in memory.events() if event.object_id == mug.id]
    assert events[0] == ("first_seen", "cup") and events[-1] == ("moved", "mug")
    return events


# The memory, the parameters, and the first columns of each row, ids aside.
RECIPES = {
    "inventory": ("watched", {}, [("credit card", 1), ("dining table", 1), ("mug", 1)]),
    "positions": ("home", {"category": "egg"}, [(-4, 1.4, near(1.03)), (-4, 1.6, near(1.03))]),
    "largest": ("watched", {}, [("dining table",), ("mug",), ("credit card",)]),
    "by_property": ("home", {"key": "colour", "value": "red"}, [("mug",)]),
    "on_a_place": ("home", {"place": "dining table"}, [("bowl",), ("laptop",), ("mug",), ("mug",)]),
    "held_at_any_depth": (
        "home",
        {"place": "dining table"},
        [("apple", 1), ("bowl", 1), ("laptop", 1), ("mug", 2)],
    ),
    "containers": ("home", {}, [("bowl", ["apple"]), ("refrigerator", ["egg", "egg"])]),
    "on_the_floor": ("watched", {}, [("dining table",)]),
    "next_to": ("home", {"place": "side table"}, [("couch",)]),
    "two_hops": ("home", {"place": "couch"}, [("book", "side table")]),
    "free_surfaces": ("home", {"categories": ["chair", "couch"]}, [("chair",), ("chair",)]),
    "nearest": ("home", {"category": "mug", "x": -3, "y": 0.1, "z": 0.95}, [(near(1),)]),
    "within_reach": (
        "home",
        {"x": 4, "y": 1, "radius": 1, "low": 0.5, "high": 1.2},
        [("pillow",), ("book",)],
    ),
    "camera_pose": ("watched", {"category": "mug"}, camera),
    "disputed": ("watched", {}, [("mug", "cup")]),
    "not_looked_into": ("home", {"categories": ["refrigerator", "cabinet"]}, [("cabinet",)]),
    "stale": ("watched", {"since": 100}, [("credit card",), ("dining table",), ("mug",)]),
    "gone": ("watched", {}, [("stool", "floor")]),
    "moves": ("watched", {"since": 0}, [("mug", near(0.73))]),
    "story": ("watched", {"category": "mug"}, story),
}


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_gives_the_right_rows_also_through_the_guard(name, home, watched):
    which, params, expected = RECIPES[name]
    memory = home if which == "home" else watched
    if callable(expected):
        expected = expected(memory, *memory.objects("mug"))
    rows = memory.query(statement(f"cookbook/{name}"), params)
    values = [tuple(value for key, value in row.items() if key != "id") for row in rows]
    assert [row[: len(expected[0])] for row in values] == expected
    assert guard.run(memory, FILES[name], params).rows == rows


def test_the_page_shows_every_file_as_it_is():
    page = (ROOT / "docs/cookbook.md").read_text(encoding="utf-8")
    assert dict(re.findall(r"`(\w+)`\n\n```cypher\n(.*?)```", page, re.DOTALL)) == FILES
    assert RECIPES.keys() == FILES.keys()
