import json

import numpy as np
import pytest
from PIL import Image

import scenemem as sm
from scenemem import adapters, formats
from scenemem.formats import files
from scenemem.spatial.grid import FREE, OCCUPIED
from tests.boxworld import categories, one, triples


def test_heracles_has_its_objects_in_its_rooms(data_dir, engine):
    file = data_dir / "graphs/heracles_example/example_dsg.json"
    graph = json.loads(file.read_bytes())
    names = dict(graph["metadata"]["labelspaces"]["_l2p0"])
    objects = [names[node["attributes"]["semantic_label"]] for node in graph["nodes"] if node["layer"] == 2]
    with sm.SceneMemory(**engine) as memory:
        assert sm.import_graph(memory, file).left_out["places"] == 96
        assert categories(memory) == sorted(objects) and len(objects) == 65
        assert [room.category for room in memory.rooms()] == ["lounge", *["hallway"] * 4]
        assert sum(len(room.neighbours) for room in memory.rooms()) == 10
        assert adapters.ask(memory, "How many boxes are there?").value == objects.count("box")

        pairs = [sorted((edge["source"], edge["target"])) for edge in graph["edges"]]
        room_of_place = {a: b for a, b in pairs if (chr(a >> 56), chr(b >> 56)) == ("P", "R")}
        stated = {
            (f"O{a % 2**56}", room_of_place[b])
            for a, b in pairs
            if a >> 56 == ord("O") and b in room_of_place
        }
        rooms = zip(
            [node["id"] for node in graph["nodes"] if node["layer"] == 4], memory.rooms(), strict=True
        )
        found = {(memory.get(id).properties["dsg_symbol"], key) for key, room in rooms for id in room.objects}
        assert {symbol for symbol, _ in stated} == {symbol for symbol, _ in stated & found} != set()


def test_an_older_spark_file_asks_for_its_class_names(data_dir):
    with sm.SceneMemory(":memory:") as memory:
        file = data_dir / "graphs/spark_dsg_apartment/apartment_dsg.json"
        report = sm.import_graph(memory, file, labels={5: "chair"})
        assert categories(memory) == ["chair"] * 3 + ["class 11"] * 2 + ["class 16"] * 2
        assert memory.objects()[0].size == pytest.approx((1.018, 1.018, 0.975), abs=1e-3)
        assert len(memory.rooms()) == 1
    assert report.left_out == {"places": 185, "agent poses": 102, "buildings": 1, "edges of those nodes": 742}
    assert "11, 16" in report.notes[0]


def test_spark_dsg_loads_our_export_and_we_load_its(home, tmp_path):
    spark = pytest.importorskip("spark_dsg")
    shelf = home.add("book shelf", (1, 2, 1), (1.2, 0.3, 2), 0.5)
    (file,) = sm.export_graph(home, tmp_path / "home.dsg.json")
    graph = spark.DynamicSceneGraph.load(str(file))
    assert graph.get_layer(spark.DsgLayers.OBJECTS).num_nodes() == 4
    assert graph.get_layer(spark.DsgLayers.ROOMS).num_nodes() == len(home.rooms()) > 0
    node = graph.get_node(spark.NodeSymbol("O", shelf.id))
    assert graph.get_labelspace(2, 0).get_node_category(node) == "book shelf"
    corners = np.array(node.attributes.bounding_box.corners())
    assert np.sort(corners, axis=0) == pytest.approx(np.sort(shelf.box.corners(), axis=0), abs=1e-5)
    assert graph.get_node(spark.NodeSymbol("O", one(home, "mug").id)).has_parent()

    graph.save(str(file))
    with sm.SceneMemory(":memory:") as memory:
        sm.import_graph(memory, file)
        assert one(memory, "book shelf").box.corners() == pytest.approx(shelf.box.corners(), abs=1e-5)
        assert ("mug", "standing_on", "dining table") in triples(memory)


def test_an_imported_thor_room_answers_questions(data_dir, local_server):
    with sm.SceneMemory(**local_server, scene="imported from AI2-THOR") as memory:
        sm.import_graph(memory, data_dir / "ithor/events/FloorPlan1.json.gz")
        apple = one(memory, "apple")
        x, up, z = map(float, apple.properties["thor_id"].split("|")[1:])
        assert (memory.source_to_world @ (x, up, z, 1))[:3] == pytest.approx(apple.center, abs=0.05)
        assert adapters.ask(memory, "Where is the apple?").value[0] == "counter top"
        assert "egg" in adapters.ask(memory, "What is in the fridge?").value
        assert [room.category for room in memory.rooms()] == ["kitchen"]


def test_networkx_and_graphml_hold_the_present_graph(home, tmp_path):
    networkx = pytest.importorskip("networkx")
    (file,) = sm.export_graph(home, tmp_path / "home.graphml")
    for graph in (formats.to_networkx(home), networkx.read_graphml(file, node_type=int)):
        assert len(graph) == len(home.objects() + home.structure() + home.rooms())
        mug = graph.nodes[one(home, "mug").id]
        assert (mug["kind"], mug["x"], mug["owner"][:8]) == ("Object", one(home, "mug").center[0], 'Zoë "<b>')
        edges = {(a, edge["predicate"], b) for a, b, edge in graph.edges(data=True) if "family" in edge}
        assert edges == {(edge.subject, edge.predicate, edge.object) for edge in home.relations()}


def test_open3d_reads_the_ply(home, tmp_path):
    open3d = pytest.importorskip("open3d")
    (file,) = sm.export_graph(home, tmp_path / "home.ply")
    cloud, *boxes = formats.to_open3d(home)
    points = np.concatenate([home.points(each) for each in home.objects()])
    assert np.array_equal(open3d.io.read_point_cloud(str(file)).points, points)
    assert np.array_equal(cloud.points, points)
    assert [tuple(box.extent) for box in boxes] == [each.size for each in home.objects() if each.size]


def test_a_ros_map_read_by_the_map_servers_rule_is_the_feasible_region(home, tmp_path):
    yaml = pytest.importorskip("yaml")
    description, _ = sm.export_graph(home, tmp_path / "my: map.yaml", radius=0.3)
    meta = yaml.safe_load(description.read_bytes())
    chance = (255 - np.asarray(Image.open(tmp_path / meta["image"]), float)) / 255
    cells = np.select([chance > meta["occupied_thresh"], chance < meta["free_thresh"]], [OCCUPIED, FREE], -1)
    rows, columns = np.indices(cells.shape)
    places = (np.stack([columns, len(cells) - 1 - rows], axis=-1) + 0.5) * meta["resolution"] + meta[
        "origin"
    ][:2]
    assert np.array_equal(cells, home.maps(0.3).feasible.at(places))
    assert len(np.unique(cells)) == 3
    with pytest.raises(sm.InputError, match="no map"):
        sm.export_graph(sm.SceneMemory(":memory:"), tmp_path / "empty.yaml")


def test_a_picture_goes_by_its_ending(home, tmp_path):
    assert Image.open(*sm.export_graph(home, tmp_path / "home.PNG")).format == "PNG"


def test_a_failed_export_leaves_the_old_file(home, tmp_path, monkeypatch):
    def fail(_, path):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (file := tmp_path / "home.json").write_text("old")
    monkeypatch.setitem(files._WRITERS, "scenemem", fail)
    with pytest.raises(sm.InputError, match="No space"):
        sm.export_graph(home, file)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
