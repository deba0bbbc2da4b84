"""What holds after any sequence of frames and edits."""

import random
import uuid

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import scenemem as sm
from scenemem.fusion import journal, merging
from scenemem.fusion.merging import fold_into
from scenemem.relations.vocabulary import INVERSE
from tests.boxworld import CARD, MUG, STOOL, TABLE, Block, around, shot, state
from tests.faults.tour import item
from tests.test_memory import stored

LINKS = "MATCH (a:SceneMem {scene: $scene})-[]->(b:Room) RETURN a.id AS a, b.id AS b ORDER BY a, b"
SPOTS = [(0.3, 0), (-0.4, 0.2), (0.32, 0.02), (0.6, -0.3)]
NAMES = st.sampled_from(["mug", "mug", "cup", "bowl", None])
MUGS = st.builds(lambda spot, name: MUG.at(*spot).called(name), st.sampled_from(SPOTS), NAMES)
DRAWERS = st.sampled_from([0.3, 0.0]).map(
    lambda pulled: Block("drawer", (0, -0.3 - pulled, 0.6), (0.5, 0.35, 0.15))
)
ROOMS = st.lists(
    st.one_of(MUGS, DRAWERS, st.sampled_from([TABLE, TABLE, CARD, STOOL, STOOL.at(1.2, 0.2)])), max_size=5
)
PICK = st.integers(0, 20)
STEPS = st.one_of(
    *[
        st.tuples(
            st.just("observe"), ROOMS, st.integers(0, 11), st.integers(-3, 1), st.none() | st.none() | PICK
        )
    ]
    * 5,
    st.tuples(st.just("add"), st.sampled_from([None, (0.3, 0, 0.81), (2, 2, 0.1)])),
    st.tuples(st.sampled_from(["pin", "place", "tag", "forget"]), PICK),
    st.tuples(st.sampled_from(["prune", "correct"])),
)


def act(memory, time, step, poses):
    known = [each for status in ("present", "gone", "held") for each in memory.objects(status=status)]
    match step:
        case "observe", blocks, turn, delay, carried:
            held = [known[carried % len(known)]] if known and carried is not None else []
            poses[time + delay + time / 100] = around(30 * turn)
            memory.observe(*shot([TABLE, *blocks], around(30 * turn), time + delay + time / 100), held=held)
        case "add", center:
            memory.add("mug", center=center)
        case "pin", pick if known:
            memory.update(known[pick % len(known)], category="jar")
        case "place", pick if known:
            memory.update(known[pick % len(known)], center=(-0.5, -0.2, 0.8))
        case "tag", pick if known:
            memory.update(known[pick % len(known)], note=f"seen at {time}")
        case "forget", pick if known:
            memory.forget(known[pick % len(known)])
        case ("prune",):
            memory.prune(before=time - 2)
        case ("correct",) if poses:
            last = max(poses)
            memory.correct_poses({last: poses[last] + [[0, 0, 0, 0.2], *[[0] * 4] * 3]})


def check_graph(memory):
    present = {each.id for each in (*memory.objects(), *memory.structure())}
    edges = {(edge.subject, edge.object): edge.predicate for edge in memory.relations()}
    for (subject, object), predicate in edges.items():
        assert {subject, object} <= present
        if predicate in INVERSE:
            assert edges[object, subject] == INVERSE[predicate]
    rooms = {room.id: room for room in memory.rooms()}
    housed = [id for room in rooms.values() for id in room.objects]
    assert len(housed) == len(set(housed) & present)
    assert all(id in rooms[other].neighbours for id, room in rooms.items() for other in room.neighbours)
    for each in memory.objects():
        assert each.votes[each.category] == max(each.votes.values())


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(STEPS, min_size=4, max_size=16))
def test_the_graph_stays_sound(steps):
    memory, poses = sm.SceneMemory(":memory:", check_frames=False), {}
    for time, step in enumerate(steps):
        act(memory, time, step, poses)
        check_graph(memory)


@pytest.fixture
def frequent_folds(monkeypatch):
    monkeypatch.setattr(journal, "FOLD_EVERY", 5)


@settings(
    max_examples=12, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(steps=st.lists(STEPS, min_size=8, max_size=16))
def test_the_database_equals_the_map(engine, frequent_folds, steps):
    where = engine | {"scene": f"{engine['scene']}-{uuid.uuid4().hex}", "check_frames": False}
    with sm.SceneMemory(**where) as memory, sm.SceneMemory(**where) as follower:
        poses = {}
        for time, step in enumerate(steps):
            act(memory, time, step, poses)
            assert state(follower) == state(memory)
        with sm.SceneMemory(**where, read_only=True) as reopened:
            assert state(reopened) == state(memory)
        nodes, edges = stored(memory)
        assert edges == memory.relations()
        links = [(id, room.id) for room in memory.rooms() for id in (*room.objects, *room.neighbours)]
        assert [tuple(row.values()) for row in memory.query(LINKS)] == sorted(links)
        rows = [row for labels, row in nodes if "Object" in labels]
        for row, each in zip(rows, memory.objects(), strict=True):
            assert (row["id"], row["category"], row["observations"]) == (
                each.id,
                each.category,
                each.observations,
            )
            assert dict(zip(row["vote_labels"], row["vote_scores"], strict=True)) == each.votes
            assert (row.get("x"), row.get("note")) == (
                each.center and each.center[0],
                each.properties.get("note"),
            )
        assert {row["id"] for labels, row in nodes if "Event" in labels} == {
            event.id for event in memory.events()
        }


@pytest.mark.parametrize("seed", range(3))
def test_frames_may_come_late_or_twice(seed, monkeypatch):
    def merge_two(scene, kept, lost):
        assert kept.id != lost.id  # which would lead to itself for ever
        return fold_into(scene, kept, lost)

    monkeypatch.setattr(merging, "fold_into", merge_two)
    memory, chance = sm.SceneMemory(":memory:", check_frames=False), random.Random(seed)
    for number in range(60):
        memory.observe(*item(max(number - chance.choice([0, 0, 5, 14]), 0)))
        check_graph(memory)
