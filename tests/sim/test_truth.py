from scenemem.model.box import Box
from scenemem.relations.vocabulary import ANCHORING
from scenemem.sim.generate import KINDS, generate_room
from scenemem.sim.room import Rect, Room, Thing, Wall, walls_around
from scenemem.sim.thor_metadata import load_room
from scenemem.sim.truth import Edge, Structure, Visibility, true_edges, true_supporters

FLOOR = Rect(-2, -2, 2, 2)
ROOM = Room(
    "room",
    (
        Thing("table", "dining table", Box((0, 0, 0.375), (1.2, 0.8, 0.75)), parents=("chair",)),
        Thing("chair", "chair", Box((0, 0.4, 0.45), (0.5, 0.5, 0.9)), parents=("table",)),
        Thing(
            "plate",
            "plate",
            Box((0, 0.2, 0.76), (0.25, 0.25, 0.02)),
            parents=("chair", "table"),
            pickupable=True,
        ),
        Thing(
            "apple",
            "apple",
            Box((0, 0.2, 0.8), (0.08, 0.08, 0.08)),
            parents=("table", "plate"),
            pickupable=True,
        ),
        Thing("pen", "pen", Box((-0.5, -0.3, 0.755), (0.1, 0.01, 0.01)), parents=("plate",), pickupable=True),
        Thing("painting", "painting", Box((1.98, 0, 1.5), (0.04, 0.6, 0.6))),
    ),
    walls_around(FLOOR),
    (FLOOR,),
)


def test_true_edges_of_a_laid_table():
    assert {edge for edge in true_edges(ROOM) if edge.predicate in ANCHORING} == {
        Edge("table", "supported_by", Structure("floor")),
        Edge("chair", "supported_by", Structure("floor")),
        Edge("plate", "sitting_on", "table"),
        Edge("apple", "sitting_on", "plate"),
        Edge("pen", "lying_on", "table"),
        Edge("painting", "hanging_on", Structure("wall")),
    }


def test_the_way_a_wall_runs_does_not_matter():
    pictures = [
        Thing(f"picture {x}", "painting", Box((x, -1.98, 1.5), (0.4, 0.04, 0.4))) for x in (-0.3, 0.3)
    ]
    for second in (Wall((0, -2.05), (2, -2.05)), Wall((2, -2.05), (0, -2.05))):
        room = Room("room", pictures, (Wall((-2, -2.05), (0, -2.05)), second), (FLOOR,))
        assert Edge("picture 0.3", "close_by", "picture -0.3") in true_edges(room)


def test_stated_supporters_lose_their_noise_and_gain_nothing():
    assert true_supporters(ROOM) == {"plate": {"table"}, "apple": {"plate"}}


def test_the_rules_agree_with_where_things_were_put():
    agreed = []
    for room in map(generate_room, KINDS):
        holders = {edge.subject: edge.object for edge in true_edges(room) if edge.predicate in ANCHORING}
        agreed += [holders.get(name) in parents for name, parents in true_supporters(room).items()]
    assert len(agreed) > 50
    assert sum(agreed) >= 0.97 * len(agreed)


def test_nothing_on_a_real_dining_table_is_on_its_chairs(data_dir):
    room = load_room(data_dir / "ithor/events/FloorPlan201.json.gz")
    stated = {
        room.thing(name).category: {room.thing(parent).category for parent in parents}
        for name, parents in true_supporters(room).items()
    }
    assert stated["laptop"] == stated["book"] == {"dining table"}
    assert "dining table" not in stated


def test_a_thing_counts_from_100_pixels_in_three_fresh_frames():
    seen = Visibility()
    for pixels in (100, 100, 99):
        seen.add({"mug": 100, "pen": pixels})
    seen.add({"pen": 500, "card": 1}, fresh=False)
    assert (seen.counted, seen.glimpsed) == ({"mug"}, {"mug", "pen", "card"})
