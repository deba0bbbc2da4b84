import math

import pytest

from scenemem.model.box import Box
from scenemem.relations.rules import relate_all
from tests.relations.bodies import ROOM, TABLE, WALL, block, small

MUG = small(2, "mug", 0.2, 1.5, 0.75)
SOFA = block(2, "sofa", (2, 4), (0.1, 1), (0, 0.9))
CABINET = block(2, "cabinet", (0, 0.5), (0.35, 0.35), (1.4, 2))

CASES = {
    "neighbours on a table": (MUG, small(3, "apple", 0.4, 1.5, 0.75), "close_by", "close_by"),
    "at a table's two ends": (MUG, small(3, "apple", 1.3, 1.5, 0.75), None, None),
    "on and off a table": (MUG, block(3, "chair", (-0.4, 0.1), (1.2, 1.7), (0, 0.9)), None, None),
    "a chair pushed in": (
        TABLE,
        block(3, "chair", (0.2, 0.7), (1.1, 1.6), (0, 0.5)),
        "close_by",
        "close_by",
    ),
    "a box under a table": (TABLE, small(3, "box", 0.7, 1.5, 0, (0.3, 0.3, 0.3)), "above", "below"),
    "a mug and the box under its table": (MUG, small(3, "box", 0.2, 1.5, 0, (0.3, 0.3, 0.5)), None, None),
    "a painting over a sofa": (SOFA, block(3, "painting", (2.5, 3), (0, 0.03), (1.3, 2)), "below", "above"),
    "a row of cabinets": (
        CABINET,
        block(3, "kitchen cabinet", (0.53, 1), (0.35, 0.35), (1.4, 2)),
        "connected_with",
        "connected_with",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_two_things_of_which_neither_holds_the_other(case):
    first, second, forward, backward = CASES[case]
    edges = {
        (r.subject, r.object): r.predicate
        for r in relate_all([*ROOM, *{1: TABLE, first.id: first}.values(), second])
    }
    assert (edges.get((first.id, second.id)), edges.get((second.id, first.id))) == (forward, backward)


@pytest.mark.parametrize(
    ("center", "yaw", "picture", "close"),
    [
        ((0, 1, 1.3), -math.pi / 2, ((0, 0.02), (0.2, 0.7)), True),
        ((0, -0.1, 1.3), math.pi, ((0.2, 0.7), (-0.13, -0.11)), False),
    ],
)
def test_pictures_are_close_round_a_corner_but_not_through_a_wall(center, yaw, picture, close):
    wall = WALL._replace(id=103, box=Box(center, (2, 0.02, 2.6), yaw))
    pictures = block(2, "picture", (0.2, 0.7), (0, 0.02), (1, 2)), block(3, "picture", *picture, (1, 2))
    edges = {(r.subject, r.object): r.predicate for r in relate_all([*ROOM, wall, *pictures])}
    assert (edges[2, 101], edges[3, 103], (2, 3) in edges) == ("hanging_on", "hanging_on", close)
