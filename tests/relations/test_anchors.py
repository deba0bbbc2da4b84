import gzip
import json

import numpy as np
import pytest

from scenemem.model.box import Box
from scenemem.model.categories import normalize_category
from scenemem.model.protocols import Body
from scenemem.relations.rules import relate_all
from scenemem.relations.vocabulary import ANCHORING
from tests.relations.bodies import NO_POINTS, ROOM, TABLE, TABLE_TOP, block, patch, small

THING = 9
SOFA = block(
    1, "sofa", (0, 2), (0.1, 1), (0, 0.95), patch((0, 2), (0.3, 1), 0.42), patch((0, 2), 0.3, (0.42, 0.95))
)
L_COUNTER = block(
    1, "counter top", (0, 3), (0, 3), (0, 0.9), patch((0, 3), (0, 0.6), 0.9), patch((0, 0.6), (0, 3), 0.9)
)
SINK = block(2, "sink", (1, 1.5), (0.1, 0.5), (0.7, 0.9))
FRIDGE = block(2, "fridge", (0.6, 1.4), (0, 0.7), (0, 1.8), patch((0.6, 1.4), (0, 0.7), 1.1))
BOOKCASE = block(
    1, "bookcase", (0, 1), (0, 0.3), (0, 2), patch((0, 1), (0, 0.3), 1.2), patch((0, 1), 0, (0, 2))
)
UNDER_BOOK = np.abs(TABLE_TOP[:, :2] - (0.7, 1.5)).max(axis=1) < 0.16
PLATE = small(2, "plate", 0.7, 1.5, 0.755, (0.25, 0.25, 0.02))
BOWL = small(2, "bowl", 0.7, 1.5, 0.755, (0.2, 0.2, 0.08))
SINK_RIM = block(2, "sink", (1, 1.5), (0.1, 0.5), (0.895, 0.93), patch((1, 1.5), (0.1, 0.5), 0.905))
MAGAZINE = block(2, "magazine", (0.5, 0.9), (1.3, 1.7), (0.745, 0.76), patch((0.5, 0.8), (1.3, 1.7), 0.755))
PAN = small(THING, "pan", 1, 0.3, 0.92, (0.3, 0.3, 0.05))
BURNER_EDGE = small(2, "stove burner", 1, 0.42, 0.915, (0.12, 0.05, 0.015))
DRESSER = block(1, "dresser", (0, 1), (0, 0.5), (0, 0.9))
DRAWER = block(2, "drawer", (0.1, 0.9), (0.1, 0.51), (0.7, 0.88))

