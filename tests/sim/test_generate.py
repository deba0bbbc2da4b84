from itertools import combinations

import numpy as np
import pytest

from scenemem.model.errors import InputError
from scenemem.model.protocols import Body
from scenemem.relations.rules import relate_all
from scenemem.relations.vocabulary import FAMILY
from scenemem.sim import grid, support
from scenemem.sim.assembly import Assembly
from scenemem.sim.generate import KINDS, generate_house, generate_room

TOLERANCE = 1e-6


@pytest.fixture(scope="module")
def rooms():
    return [generate_room(kind, seed) for kind in KINDS for seed in range(6)]


@pytest.fixture(scope="module")
def houses():
    return [generate_house(seed, rooms) for seed, rooms in enumerate([1, 2, 3, KINDS, 7, ["bathroom"] * 3])]


def ancestors(room, thing):
    return {name for parent in thing.parents for name in (parent, *ancestors(room, room.thing(parent)))}


def overlap(first, second):
    """Metres by which two boxes' bounds overlap on the axis where they do least."""
    (low, high), (other_low, other_high) = first.bounds(), second.bounds()
    return (np.minimum(high, other_high) - np.maximum(low, other_low)).min()


def test_a_seed_decides_the_room():
    assert generate_room("kitchen", 3) == generate_room("kitchen", 3)
    assert generate_room("kitchen", 3).things != generate_room("kitchen", 4).things
    assert generate_house(3) == generate_house(3)


def test_rooms_hold_30_to_60_things(rooms):
    assert all(30 <= len(room.things) <= 60 for room in rooms)


def test_nothing_interpenetrates(rooms, houses):
    for room in [*rooms, houses[3]]:
        for a, b in combinations(room.things, 2):
            if overlap(a.box, b.box) > TOLERANCE:
                assert a.name in ancestors(room, b), (room.name, a.name, b.name)


def test_things_are_indoors_and_clear_of_walls(rooms, houses):
    for room in [*rooms, *houses[:4]]:
        for thing in room.things:
            assert any(floor.contains(thing.box.corners(), TOLERANCE).all() for floor in room.floors)
            assert -TOLERANCE < thing.box.bottom < thing.box.top < room.ceiling_height
            assert all(overlap(thing.box, wall.box(room.ceiling_height)) < TOLERANCE for wall in room.walls)


def test_nothing_floats(rooms, houses):
    for room in [*rooms, *houses[:4]]:
        walls = [solid for wall in room.walls for solid in wall.solids(room.ceiling_height)]
        cabinets = [thing.box for thing in room.things if thing.category == "cabinet"]
        for thing in room.things:
            holders = [room.thing(name).box for name in thing.parents] or walls + cabinets
            touches = any(overlap(thing.box, box) > -TOLERANCE for box in holders if box is not thing.box)
            assert touches or (not thing.parents and thing.box.bottom < TOLERANCE), (room.name, thing.name)


def test_recorded_parents_are_what_the_geometry_shows(rooms):
    for room in rooms:
        for name, supporter in support.supporters(room.things).items():
            assert room.thing(name).parents == (supporter.name,), room.name


def test_an_agent_reaches_all_the_free_floor_of_every_room(rooms, houses):
    for room in [*rooms, *houses]:
        reached = set(map(tuple, grid.reachable(room).tolist()))
        points = grid.STEP * np.mgrid[0:90, -20:25].reshape(2, -1).T
        free = points[grid.clear_of(room.things, points, grid.AGENT_RADIUS)]
        for floor in [area.extent for area in room.areas] or room.floors:
            inside = free[floor.contains(free, -grid.AGENT_RADIUS - TOLERANCE)]
            assert len(inside) > 20
            assert reached.issuperset(map(tuple, inside.tolist())), room.name


def test_a_house_has_the_rooms_asked_for_and_a_door_to_each():
    house = generate_house(1, ["bedroom", "kitchen", "bedroom"])
    assert sorted(area.name for area in house.areas) == ["bedroom 1", "bedroom 2", "kitchen 1"]
    assert sum(len(wall.openings) for wall in house.walls) == 2
    beds = np.array([thing.box.center for thing in house.things if thing.category == "bed"])
    assert all(area.extent.contains(beds).sum() == (area.kind == "bedroom") for area in house.areas)


def test_the_l_of_a_kitchen_counter_leaves_the_floor_free(rooms):
    for room in (room for room in rooms if room.kind == "kitchen"):
        counter = room.thing("counter top 1")
        places = np.pad(grid.reachable(room), ((0, 0), (0, 1)), constant_values=counter.box.center[2])
        assert counter.box.contains(places).sum() > 10
        built_in = [thing.box.center[:2] for thing in room.things if thing.category in support.FITTINGS]
        assert counter.covers(np.array(built_in)).all()


def test_a_kitchen_holds_what_is_hard_for_a_memory(rooms):
    for room in (room for room in rooms if room.kind == "kitchen"):
        assert {"mug 2", "chair 4", "drawer 4", "stove knob 4", "credit card 1"} <= set(room.by_name)
        holders = {room.thing(name).category for t in room.things if t.pickupable for name in t.parents}
        assert {"fridge", "sink basin", "bowl", "drawer"} <= holders


def test_all_seventeen_relations_occur_in_a_house(houses):
    house = houses[3]
    assembly, none = Assembly(house), np.empty((0, 3), np.float32)
    parts = [(t.category, t.box, assembly.surface_points(t.name, 0.03)) for t in house.things]
    parts += [(category, box, none) for category, box in house.structure()]
    relations = relate_all(Body(index, *part, 0.03) for index, part in enumerate(parts))
    assert {relation.predicate for relation in relations} == set(FAMILY)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: generate_room("garage"), "one of kitchen, living room, bedroom, bathroom, got 'garage'"),
        (lambda: generate_room("kitchen", -1), "seed must be"),
        (lambda: generate_room("kitchen", 0.5), "seed must be"),
        (lambda: generate_house(0, []), "1 to 40 rooms, got 0"),
        (lambda: generate_house(0, 10**9), "1 to 40 rooms"),
        (lambda: generate_house(0, "kitchen"), "a number or a list of kinds"),
        (lambda: generate_house(0, ["kitchen", "attic"]), "got 'attic'"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
