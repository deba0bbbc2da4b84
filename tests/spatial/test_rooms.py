import json

import pytest
from typer.testing import CliRunner

import scenemem as sm
from scenemem import adapters
from scenemem.fusion import rooms as upkeep
from scenemem.spatial import rooms
from tests.boxworld import one, state
from tests.spatial.flat import BAG, DOOR, FLAT, FRIDGE, WALL, turn

LINKS = """MATCH (a:SceneMem {scene: $scene})-[r:IN_ROOM|OPENS_TO]->(b:Room)
           RETURN a.category AS a, type(r) AS link, b.category AS b ORDER BY a, link"""


def contents(memory):
    return {r.category: sorted(memory.get(id).category for id in r.objects) for r in memory.rooms()}


def test_a_doorway_parts_two_rooms_that_are_named_by_their_things(flat):
    assert contents(flat) == {"kitchen": ["bag", "fridge"], "bedroom": ["bed", "painting"]}
    kitchen, bedroom = flat.rooms()
    assert (kitchen.neighbours, bedroom.neighbours) == ((bedroom.id,), (kitchen.id,))
    assert bedroom.area == pytest.approx(31.6, rel=0.15)
    assert bedroom.center == pytest.approx((2, 0, 0), abs=0.3)
    assert bedroom.footprint.at([(2, 2), (-2, 2)]).tolist() == [True, False]
    assert {kitchen.id, bedroom.id}.isdisjoint(edge.object for edge in flat.relations())


def test_rooms_keep_their_ids_while_things_move(flat):
    ids = [room.id for room in flat.rooms()]
    moved = [BAG.at(2, -1) if block is BAG else block for block in FLAT]
    flat.observe_all(turn(-2.4, -1.6, moved) + turn(2, 1, moved))
    assert contents(flat) == {"kitchen": ["fridge"], "bedroom": ["bag", "bed", "painting"]}
    flat.update(one(flat, "bag"), center=(-3, 3, 0.2))
    flat.forget(one(flat, "bed"))
    flat.add("toilet", center=(3, -3, 0.3))
    flat.add("kite", center=(30, 0, 0.3))
    assert contents(flat) == {"kitchen": ["bag", "fridge"], "bathroom": ["painting", "toilet"]}
    assert [room.id for room in flat.rooms()] == ids


def test_rooms_join_when_the_wall_goes(flat):
    ids = [room.id for room in flat.rooms()]
    rest = [block for block in FLAT if block not in (WALL[0], FRIDGE)]
    flat.observe_all(turn(2, -2, rest) + turn(3, -3, rest) + turn(-3, -3, rest))
    (room,) = flat.rooms()
    assert (room.id in ids, room.neighbours, len(room.objects)) == (True, (), 3)


def test_rooms_that_no_doorway_joins_are_not_neighbours():
    memory = sm.SceneMemory(":memory:")
    memory.observe_all(turn(-2, 0, [*WALL, DOOR]) + turn(2, 0, [*WALL, DOOR]))
    assert [(room.category, room.neighbours) for room in memory.rooms()] == [("room", ())] * 2


def test_a_known_flat_is_not_segmented_again(flat, flat_frames, monkeypatch):
    calls = []
    monkeypatch.setattr(upkeep, "redraw", lambda *arguments: calls.append(arguments))
    flat.observe_all(flat_frames)
    assert calls == []


def test_a_reader_finds_the_rooms_in_the_database(engine, flat, flat_frames):
    with sm.SceneMemory(**engine) as memory:
        memory.observe_all(flat_frames)
    with sm.SceneMemory(**engine, read_only=True) as reader:
        assert state(reader) == state(flat)
        assert [tuple(row.values()) for row in reader.query(LINKS)] == [
            ("bag", "IN_ROOM", "kitchen"),
            ("bed", "IN_ROOM", "bedroom"),
            ("bedroom", "OPENS_TO", "kitchen"),
            ("fridge", "IN_ROOM", "kitchen"),
            ("kitchen", "OPENS_TO", "bedroom"),
            ("painting", "IN_ROOM", "bedroom"),
        ]
        assert adapters.ask(reader, "Which room is the bag in?").value == ["kitchen"]

    with sm.SceneMemory(**engine) as memory:
        memory.query("MATCH (r:Room {scene: $scene, category: 'bedroom'}) SET r.category = 'den'", write=True)
        memory.query("MATCH (r:Room {scene: $scene, category: 'kitchen'}) DETACH DELETE r", write=True)
        memory.add("toilet", center=(3, -3, 0.3))
        assert [(room.category, room.neighbours) for room in memory.rooms()] == [("den", ())]


@pytest.mark.parametrize(
    ("things", "kind"),
    [
        ("couch, tv, chair, dining table", "living room"),
        ("refrigerator, sink, chair, dining table", "kitchen"),
        ("bed, desk, laptop, tv", "bedroom"),
        ("sink", "room"),
    ],
)
def test_names(things, kind):
    assert rooms.name(things.split(", ").__contains__) == kind


def test_a_real_house_has_its_two_rooms(data_dir):
    from tests.model.test_thor import house

    memory = sm.SceneMemory(":memory:")
    memory.observe_all(house(data_dir / "rgbd/procthor_house"))
    large, small = sorted(memory.rooms(), key=lambda room: -room.area)
    assert (large.area, small.area) == pytest.approx((20.5, 10.3), rel=0.15)
    assert large.neighbours == (small.id,)
    assert memory.maps().path((6, 2), (1.5, 3.5)) is not None


def test_the_benchmark_scores_a_generated_house():
    pytest.importorskip("open3d")
    from scenemem.cli.eval import app

    arguments = ["rooms", "--houses", "1", "--size", "2", "--frames", "48", "--goals", "10", "--json"]
    report = json.loads(CliRunner().invoke(app, arguments).stdout)
    assert report["object_room_accuracy"] >= 0.95
    assert (report["room_precision"], report["door_recall"], report["path_collisions"]) == (1, 1, 0)
    assert report["path_found"] >= 0.8