CASES = {
    "mug on a table": ([TABLE], small(THING, "mug", 0.7, 1.5, 0.75), "standing_on", 1),
    "bottom unseen": ([TABLE], small(THING, "mug", 0.7, 1.5, 0.78), "standing_on", 1),
    "mask spilt": ([TABLE], small(THING, "mug", 0.7, 1.5, 0.72), "standing_on", 1),
    "lower half hidden": ([TABLE], small(THING, "bottle", 0.7, 1.5, 0.9), "standing_on", 1),
    "top unseen under a book": (
        [TABLE._replace(points=TABLE_TOP[~UNDER_BOOK])],
        small(THING, "book", 0.7, 1.5, 0.77, (0.3, 0.3, 0.01)),
        "lying_on",
        1,
    ),
    "on a plate": ([TABLE, PLATE], small(THING, "apple", 0.7, 1.5, 0.77), "sitting_on", 2),
    "beside a plate": ([TABLE, PLATE], small(THING, "apple", 0.88, 1.5, 0.76), "sitting_on", 1),
    "seen only over a bowl's rim": ([TABLE, BOWL], small(THING, "apple", 0.7, 1.5, 0.83), "inside", 2),
    "on a sofa's seat": ([SOFA], small(THING, "bottle", 1, 0.6, 0.43), "lying_on", 1),
    "on a shelf's board": ([BOOKCASE], small(THING, "vase", 0.5, 0.15, 1.21), "standing_on", 1),
    "in the bend of a counter": ([L_COUNTER], small(THING, "box", 2, 2, 0.01), "sitting_on", 100),
    "on a magazine": ([TABLE, MAGAZINE], small(THING, "cup", 0.65, 1.5, 0.76), "standing_on", 2),
    "in a magazine's box only": ([TABLE, MAGAZINE], small(THING, "cup", 0.87, 1.5, 0.76), "standing_on", 1),
    "at a sink's rim": ([L_COUNTER, SINK_RIM], small(THING, "bottle", 1.49, 0.3, 0.9), "standing_on", 1),
    "a pan that hides its burner": ([BURNER_EDGE], PAN, "sitting_on", 2),
    "a wide plant on a stool": (
        [small(2, "stool", 3, 3, 0, (0.1, 0.3, 0.8))],
        small(THING, "plant", 3, 3, 0.8, (0.6, 0.6, 0.6)),
        "standing_on",
        2,
    ),
    "in a sink": ([L_COUNTER, SINK], small(THING, "mug", 1.2, 0.3, 0.72), "inside", 2),
    "in a fridge": ([FRIDGE], small(THING, "egg", 1, 0.3, 1.11), "inside", 2),
    "on a fridge": ([FRIDGE], small(THING, "box", 1, 0.3, 1.8), "sitting_on", 2),
    "on a dresser, over its drawer": ([DRESSER, DRAWER], small(THING, "pen", 0.5, 0.3, 0.9), "lying_on", 1),
    "a table without legs": ([], TABLE._replace(id=THING), "supported_by", 100),
    "a chair's back over a table": (
        [TABLE],
        small(THING, "chair", 0.7, 1.98, 0.76, (0.4, 0.04, 0.2)),
        "supported_by",
        100,
    ),
    "a drawer's front": (
        [DRESSER],
        block(THING, "drawer", (0.1, 0.9), (0.52, 0.52), (0.5, 0.7)),
        "part_of",
        1,
    ),
    "a cabinet's front": ([], block(THING, "cabinet", (0, 0.5), (0.35, 0.35), (1.4, 2)), "fixed_on", 101),
    "faucet": ([L_COUNTER, SINK], small(THING, "faucet", 1.2, 0.06, 0.9), "attached_on", 2),
    "sink": ([L_COUNTER], SINK._replace(id=THING), "embedded_on", 1),
    "painting": ([SOFA], block(THING, "painting", (0.5, 1.5), (0.03, 0.04), (1.1, 1.8)), "hanging_on", 101),
    "leaning painting": (
        [DRESSER],
        block(THING, "painting", (0, 1), (0, 0.1), (0.9, 1.5)),
        "supported_by",
        1,
    ),
    "poster": ([], block(THING, "poster", (0, 0.5), (0, 0), (1.2, 1.8)), "pasted_on", 101),
    "window": ([DRESSER], block(THING, "window", (0, 1), (-0.05, 0.02), (0.9, 2)), "embedded_on", 101),
    "ceiling lamp": ([TABLE], small(THING, "lamp", 0.7, 1.5, 2.3), "hanging_on", 102),
    "unknown and tall": ([TABLE], small(THING, "gizmo", 0.7, 1.5, 0.75, (0.1, 0.1, 0.3)), "standing_on", 1),
    "unknown and flat": ([TABLE], small(THING, "gizmo", 0.7, 1.5, 0.75, (0.2, 0.1, 0.02)), "lying_on", 1),
    "unknown and large": ([], small(THING, "gizmo", 3, 3, 0, (1, 1, 1)), "supported_by", 100),
    "unknown on a wall": ([], small(THING, "gizmo", 3, 0.05, 1.5), "hanging_on", 101),
}


def anchors(bodies):
    return {r.subject: (r.predicate, r.object) for r in relate_all(bodies) if r.predicate in ANCHORING}


@pytest.mark.parametrize("case", CASES)
def test_a_thing_gets_the_holder_that_a_person_would_name(case):
    others, thing, predicate, holder = CASES[case]
    assert anchors([*ROOM, *others, thing])[THING] == (predicate, holder)


def test_a_mug_on_an_undetected_shelf_is_not_given_the_wall_or_the_floor():
    assert anchors([*ROOM, small(THING, "mug", 3, 0.06, 1.0)]) == {}


def test_a_sink_in_an_undetected_counter_is_not_given_the_wall():
    assert anchors([*ROOM, SINK]) == {}


def test_furniture_upstairs_stands_on_the_upper_floor():
    upper = block(103, "floor", (-5, 5), (-5, 5), (2.78, 2.8))
    assert anchors([*ROOM, upper, small(THING, "chair", 0, 2, 3.1)])[THING] == ("supported_by", 103)


def test_anchors_agree_with_the_receptacles_of_ai2thor(data_dir):
    agreed = []
    for number in (first + n for first in (0, 200, 300, 400) for n in range(1, 6)):
        with gzip.open(data_dir / f"ithor/events/FloorPlan{number}.json.gz") as file:
            objects = json.load(file)["objects"]
        found = anchors(thor_body(id, item) for id, item in enumerate(objects))
        agreed += [
            id in found and objects[found[id][1]]["objectId"] in item["parentReceptacles"]
            for id, item in enumerate(objects)
            if item["pickupable"] and item["parentReceptacles"]
        ]
    assert np.mean(agreed) > 0.92


def thor_body(id, item):
    center, size = (
        tuple(item["axisAlignedBoundingBox"][key][a] for a in "xzy") for key in ("center", "size")
    )
    if item["objectType"] == "Floor":
        center = (*center[:2], -size[2] / 2)
    return Body(id, normalize_category(item["objectType"]), Box(center, size), NO_POINTS, 0.0)
