import multiprocessing
import threading

import numpy as np
import pytest
from msgspec import structs

import scenemem as sm
from scenemem.fusion import history, journal, keyframes, merging
from tests.boxworld import CARD, MUG, TABLE, around, categories, eventful, one, shot, state, triples, walk

NODES = "MATCH (n:SceneMem {scene: $scene}) RETURN labels(n) AS labels, properties(n) AS p ORDER BY n.id"
EDGES = """MATCH (a:SceneMem {scene: $scene})-[r]->(b) WHERE r.family IS NOT NULL
           RETURN a.id AS a, toLower(type(r)) AS t, b.id AS b, r.confidence AS c ORDER BY a, b"""


def stored(memory):
    nodes = [(set(row["labels"]), row["p"] | {"scene": None}) for row in memory.query(NODES)]
    return nodes, [sm.Relation(*row.values()) for row in memory.query(EDGES)]


@pytest.fixture(scope="module")
def frames():
    return eventful()


@pytest.fixture(scope="module")
def unbroken(frames):
    with sm.SceneMemory(":memory:") as memory:
        for item in frames:
            memory.observe(*item)
        return state(memory), stored(memory)


@pytest.fixture
def memory(engine):
    with sm.SceneMemory(**engine) as memory:
        yield memory


def test_a_frame_is_in_the_database_when_observe_returns(memory):
    changes = memory.observe(*shot([TABLE, MUG]))
    rows = memory.query("MATCH (o:Object {scene: $scene}) RETURN o ORDER BY o.id")
    assert tuple(row["o"]["id"] for row in rows) == changes.object_ids
    mug = rows[1]["o"]
    assert (mug["category"], mug["label"], mug["vote_labels"], mug["observations"]) == (
        "mug",
        "Mug",
        ["mug"],
        1,
    )
    assert [mug[axis] for axis in "xyz"] == pytest.approx(MUG.center, abs=0.02)
    on = """MATCH (a:Object {scene: $scene})-[r {family: 'on'}]->(b:Object)
            RETURN a.category AS a, b.category AS b"""
    assert memory.query(on) == [{"a": "mug", "b": "dining table"}]


@pytest.mark.parametrize("fold_every", [3, 256])
def test_reopening_changes_nothing(engine, frames, unbroken, fold_every, monkeypatch):
    monkeypatch.setattr(journal, "FOLD_EVERY", fold_every)
    for part in (frames[:1], frames[1:5], frames[5:7], frames[7:]):
        with sm.SceneMemory(**engine) as memory:
            for item in part:
                memory.observe(*item)
    with sm.SceneMemory(**engine, read_only=True) as memory:
        assert (state(memory), stored(memory)) == unbroken


def test_observe_all_gives_the_same_graph(memory, frames, unbroken):
    revisions = []
    assert memory.observe_all(frames, bookmark="tour", on_frame=lambda c: revisions.append(c.revision)) == 12
    assert revisions == list(range(1, 13))
    assert memory.bookmarks == {"tour": 12}
    assert (state(memory), stored(memory)) == unbroken


def test_observe_all_keeps_the_frames_before_an_error(memory, frames):
    with pytest.raises(sm.InputError, match="expected a Frame"):
        memory.observe_all([*frames[:3], "frame 4", *frames[3:]], bookmark="tour")
    assert memory.bookmarks == {"tour": 3}


def test_writers_in_turn_give_the_graph_of_one(engine, frames, unbroken, monkeypatch):
    monkeypatch.setattr(journal, "FOLD_EVERY", 4)
    with sm.SceneMemory(**engine) as first, sm.SceneMemory(**engine) as second:
        for index, item in enumerate(frames):
            (first, second)[index % 3 == 1].observe(*item)
        assert state(first) == state(second) == unbroken[0]


