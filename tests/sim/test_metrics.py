"""Cases worked out on paper."""

import math

import pytest

from scenemem.model.box import Box
from scenemem.model.graph import Relation, Snapshot
from scenemem.sim.metrics import Counts, compare_edges, judge_supporters, match
from scenemem.sim.room import Thing
from scenemem.sim.truth import Edge, Structure
from tests.sim.graphs import seen

TABLE = Thing("table", "table", Box((0, 0, 0.4), (2, 1, 0.8)))
MUG = Thing("mug", "mug", Box((0.5, 0, 0.85), (0.1, 0.1, 0.1)))
PEN = Thing("pen", "pen", Box((-0.5, 0, 0.805), (0.15, 0.01, 0.01)))
FLOOR = seen(9, "floor", Box((0, 0, -0.01), (5, 5, 0.02)))
EDGES = [
    Edge("table", "supported_by", Structure("floor")),
    Edge("mug", "standing_on", "table"),
    Edge("table", "has_on_top", "mug"),
    Edge("pen", "lying_on", "table"),
]


def graph(objects, *relations):
    return Snapshot(1, tuple(objects), (FLOOR,), tuple(Relation(*relation) for relation in relations))


def test_shares():
    counts = Counts(right=6, false=2, missed=4)
    assert (counts.precision, counts.recall, counts.f1) == (6 / 8, 6 / 10, 12 / 18)
    assert (Counts().precision, Counts().recall, Counts().f1) == (None, None, None)
    assert Counts(missed=3).f1 == 0


@pytest.mark.parametrize(
    ("category", "box", "expected"),
    [
        ("mug", MUG.box, Counts(1, 0, 0)),
        ("mug", Box((0.46, 0, 0.85), (0.01, 0.08, 0.08)), Counts(1, 0, 0)),  # one side only
        ("mug", Box((0.64, 0, 0.85), (0.1, 0.1, 0.1)), Counts(1, 0, 0)),  # the middle is 9 cm outside
        ("mug", Box((0.66, 0, 0.85), (0.1, 0.1, 0.1)), Counts(0, 1, 1)),  # and 11 cm
        ("mug", Box(MUG.box.center, (0.8, 0.8, 0.1)), Counts(0, 1, 1)),  # spilt over the table
        ("cup", MUG.box, Counts(0, 1, 1)),
        ("mug", None, Counts(0, 1, 1)),
    ],
)
def test_an_object_needs_the_category_and_the_place(category, box, expected):
    assert match([seen(1, category, box)], [MUG], {"mug"}).counts == expected


def test_a_turned_box_is_not_its_bounds():
    plank = Thing("plank", "plank", Box((0, 0, 0), (2, 0.1, 0.1), math.pi / 4))
    on, off = (seen(1, "plank", Box((0.6, y, 0), (0.1, 0.1, 0.1))) for y in (0.6, -0.6))
    assert match([on], [plank], {"plank"}).counts == Counts(1, 0, 0)
    assert match([off], [plank], {"plank"}).counts == Counts(0, 1, 1)


def test_of_two_pieces_the_larger_is_the_match_and_the_other_false():
    pieces = [
        seen(1, "table", Box((0.9, 0, 0.79), (0.2, 1, 0.02))),
        seen(2, "table", Box((0, 0, 0.79), (1.6, 1, 0.02))),
    ]
    matching = match(pieces, [TABLE], {"table"})
    assert (matching.names, matching.counts) == ({2: "table"}, Counts(1, 1, 0))


def test_a_duplicate_does_not_stand_in_for_a_missed_neighbour():
    knobs = [Thing(f"knob {i}", "knob", Box((0.08 * i, 0, 1), (0.04, 0.04, 0.04))) for i in range(2)]
    matching = match([seen(id, "knob", knobs[0].box) for id in (1, 2)], knobs, {"knob 0", "knob 1"})
    assert (matching.counts, matching.missed) == (Counts(1, 1, 1), ["knob 1"])


def test_a_rarely_seen_thing_excuses_one_object_and_is_never_missed():
    pens = [seen(id, "pen", PEN.box) for id in (1, 2)]
    assert [match(pens[:n], [PEN], set()).counts for n in range(3)] == [Counts(), Counts(), Counts(false=1)]


def test_edges_of_false_objects_are_false_and_of_missed_ones_missed():
    objects = [seen(1, "table", TABLE.box), seen(2, "cup", MUG.box), seen(3, "pen", PEN.box)]
    snapshot = graph(
        objects, (1, "supported_by", 9), (2, "standing_on", 1), (1, "has_on_top", 2), (3, "inside", 1)
    )
    edges = compare_edges(snapshot, match(objects, [TABLE, MUG, PEN], {"table", "mug"}), EDGES)
    assert edges.by_predicate() == {  # the pen is rare, so neither of its edges counts
        "supported_by": Counts(1, 0, 0),
        "standing_on": Counts(0, 1, 1),
        "has_on_top": Counts(0, 1, 1),
    }
    assert edges.counts.f1 == 2 / 6


@pytest.mark.parametrize("relation", [(2, "sitting_on", 1), (1, "standing_on", 2), (2, "standing_on", 9)])
def test_an_edge_needs_its_predicate_direction_and_ends(relation):
    objects = [seen(1, "table", TABLE.box), seen(2, "mug", MUG.box)]
    matching = match(objects, [TABLE, MUG], {"table", "mug"})
    assert compare_edges(graph(objects, relation), matching, EDGES[1:2]).counts == Counts(0, 1, 1)


@pytest.mark.parametrize(
    ("relation", "verdict"),
    [
        ((2, "standing_on", 1), "right"),
        ((2, "inside", 1), "right"),
        ((2, "standing_on", 9), "wrong"),
        ((2, "standing_on", 3), "wrong"),
        ((2, "close_by", 1), "none"),
    ],
)
def test_supporters(relation, verdict):
    piece = seen(3, "table", Box((0.5, 0, 0.79), (0.3, 0.3, 0.02)))
    objects = [seen(1, "table", TABLE.box), seen(2, "mug", MUG.box), piece]
    matching = match(objects, [TABLE, MUG, PEN], {"table", "mug", "pen"})
    truth = {"mug": frozenset({"table"}), "pen": frozenset({"table"})}
    assert judge_supporters([Relation(*relation)], matching, truth) == {"mug": verdict, "pen": "none"}
