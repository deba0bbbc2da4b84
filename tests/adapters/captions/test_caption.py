import pytest

import scenemem as sm
from scenemem.adapters import caption
from scenemem.adapters.captions.caption import describe
from scenemem.adapters.captions.scene import Scene
from tests.adapters.captions.graphs import row

BEDROOM = [
    ("bed", (0, 0, 0.3), (1.6, 2.0, 0.6)),
    ("side table", (-1.1, 0.7, 0.25), (0.5, 0.5, 0.5)),
    ("side table", (1.1, 0.7, 0.25), (0.5, 0.5, 0.5)),
    ("pillow", (-0.4, 0.7, 0.65), (0.5, 0.3, 0.1)),
    ("pillow", (0.4, 0.7, 0.65), (0.5, 0.3, 0.1)),
    ("alarm clock", (-1.1, 0.7, 0.55), (0.1, 0.1, 0.1)),
    ("desk lamp", (1.1, 0.7, 0.7), (0.2, 0.2, 0.4)),
]


@pytest.fixture
def memory(engine):
    with sm.SceneMemory(**engine) as memory:
        yield memory


def test_both_engines_give_this_text_and_see_only_what_is_there_now(memory):
    assert caption(memory) == "Nothing has been seen yet."
    for thing in BEDROOM:
        memory.add(*thing)
    memory.forget(memory.add("sofa"))
    assert caption(memory) == (
        "This is a bedroom with a bed. On it are two pillows. Next to it are two side tables. "
        "An alarm clock sits on the first side table. There is a desk lamp on the second side table."
    )
    assert caption(memory, max_words=14) == "This is a bedroom with a bed. On it are two pillows."
    assert caption(memory, max_words=5) == "This is a bedroom."


def test_an_inventory_without_places_has_a_kind_of_room(memory):
    for name in ("Apple", "Knife", "Knife", "Bread", "Fridge", "CounterTop", "Toaster"):
        memory.add(name)
    assert caption(memory) == (
        "This is a kitchen with a counter top and a fridge. "
        "There is also an apple, bread, two knives and a toaster."
    )


def test_rooms_are_read_from_the_graph(memory):
    ids = [memory.add(name).id for name in ("bed", "toilet", "umbrella")]
    rooms = """UNWIND $rows AS row MATCH (o:Object {scene: $scene, id: row.id})
    CREATE (o)-[:IN_ROOM]->(:SceneMem:Room {scene: $scene, id: row.id + 1000, category: row.kind})"""
    rows = [{"id": ids[0], "kind": "bedroom"}, {"id": ids[1], "kind": "room"}]
    memory.query(rooms, {"rows": rows}, write=True)
    assert caption(memory).split("\n\n") == [
        "There are two rooms: a bedroom and an unnamed room.",
        "The bedroom has a bed.",
        "In the unnamed room is a toilet.",
        "Elsewhere there is an umbrella.",
    ]


@pytest.mark.parametrize("label", ["{place} {0}", "[bold]mug", "it's \\1 %d", "x'}) delete n //", "茶杯"])
def test_labels_stay_text(label):
    text = describe(Scene([row(1, label), row(2, label + "2", edges=[["INSIDE", 1]])]), None)
    assert f"a {label}. " in text.replace("an ", "a ") and text.endswith(f" {label}2.")


@pytest.mark.parametrize("limit", [4, 0, -1, True, 20.5, "20"])
def test_a_bad_limit_is_refused(limit):
    with sm.SceneMemory(":memory:") as memory, pytest.raises(sm.InputError, match="max_words"):
        caption(memory, max_words=limit)


def test_twenty_drawers_take_two_sentences():
    rows = [row(0, "dresser", (1, 2, 1))]
    rows += [row(id, "drawer", (0.4, 0.4, 0.1), [["PART_OF", 0]]) for id in range(1, 21)]
    rows += [row(30 + id, "sock", (0.1, 0.1, 0.1), [["INSIDE", id]]) for id in (3, 7, 9)]
    assert describe(Scene(rows), None).endswith(
        " a dresser. It has twenty drawers. Three of the drawers contain three socks."
    )


def test_edges_edited_into_a_loop_lose_nothing():
    rows = [row(1, "box", edges=[["INSIDE", 2]]), row(2, "bag", edges=[["INSIDE", 1], ["INSIDE", 2]])]
    assert describe(Scene(rows), None) == "This is a room with a box. It contains a bag."


def test_walls_alone_are_no_objects():
    assert describe(Scene([row(1, "wall", label="Structure")]), 5) == "No objects have been found."


def test_a_large_memory_is_cut_to_length():
    rows = [row(id, "table", (1, 1, 1)) for id in range(1000)]
    rows += [row(1000 + id, f"tool {id}", edges=[["LYING_ON", id % 1000]]) for id in range(4000)]
    text = describe(Scene(rows), 60)
    assert text.startswith("This is a room with 1000 tables.") and 40 <= len(text.split()) <= 60
