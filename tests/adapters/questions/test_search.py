"""What is known, what is not, and what has changed, each in a memory of its own."""

import time

import pytest

from scenemem.adapters import ask
from scenemem.adapters.questions import vocabulary
from scenemem.adapters.questions.holding import is_held
from scenemem.cypher import statement
from scenemem.relations.vocabulary import ANCHORING
from tests import box_room
from tests.adapters.questions.home import furnish

TABLE = ("table", 0, 0, 0, (1.2, 0.8, 0.7))
MUG = ("mug", 0, 0, 0.7, (0.1, 0.1, 0.1))


def said(memory, question, **options):
    answer = ask(memory, question, **options)
    return answer.value, answer.certain


def test_an_empty_memory_is_sure_of_nothing(memory):
    assert said(memory, "Is there a mug?") == (False, False)
    assert said(memory, "How many mugs are on the table?") == (0, False)
    assert said(memory, "How far is the mug from the table?") == (None, False)


def test_a_fridge_is_known_once_its_inside_was_seen(memory):
    furnish(memory, [("fridge", 0, 0, 0, (0.7, 0.7, 1.8)), ("egg", 0, 0, 1.8, (0.05, 0.05, 0.05))])
    questions = [
        "Is there an egg in the fridge?",
        "Does the fridge contain an egg?",
        "Does the fridge have eggs?",
    ]
    assert [said(memory, question) for question in questions] == [(False, False)] * 3
    assert said(memory, "What is on the fridge?") == (["egg"], True)
    # Only fusion sets the property; tests/fusion/test_containers.py shows when.
    fridge = memory.objects("fridge")[0]
    memory._edit(lambda scene: [scene.revise(fridge.id, seen_inside=True).id])
    assert [said(memory, question) for question in questions] == [(False, True)] * 3


def test_one_open_cabinet_does_not_speak_for_the_other(memory):
    cabinets = [("cabinet", x, 0, 0, (0.6, 0.6, 1.0)) for x in (0, 3)]
    furnish(memory, [*cabinets, ("plate", 0, 0, 0.5, (0.2, 0.2, 0.02))])
    assert said(memory, "Is there a plate in the cabinet?") == (True, True)
    assert said(memory, "How many plates are in the cabinets?") == (1, False)


def test_a_thing_without_a_place_is_nowhere_for_certain(memory):
    furnish(memory, [TABLE])
    memory.add("mug")
    assert said(memory, "Is there a mug?") == (True, True)
    assert said(memory, "Where is the mug?") == ([], False)
    assert said(memory, "Is the mug on the table?") == (False, False)
    assert said(memory, "Is there a mug on the table?") == (False, False)
    assert said(memory, "Is there a mug near the table?") == (False, False)


def test_cup_stands_in_for_mug_only_where_the_source_may_not_tell_them_apart(memory):
    memory.add("cup")
    assert said(memory, "How many mugs are there?") == (1, False)
    memory.add("StoveBurner"), memory.add("GarbageCan")
    assert said(memory, "How many mugs are there?") == (0, True)
    memory.add("mug")
    assert said(memory, "How many cups are there?") == (1, True)


def test_a_category_is_only_ever_a_parameter(memory):
    name = "o'brien's `x`}) detach delete n // $scene"
    memory.add(name)
    answer = ask(memory, f"Is there an {name}?")
    assert answer.value is True and answer.parameters["categories"] == [name] and "brien" not in answer.cypher


def test_rooms(memory):
    table, mug, bed = furnish(memory, [TABLE, MUG, ("bed", 6, 0, 0, (2, 1.4, 0.5))])
    for number, (room, things) in enumerate({"kitchen": [table, mug], "bedroom": [bed]}.items()):
        memory.query(
            "CREATE (r:Room {scene: $scene, id: $id, category: $room}) WITH r "
            "MATCH (o:Object {scene: $scene}) WHERE o.id IN $ids CREATE (o)-[:IN_ROOM]->(r)",
            {"id": 1000 + number, "room": room, "ids": [thing.id for thing in things]},
            write=True,
        )
    try:
        assert said(memory, "Which room is the mug in?") == (["kitchen"], True)
        assert said(memory, "What is in the kitchen?") == (["mug", "table"], True)
        assert said(memory, "What is on the table in the kitchen?") == (["mug"], True)
        assert said(memory, "Is the bed in the kitchen?") == (False, True)
        assert said(memory, "How many mugs are in the bathroom?") == (0, False)
        assert said(memory, "How many mugs are in this room?") == (1, False)
        assert said(memory, "How many rooms are there?") == (2, True)
        assert said(memory, "Is there a bedroom?") == (True, True)
    finally:
        memory.query("MATCH (r:Room {scene: $scene}) DETACH DELETE r", write=True)


