import json
import random
import threading

import pytest

import scenemem as sm
from scenemem import adapters
from scenemem.formats import files, read_graph
from scenemem.store import copies
from tests.boxworld import categories, one, state

USERS_WORK = """
MATCH (m:Object {scene: $scene, category: 'mug'}), (t:Object {scene: $scene, category: 'dining table'}),
      (s:Scene {name: $scene})
MATCH (m)-[on {family: 'on'}]->(t)
SET m.bought = date('2024-05-01'), m.washed = datetime('2024-05-02T10:00:00Z'), m.blob = $blob,
    s.address = 'Elm Street', on.checked = true
CREATE (m)-[:`GOES WITH` {since: 2020}]->(t), (p:Person:Owner {name: $scene})-[:OWNS]->(m),
       (p)-[:LIVES_IN]->(s)
"""


def users_view(memory):
    dump = memory.dump()
    return dump.nodes, dump.edges


def test_observing_goes_on_identically_in_each_engine(frames, engine, tmp_path):
    file = tmp_path / "home.json"
    with sm.SceneMemory(":memory:") as original, sm.SceneMemory(**engine) as stored:
        original.observe_all(frames[:7], bookmark="walk")
        original.update(one(original, "mug"), owner="Ana")
        sm.export_graph(original, file)
        assert sm.import_graph(stored, file).left_out == {}
        assert users_view(stored) == users_view(original)
        sm.export_graph(stored, file)
        with sm.SceneMemory(":memory:") as back:
            sm.import_graph(back, file)
            for memory in (original, stored, back):
                memory.observe_all(frames[7:])
            assert state(stored) == state(back) == state(original)
            assert stored.revision == back.revision == original.revision
            assert stored.bookmarks == {"walk": 7}
        with sm.SceneMemory(**engine) as reopened:
            assert state(reopened) == state(original)
            assert adapters.ask(reopened, "How many mugs are there?").value == 1


def test_what_users_made_in_cypher_moves_between_engines(frames, engine, tmp_path):
    file = tmp_path / "home.json"
    with sm.SceneMemory(**engine) as source, sm.SceneMemory(":memory:") as target:
        source.observe_all(frames[:4])
        source.query(USERS_WORK, {"blob": b"\x00\xff"}, write=True)
        source.query("MATCH (m:Object {scene: $scene, category: 'mug'}) SET m:Fragile", write=True)
        source.query("MATCH (k:Keyframe {scene: $scene}) SET k.note = 'blurred'", write=True)
        before = users_view(source)
        sm.export_graph(source, file)
        sm.import_graph(target, file)
        assert users_view(target) == before
        asked = "MATCH (:Person)-[:OWNS]->(m:Fragile)-[r:`GOES WITH`]->() RETURN r.since AS since"
        assert target.query(asked) == [{"since": 2020}]

        sm.export_graph(target, file)
        sm.import_graph(source, file, replace=True)
        assert users_view(source) == before
        assert source.query("MATCH (p:Person {name: $scene}) RETURN count(p) AS n") == [{"n": 1}]


def test_a_scene_is_replaced_only_when_asked_and_whole_or_not_at_all(home, engine, monkeypatch):
    def fail(*_):
        raise sm.StoreError("the disk is full")

    with sm.SceneMemory(**engine) as memory, sm.SceneMemory(**engine) as other:
        memory.add("sofa", (0, 0, 0.4), (2, 1, 0.8))
        with pytest.raises(sm.InputError, match="not empty"):
            memory.restore(home.dump())
        with monkeypatch.context() as patch, pytest.raises(sm.StoreError, match="disk"):
            patch.setattr(copies, "_add", fail)  # the last step, after all has been deleted and written
            memory.restore(home.dump(), replace=True)
        assert categories(memory) == categories(other) == ["sofa"]
        assert users_view(memory)[0][1].properties["category"] == "sofa"
        memory.restore(home.dump(), replace=True)
        assert state(other) == state(memory) == state(home)


