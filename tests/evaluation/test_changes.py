"""Cases worked out on paper: the mug (id 1) is moved, the pen (2) removed and the book (3) left alone."""

import pytest

from scenemem.evaluation.changes import false_events, judge_fates
from scenemem.evaluation.trial import Outcome
from scenemem.model.box import Box
from scenemem.model.graph import Event, Snapshot
from scenemem.sim.metrics import match
from scenemem.sim.room import Rect, Room, Thing
from tests.sim.graphs import seen


def at(x):
    return Box((x, 0, 0.05), (0.1, 0.1, 0.1))


def outcome(places, objects):
    room = Room("room", [Thing(name, name, at(x)) for name, x in places.items()], (), [Rect(0, -1, 9, 1)])
    found = tuple(seen(id, category, at(x)) for id, category, x in objects)
    return Outcome(room, Snapshot(1, found, (), ()), match(found, room.things, places))


BEFORE = outcome({"mug": 1, "pen": 2, "book": 3}, [(1, "mug", 1), (2, "pen", 2), (3, "book", 3)])
LATER = {"mug": 5, "book": 3}


@pytest.mark.parametrize(
    ("objects", "wrong"),
    [
        ([(1, "mug", 5), (3, "book", 3)], set()),
        ([(1, "mug", 1), (2, "pen", 2), (3, "book", 3)], {"mug", "pen"}),  # noticed nothing
        ([(4, "mug", 5), (5, "book", 3)], {"mug", "book"}),  # started afresh
        (
            [(1, "mug", 5), (4, "mug", 1), (5, "pen", 2), (3, "book", 3)],
            {"mug", "pen"},
        ),  # ghosts under new ids
        ([(1, "mug", 5), (2, "pen", 7), (3, "book", 3)], {"pen"}),  # took a removal for a move
    ],
)
def test_fates(objects, wrong):
    fates = list(judge_fates(BEFORE, outcome(LATER, objects), (), ()))
    assert {fate.name: fate.kind for fate in fates} == {"mug": "moved", "pen": "removed", "book": "untouched"}
    assert {fate.name for fate in fates if not fate.right} == wrong


def test_a_move_is_in_view_only_if_both_places_are():
    fates = judge_fates(BEFORE, outcome(LATER, []), {"mug", "pen", "book"}, {"book"})
    assert {fate.name for fate in fates if fate.in_view} == {"pen", "book"}


def test_events_are_false_unless_their_thing_changed():
    told = [("moved", 1), ("gone", 2), ("gone", 3), ("appeared", 3), ("appeared", 8), ("first_seen", 9)]
    events = [Event(index, kind, id, "", 0.0, 1) for index, (kind, id) in enumerate(told)]
    after = outcome(LATER, [(1, "mug", 5), (3, "book", 3)])
    assert list(false_events(events, BEFORE, after)) == events[2:5]