def test_writers_at_once_lose_no_sighting(engine):
    items = [shot([TABLE, MUG], around(20 * step)) for step in range(8)]

    def write():
        with sm.SceneMemory(**engine) as memory:
            memory.observe_all(items)

    threads = [threading.Thread(target=write) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    with sm.SceneMemory(**engine) as memory:
        assert [(each.category, each.observations) for each in memory.objects()] == [
            ("dining table", 24),
            ("mug", 24),
        ]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_writes_while_its_parent_is_midway(memory):
    item = shot([TABLE, MUG])
    child = multiprocessing.get_context("fork").Process(target=memory.observe_all, args=([item] * 2,))

    def items():
        yield from [item] * 2
        memory._ledger._pending[-1].group.commit.result()  # no socket is in use, but the frame is not settled
        child.start()
        yield item

    memory.observe_all(items())
    child.join(60)
    child.kill()
    assert child.exitcode == 0
    assert one(memory, "mug").observations == 5


def test_a_failed_commit_leaves_the_map_as_the_database_has_it(memory, frames, unbroken, monkeypatch):
    def full_disk(*_, **__):
        raise sm.StoreError("the disk is full")

    for item in frames:
        with monkeypatch.context() as patch:
            patch.setattr(memory._ledger.store, "commit", full_disk)
            with pytest.raises(sm.StoreError, match="full"):
                memory.observe(*item)
        memory.observe(*item)
    assert (state(memory), stored(memory)) == unbroken


def test_in_memory_starts_a_server_only_for_a_query_and_stays_in_step(frames, unbroken):
    with sm.SceneMemory(":memory:") as memory:
        memory.observe_all(frames[:5])
        assert memory._ledger.store is None
        assert memory.query("MATCH (s:Scene {name: $scene}) RETURN s.revision AS r") == [{"r": 5}]
        memory.observe_all(frames[5:])
        memory.query("MATCH (s:Scene) SET s.note = 'reload'", write=True)
        assert (state(memory), stored(memory)) == unbroken


def test_add_update_and_forget(memory):
    table = memory.add("SideTable", center=(0, 0, 0.3), size=(0.6, 0.6, 0.6))
    vase = memory.add("vase", center=(0, 0, 0.7), size=(0.1, 0.1, 0.2), owner="Kim's", tags=("blue", "tall"))
    spare = memory.add("key")
    assert (spare.center, spare.size) == (None, None)
    assert ("vase", "standing_on", "side table") in triples(memory)

    changed = memory.update(vase, category="jug", center=(3, 0, 0.7), owner=None, height=np.float32(0.5))
    assert (changed.id, changed.category, changed.center) == (vase.id, "jug", (3, 0, 0.7))
    assert changed.properties == {"tags": ["blue", "tall"], "height": 0.5}
    assert memory.relations() == []
    row = memory.query("MATCH (o:Object {scene: $scene, id: $id}) RETURN o", {"id": vase.id})[0]["o"]
    assert (row["category"], row["x"], row["tags"], "owner" in row) == ("jug", 3, ["blue", "tall"], False)

    memory.forget(table.id)
    assert memory.get(table.id) is None
    assert categories(memory) == ["jug", "key"]
    assert all(event.object_id != table.id for event in memory.events())


def test_edits_in_cypher_are_followed(engine, memory):
    walk(memory, [TABLE, MUG, CARD])
    memory.query(
        "MATCH (o:Object {scene: $scene, category: 'mug'}) SET o.category = 'jar', o.full = true", write=True
    )
    memory.query("MATCH (o:Object {scene: $scene, category: 'credit card'}) DETACH DELETE o", write=True)
    walk(memory, [TABLE, MUG])
    with sm.SceneMemory(**engine) as other:
        assert categories(other) == ["dining table", "jar"]
        assert (one(other, "jar").observations, one(other, "jar").properties) == (8, {"full": True})
        assert state(other) == state(memory)


def test_an_object_with_dates_and_points_from_cypher_can_move_and_be_edited(engine, memory):
    walk(memory, [TABLE, MUG])
    mug = "MATCH (o:Object {scene: $scene, category: 'mug'}) "
    values = (
        "o.bought = date('2020-01-02'), o.at = datetime(), o.p = point({x: 1, y: 2}), o.d = duration('P1D')"
    )
    memory.query(mug + "SET " + values, write=True)
    kept = memory.query(mug + "RETURN o.bought, o.at, o.p, o.d")
    with sm.SceneMemory(**engine) as other:
        assert one(other, "mug").properties["bought"] == "2020-01-02"
        walk(memory, [TABLE, MUG.at(-0.4, 0.2)])
        memory.update(one(memory, "mug"), full=True)
        assert other.objects() == memory.objects()
    assert memory.query(mug + "RETURN o.bought, o.at, o.p, o.d") == kept


def test_senseless_edits_in_cypher_are_put_back(memory):
    walk(memory, [TABLE, MUG])
    before = stored(memory)
    edit = "MATCH (o:Object {scene: $scene}) SET o.x = $nan, o.category = '' REMOVE o.vote_labels"
    memory.query(edit, {"nan": np.nan}, write=True)
    assert stored(memory) == before
    memory.query("MATCH (o:Object {scene: $scene, category: 'mug'}) SET o.category = 'TeaCup'", write=True)
    assert one(memory, "tea cup").label == "TeaCup"


def test_clear_empties_one_scene_and_reuses_no_id(engine, memory):
    with sm.SceneMemory(**engine | {"scene": engine["scene"] + "-b"}) as other:
        other.add("kettle")
        old = memory.observe(*shot([TABLE, MUG])).object_ids
        memory.clear()
        assert (memory.objects(), memory.structure(), memory.events(), memory.query(NODES)) == (
            [],
            [],
            [],
            [],
        )
        assert min(memory.observe(*shot([TABLE, MUG])).object_ids) > max(old)
        assert categories(other) == ["kettle"]
        assert {memory.scene, other.scene} <= set(memory.scenes())


@pytest.mark.parametrize("limit", [{"timeout": "1"}, {"timeout": -1}, {"max_rows": -1}])
def test_a_bad_limit_on_a_query_is_named(memory, limit):
    with pytest.raises(sm.InputError, match=f"{next(iter(limit))} is a"):
        memory.query("RETURN 1", **limit)


def test_read_only_refuses_every_write(engine, memory):
    kettle = memory.add("kettle")
    with sm.SceneMemory(**engine, read_only=True) as reader:
        for write in (
            lambda: reader.observe(*shot([TABLE])),
            lambda: reader.add("mug"),
            lambda: reader.forget(kettle),
            lambda: reader.query("CREATE (:Note)", write=True),
            reader.clear,
        ):
            with pytest.raises(sm.ReadOnlyError):
                write()
        memory.add("mug")
        assert categories(reader) == ["kettle", "mug"]


def test_the_segmenter_runs_only_without_detections():
    frame, detections = shot([TABLE, MUG])
    with sm.SceneMemory(":memory:", segmenter=lambda _: detections) as memory:
        assert memory.observe(frame, sm.Detections()).object_ids == ()
        assert len(memory.observe(frame).object_ids) == 2


FAR = np.eye(4)
FAR[0, 3] = 5e6


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (
            lambda m: m.observe(shot([])[0], sm.Detections(np.ones((1, 8, 8)), ["mug"])),
            r"\(8, 8\).*\(180, 240\)",
        ),
        (lambda m: m.observe(shot([])[0], {"labels": []}), "expected Detections"),
        (lambda m: m.observe(*shot([], claimed_pose=FAR)), "from the origin"),
        (lambda m: m.observe(*shot([MUG]), held=[999]), "no object with id 999"),
        (lambda m: m.observe(*shot([MUG]), held="mug"), "held must be a list"),
        (lambda m: m.observe(*shot([MUG]), bookmark="\ud800"), "printable text"),
        (lambda m: m.observe_all(shot([MUG])[0]), "expected frames"),
        (lambda m: m.observe_all([shot([MUG])], on_frame=3), "callable"),
        (lambda m: sm.SceneMemory(":memory:", scene=""), "a scene's name"),
        (lambda m: sm.SceneMemory(":memory:", auth=("neo4j", "secret")), "for a Neo4j URI"),
        (lambda m: m.add(" "), "empty"),
        (lambda m: m.add("mug", center=(0, np.nan, 0)), "NaN"),
        (lambda m: m.add("mug", center=(0, 0, 0), size=(1, -1, 1)), "negative"),
        (lambda m: m.add("mug", size=(1, 1, 1)), "need a center"),
        (lambda m: m.add("mug", confidence=1), "cannot be called 'confidence'"),
        (lambda m: m.add("mug", details={"a": 1}), "must be text, a number"),
        (lambda m: m.update(1, category="jar", center=(1, 2)), "shape"),
        (lambda m: sm.FusionSettings(vote_cap=0), "vote_cap must be"),
        (lambda m: m.forget(999), "no object with id 999"),
        (lambda m: m.points("mug"), "integer id"),
        (lambda m: m.objects(status="lost"), "choose from present"),
        (lambda m: sm.SceneMemory(":memory:", preset="best"), "choose from default, paper"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(call, cause):
    memory = sm.SceneMemory(":memory:")
    memory.observe(*shot([TABLE, MUG]))
    before = state(memory)
    with pytest.raises(sm.InputError, match=cause):
        call(memory)
    assert (state(memory), memory.revision) == (before, 1)


def test_a_closed_memory_says_so():
    with sm.SceneMemory(":memory:") as memory:
        pass
    with pytest.raises(sm.StoreError, match="closed"):
        memory.objects()


def test_phantoms_leave_no_trail_of_keyframes_or_aliases(monkeypatch):
    monkeypatch.setattr(history, "MOST_UNSHOWN_ALIASES", 3)
    memory = sm.SceneMemory(":memory:")
    scene, counts = memory._ledger.loaded(), []
    frame, found = shot([TABLE], around(0))
    for _ in range(30):
        memory.observe(*shot([TABLE, MUG], around(0)))
        memory.forget(memory.objects("mug")[0])
        memory._edit(_double_and_merge)
        counts.append(len(scene.keyframes))
    memory.observe(frame, found)
    assert counts[-1] == counts[10] <= keyframes.SPARE + 2
    assert len(scene.unshown_aliases) == 3
    assert memory.get(max(scene.unshown_aliases)).category == "dining table"


def _double_and_merge(scene):
    table = scene.tracks[min(scene.by_category["present", "dining table"])]
    double = structs.replace(table, id=scene.new_id(), status="candidate", shown_at=None, debut=None)
    scene.put(double)
    merging.merge(scene, table.id, double.id, None, sm.FusionSettings())


def test_an_event_that_is_deleted_in_cypher_is_forgotten_and_the_others_stay(engine):
    with sm.SceneMemory(**engine) as memory:
        memory.add("mug", (0, 0, 0))
        memory.add("lamp", (5, 0, 0))
        memory.query("MATCH (e:Event {scene: $scene, category: 'mug'}) DELETE e", write=True)
    with sm.SceneMemory(**engine) as memory:
        assert [event.category for event in memory.events()] == ["lamp"]