def test_floor_and_history_from_frames(memory):
    with_box = box_room.FURNITURE | {"box": ((-0.15, -0.15, 0.7), (0.15, 0.15, 0.95))}
    frames = (
        box_room.frames(box_room.orbit(6), furniture=with_box) + box_room.frames(box_room.orbit(12) * 2)[12:]
    )
    memory.observe_all(frames[:6])
    assert said(memory, "Is the table on the floor?") == (True, True)
    assert "box" not in ask(memory, "What is on the floor?").value
    assert said(memory, "What has changed?") == ([], True)
    memory.observe_all(frames[6:])
    now = frames[-1].timestamp + 600
    assert said(memory, "Is there a box?") == (False, True)
    assert said(memory, "Where is the box?") == (["table"], False)
    answer = ask(memory, "Where did you last see the box?", now=now)
    assert (answer.value, answer.certain, answer.objects[0].status) == (["table"], True, "gone")
    assert answer.text == "I last saw the box on the table, 10 minutes ago; it is no longer there."
    assert said(memory, "When did you last see the box?") == (frames[5].timestamp, True)
    assert said(memory, "What is missing?") == (["box"], True)
    assert said(memory, "What changed in the last hour?", now=now) == (["box"], True)
    assert said(memory, "What changed in the last 5 minutes?", now=now) == ([], True)


def test_moving_is_a_change(memory):
    _, mug = furnish(memory, [TABLE, MUG])
    memory.update(mug, center=(3, 0, 0.05))
    assert said(memory, "Has the mug moved?") == (True, True)
    assert said(memory, "What has changed on the table?") == (["mug"], True)
    assert said(memory, "What has changed on the sofa?") == ([], False)
    assert said(memory, "Has the table moved?") == (False, True)
    assert said(memory, "What moved in the last hour?") == (["mug"], True)
    assert said(memory, "What moved in the last hour?", now=time.time() + 7200) == ([], True)


def test_a_move_has_a_start_and_an_end(memory):
    *_, mug = furnish(memory, [TABLE, ("desk", 3, 0, 0, (1.2, 0.8, 0.7)), MUG])
    memory.update(mug, center=(3, 0, 0.75))
    assert said(memory, "Where was the mug before?") == (["table"], True)
    assert said(memory, "What is missing from the table?") == (["mug"], True)
    assert said(memory, "What was taken from the desk?") == ([], True)
    assert said(memory, "Has anything been added to the desk?") == (True, True)
    assert said(memory, "Has anything been moved to the table?") == (False, True)
    assert said(memory, "When did you first see the mug?") == (mug.first_seen, True)
    memory.update(mug, center=(0, 0, 0.75))
    assert said(memory, "What is missing from the table?") == ([], True)


def test_without_a_floor_what_stands_between_a_tables_legs_is_under_it(memory):
    furnish(memory, [TABLE, ("backpack", 0, 0, 0, (0.3, 0.3, 0.3))])
    assert said(memory, "What is on the table?") == ([], True)
    assert said(memory, "What is under the table?") == (["backpack"], True)
    assert ask(memory, "Where is the backpack?").text == "The backpack is under the table."


def test_a_thing_just_off_the_end_of_a_table_may_be_on_it(memory):
    furnish(memory, [TABLE, ("mug", 0.72, 0, 0.7, (0.1, 0.1, 0.1)), ("cup", 3, 0, 0.7, (0.1, 0.1, 0.1))])
    assert said(memory, "Is there a mug on the table?") == (False, False)
    assert said(memory, "Is there a cup on the table?") == (False, True)


def test_a_large_scene_is_scanned_once_and_still_learns_new_words(memory, monkeypatch):
    monkeypatch.setattr(vocabulary, "SMALL_SCENE", 1)
    table, _ = furnish(memory, [TABLE, MUG])
    assert ask(memory, "Is there a mug?").value
    statements, query = [], memory.query
    monkeypatch.setattr(memory, "query", lambda text, values: statements.append(text) or query(text, values))
    memory.add("gizmo")
    assert ask(memory, "Is there a gizmo?").value
    memory.update(table, category="doohickey")
    assert ask(memory, "Is there a doohickey?").value
    assert statements and statement("questions/vocabulary") not in statements
    memory.clear()
    assert said(memory, "Is there a mug?") == (False, False)


@pytest.mark.parametrize(
    "name",
    ["category_at_places", "anything_at_objects", "anything_at_structure", "holders", "unheld_of_category"],
)
def test_paths_follow_every_anchoring_predicate(name):
    types = statement(f"questions/{name}").split("[:")[1].split("]")[0].split("*")[0]
    assert set(types.lower().split("|")) == ANCHORING


@pytest.mark.parametrize(
    ("chain", "relations"),
    [
        ("mug on table", "on"),
        ("mug on sink", "on in"),
        ("pillow inside armchair", "on in"),
        ("mug on fridge", "on"),
        ("mug inside fridge", "in"),
        ("egg on plate inside fridge", "in"),
        ("apple inside bowl on table", "on"),
        ("egg inside microwave on counter", ""),
        ("mug on table on floor", ""),
        ("fork inside drawer part dresser", "in"),
        ("mug inside sink part counter", ""),
        ("pan on burner part stove", "on"),
        ("painting hangs wall", "on"),
        ("book on shelf hangs wall", ""),
    ],
)
def test_on_and_in(chain, relations):
    words = chain.split()
    assert [r for r in ("on", "in") if is_held(r, words[1::2], words[::2], named=True)] == relations.split()
