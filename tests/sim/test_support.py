"""Containers and their contents, by true geometry."""

import numpy as np
import pytest

from scenemem.model.box import Box
from scenemem.sim import support
from scenemem.sim.assembly import Assembly
from scenemem.sim.room import Rect, Room, Thing, walls_around

FLOOR = Rect(-2, -2, 2, 2)
DRAWER = Thing("drawer", "drawer", Box((0, 0, 0.6), (0.5, 0.4, 0.15)), openable=True, receptacle=True)
KEYS = Thing("keys", "key chain", Box((0, 0, 0.56), (0.08, 0.08, 0.04)), parents=("drawer",), pickupable=True)
BOX = Thing("box", "box", Box((1, 1, 0.15), (0.4, 0.4, 0.3)), openable=True, pickupable=True)
BALL = Thing("ball", "ball", Box((1, 1, 0.06), (0.1, 0.1, 0.1)), parents=("box",), pickupable=True)
SHOE = Thing("shoe", "shoe", Box((1.3, 1, 0.05), (0.1, 0.2, 0.1)), parents=("box",), pickupable=True)
ROOM = Room("room", (DRAWER, KEYS, BOX, BALL, SHOE), walls_around(FLOOR), (FLOOR,))


def hidden(room):
    return support.shut_away(room.things, support.supporters(room.things))


def test_a_box_on_the_floor_holds_what_is_in_it_and_not_what_is_beside_it():
    assert support.supporters(ROOM.things) == {"keys": DRAWER, "ball": BOX}
    assert hidden(ROOM) == {"keys", "ball"}
    assert hidden(support.set_open(ROOM, "box", True)) == {"keys"}


def test_a_drawer_carries_its_contents_out_and_back():
    opened = support.set_open(ROOM, "drawer", True)
    assert opened.thing("keys").box.center == pytest.approx(
        support.drawn_out(opened.thing("drawer")).box.center + np.array([0, 0, -0.04])
    )
    assert np.linalg.norm(opened.thing("keys").box.center[:2]) > 0.25
    assert hidden(opened) == {"ball"} and support.supporters(opened.things)["keys"].name == "drawer"
    shut = support.set_open(opened, "drawer", False)
    assert shut.thing("keys").box.center == pytest.approx(KEYS.box.center)


@pytest.mark.parametrize("name", ["drawer", "keys", "box"])
def test_surface_points_span_the_thing_where_it_now_is(name):
    room = support.set_open(ROOM, "drawer", True)
    points, box = Assembly(room).surface_points(name, 0.01), support.drawn_out(room.thing(name)).box
    assert points.min(axis=0) == pytest.approx(box.corners().min(axis=0), abs=0.02)
    assert points.max(axis=0) == pytest.approx(box.corners().max(axis=0), abs=0.02)
