from collections import Counter

import numpy as np
import pytest

from scenemem.model.axes import camera_pose
from scenemem.model.graph import Relation, Snapshot
from scenemem.viewer.selection import (
    ALL,
    HOLDING,
    MOST_LABELS,
    MOST_NAMESAKES,
    NONE,
    Camera,
    filtered,
    labelled,
    picked,
)
from tests.drawing.test_sheet import crowd, thing

SHELF, CUP = thing(1, "shelf", (2, 0, 1), (0.4, 1, 2)), thing(2, "cup", (2, 0, 1))
BALL = thing(3, "ball", (4, 0, 0.5), (0.1, 0.1, 0.1))
SCENE = Snapshot(1, (SHELF, CUP, BALL), (), (Relation(2, "inside", 1), Relation(3, "close_by", 1)))


@pytest.mark.parametrize(
    ("category", "relation", "ids", "edges"),
    [
        (ALL, HOLDING, {1, 2, 3}, 1),
        (ALL, ALL, {1, 2, 3}, 2),
        (ALL, "close_by", {1, 3}, 1),
        ("cup", HOLDING, {1, 2}, 1),
        ("cup", NONE, {2}, 0),
        ("cup", "close_by", set(), 0),
    ],
)
def test_filters(category, relation, ids, edges):
    found = filtered(SCENE, category, relation)
    assert (found[0], len(found[1])) == (ids, edges)


@pytest.mark.parametrize(
    ("eye", "id"), [((0, 0, 1), 2), ((0, 0, 0.5), 1), ((3, 0, 0.5), 3), ((0, 0, 3), None)]
)
def test_a_click_takes_the_cup_in_a_shelf_but_not_the_ball_behind_it(eye, id):
    assert picked(SCENE.objects, {}, eye, (1, 0, 0)) == id


def test_a_click_takes_the_surface_that_shows():
    door, back, cup = (np.array([[x, 0.0, 1.0]]) for x in (1.8, 2.2, 2.0))
    assert [picked(SCENE.objects, {1: wood, 2: cup}, (0, 0, 1), (1, 0, 0)) for wood in (door, back)] == [1, 2]


def test_few_of_a_crowd_are_labelled_lit_ones_first_and_none_behind_the_camera():
    things, pose = crowd(2000).objects, camera_pose((15, 15, 2), 0.0, 0.3)
    far = max((each for each in things if abs(each.center[1] - 15) < 2), key=lambda each: each.center[0])
    chosen = labelled(things, {far.id}, Camera(pose[:3, 3], pose[:3, :3], 0.8, 1200, 800))
    assert chosen[0] == far and 10 < len(chosen) <= MOST_LABELS
    assert max(Counter(each.category for each in chosen).values()) <= MOST_NAMESAKES
    assert np.min([each.center[0] for each in chosen]) > 15