def test_a_backup_of_a_memory_being_written_opens_whole(frames, tmp_path):
    with sm.SceneMemory(tmp_path / "live") as live, sm.SceneMemory(tmp_path / "live", scene="attic") as attic:
        attic.add("trunk")
        attic.query("CREATE (:Note {text: 'joined to nothing'})-[:NEXT]->()", write=True)
        live.observe_all(frames[:2])
        writer = threading.Thread(target=lambda: [live.observe(*frame) for frame in frames[2:]])
        writer.start()
        attic.backup(tmp_path / "copy")
        writer.join()
        with pytest.raises(sm.InputError, match="exists"):
            live.backup(tmp_path / "copy")
        with sm.SceneMemory(tmp_path / "copy") as copy:
            assert copy.scenes() == ["attic", "default"]
            copy.observe_all(frames[copy.revision :])
            assert state(copy) == state(live)
            assert copy.query("MATCH (o:Object {scene: 'attic'}) RETURN o.category AS c") == [{"c": "trunk"}]
            assert copy.query("MATCH (:Note)-[r:NEXT]->() RETURN count(r) AS n") == [{"n": 1}]
            sm.import_graph(attic, tmp_path / "copy", replace=True)
            assert categories(attic) == ["trunk"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy", "live"]


@pytest.fixture
def document(home, tmp_path):
    (file,) = sm.export_graph(home, tmp_path / "home.json")
    return json.loads(file.read_bytes())


def test_edits_to_the_lists_are_followed_or_reported(document):
    by_category = {n["properties"].get("category"): n for n in document["nodes"] if n["labels"] == ["Object"]}
    by_category["mug"]["properties"]["category"] = "tea cup"
    document["nodes"].remove(by_category["keys"])
    document["nodes"].append({"id": 9999, "labels": ["Object"], "properties": {"category": "ghost"}})
    by_category["credit card"]["properties"]["x"] = "n/a"
    by_category["dining table"]["properties"]["size_x"] = -1
    with sm.SceneMemory(":memory:") as memory:
        assert sm.import_graph(memory, document).left_out == {
            "nodes with no record in `state`": 1,
            "edits that make no valid box": 2,
        }
        assert categories(memory) == ["credit card", "dining table", "tea cup"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2, "nodes": None}, "upgrade scenemem"),
        ({"state": {}}, "damaged"),
        ({"edges": [{"subject": 0, "type": "", "object": 0}]}, "cannot be"),
        ({"format": "other"}, "not scenemem's JSON"),
    ],
)
def test_a_bad_document_says_why(document, change, message):
    with pytest.raises(sm.InputError, match=message):
        read_graph(document | change)


def test_a_file_past_the_limit_is_refused(document, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1000)
    with pytest.raises(sm.InputError, match="more than 1,000 bytes"):
        read_graph(tmp_path / "home.json")


@pytest.mark.parametrize("name", ["home.json", "home.dsg.json"])
def test_damaged_files_raise_only_our_errors(home, tmp_path, name):
    (file,) = sm.export_graph(home, tmp_path / name)
    text, chance, refused = file.read_text(encoding="utf-8"), random.Random(0), 0
    for _ in range(60):
        part = content = json.loads(text)
        key = chance.choice(["nodes", "edges", chance.choice(list(part))])
        while isinstance(part[key], dict | list) and part[key] and chance.random() < 0.9:
            part = part[key]
            key = chance.choice(list(part) if isinstance(part, dict) else range(len(part)))
        part[key] = chance.choice([None, -1, 0, 3, 10**30, 1e308, float("nan"), "", "\ud800", [], {}, [[1]]])
        file.write_text(json.dumps(content))
        with sm.SceneMemory(":memory:") as memory:
            try:
                memory.restore(memory_only(read_graph(file).dump))
            except sm.InputError:
                refused += 1
                assert not memory.objects()
    assert refused > 10


def memory_only(dump):
    """Without users' edges, which would start a server."""
    return type(dump)(dump.revision, dump.nodes, list(filter(copies.is_relation, dump.edges)), dump.records)


def test_an_import_gives_no_used_id_to_another_object_unless_it_says_so(home, engine, tmp_path):
    own, foreign = (sm.export_graph(home, tmp_path / name)[0] for name in ("home.json", "home.dsg.json"))
    with sm.SceneMemory(**engine) as memory:
        used = {memory.add("sofa", (3 * n, 0, 0.4), (2, 1, 0.8)).id for n in range(4)}
        memory.clear()
        for _ in range(2):
            assert sm.import_graph(memory, foreign, replace=True).notes == ()
            assert min(thing.id for thing in memory.objects()) > max(used)
            used |= {thing.id for thing in memory.objects()}
        used.add(max(memory.add("box").id for _ in range(20)))
        assert max(used) > max(node.id for node in home.dump().nodes)

        (note,) = sm.import_graph(memory, own, replace=True).notes
        assert "may have named other objects" in note and memory.objects() == home.objects()
        memory.forget(one(memory, "keys"))
        assert sm.import_graph(memory, own, replace=True).notes == ()  # as when a backup is put back
    with sm.SceneMemory(**engine) as reopened:
        assert reopened.add("lamp").id > max(used)
