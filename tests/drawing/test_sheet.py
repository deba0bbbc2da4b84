import itertools
import re

import numpy as np
import pytest

from scenemem.drawing import tree
from scenemem.drawing.canvas import text_width
from scenemem.drawing.footprint import footprint, strips
from scenemem.drawing.plan import Plan, levels
from scenemem.drawing.sheet import sheet
from scenemem.model.box import Box
from scenemem.model.graph import Relation, SceneObject, Snapshot
from scenemem.spatial.grid import Grid
from scenemem.spatial.rooms import Room


def thing(id, category, center=(0, 0, 0), size=(0.2, 0.2, 0.2)):
    return SceneObject(id, category, 1.0, {}, center, size, 0.0, 0, 0.0, 0.0)


def no_points(_):
    return np.empty((0, 3))


def crowd(count):
    places = np.random.default_rng(0).uniform(0, 30, (count, 2))
    things = tuple(thing(id, f"kind {id % 300}", (x, y, 0.1)) for id, (x, y) in enumerate(places, 1))
    return Snapshot(1, things, (), tuple(Relation(id, "inside", id % 7 + 1) for id in range(8, count // 2)))


def area(corners):
    x, y = corners.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def test_a_crowd_fits_the_sheet_and_every_object_is_drawn_or_counted():
    snapshot = crowd(2000)
    canvas = sheet(snapshot, [], no_points)
    assert canvas.width < 2000 and canvas.height < 1200
    total = 0
    for each in tree.draw(tree.forest(snapshot, [])).texts:
        if found := re.fullmatch(r"kind \d+(?: \((\d+)\))?|and ([\d,]+) more", each.text):
            total += int((found[1] or found[2] or "1").replace(",", ""))
    assert total == 2000


def test_no_name_on_a_plan_covers_another():
    names = Plan(levels(crowd(300), [])[0], 720, no_points).canvas.texts[1:]
    assert len(names) > 30
    for a, b in itertools.combinations(names, 2):
        reach = (text_width(a.text, a.size) + text_width(b.text, b.size)) / 2
        assert abs(a.y - b.y) > a.size or abs(a.x - b.x) > reach


@pytest.mark.parametrize("ring", [False, True])
def test_a_tall_pile_or_a_ring_counts_each_object_once(ring):
    edges = [Relation(id + 1, "lying_on", id) for id in range(1, 1500)] + ring * [Relation(1, "inside", 1500)]
    (root,) = tree.forest(
        Snapshot(1, tuple(thing(id, "book") for id in range(1, 1501)), (), tuple(edges)), []
    )
    assert (root.total, root.rows) == (1500, 1)


def test_each_storey_has_its_plan_and_each_room_its_tree():
    grid = Grid(np.ones((4, 4), bool), (0, 0), 1.0)
    rooms = [
        Room(3, "kitchen", 16, (2, 2, 0), (1,), (), grid),
        Room(4, "bedroom", 16, (2, 2, 3), (2,), (), grid),
    ]
    snapshot = Snapshot(
        1, (thing(1, "pot", (1, 1, 2)), thing(2, "bed", (1, 1, 3.1)), thing(5, "keys", None)), (), ()
    )
    assert [[each.category for each, _ in level.objects] for level in levels(snapshot, rooms)] == [
        ["pot"],
        ["bed"],
    ]
    trees = {root.name: [node.name for node in root.children] for root in tree.forest(snapshot, rooms)}
    assert trees == {"kitchen": ["pot"], "bedroom": ["bed"], "no room": ["keys"]}


@pytest.mark.parametrize(("arm", "expected"), [(0.6, 3.0 * 2.0 - 2.4 * 1.4), (2.0, 6.0), (0.03, 6.0)])
def test_an_l_shape_loses_its_corner_but_a_solid_or_two_faces_do_not(arm, expected):
    box = Box((5, 1, 0), (3, 2, 1), 0.4)
    local = np.random.default_rng(0).uniform(-0.5, 0.5, (9000, 3)) * box.size
    points = local[(local[:, 0] < arm - 1.5) | (local[:, 1] > 1 - arm)] @ box.rotation().T + box.center
    assert area(footprint(box, points)) == pytest.approx(expected, abs=0.2)


def test_strips_cover_the_true_cells():
    grid = Grid(np.random.default_rng(0).random((9, 7)) < 0.6, (2.0, -1.0), 0.5)
    assert sum(map(area, strips(grid))) == pytest.approx(grid.values.sum() / 4)
    assert grid.at(strips(grid).mean(axis=1)).all()
