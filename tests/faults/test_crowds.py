"""Several robots and a reader at once."""

import itertools
import multiprocessing
import threading
import time
from contextlib import ExitStack, closing

import pytest

import scenemem as sm
from scenemem import adapters
from scenemem.store.bolt import open_store
from tests.boxworld import MUG, TABLE, around, shot
from tests.faults.tour import PATIENCE, client, forks, hear, item, items, times

pytestmark = forks

ROBOTS = 4
SIGHTINGS = """MATCH (s:Scene {name: $scene}) OPTIONAL MATCH (o:Object {scene: $scene})
               RETURN s.revision AS frames, collect(o.observations) AS sightings"""


def robot(say, engine, views, overlapped, start, stop):
    """Writes until told to stop. Says after its share, and then the revisions of all its frames."""
    revisions = []

    def note(changes):
        revisions.append(changes.revision)
        if len(revisions) == times(6, 50):
            say("has had its share")

    with sm.SceneMemory(**engine) as memory:
        start.wait(PATIENCE)
        frames = itertools.takewhile(lambda _: not stop.is_set(), itertools.cycle(views))
        if overlapped:
            memory.observe_all(frames, on_frame=note)
        for each in frames:
            note(memory.observe(*each))
    say(revisions)


def test_four_robots_and_a_reader(engine, reference):
    context = multiprocessing.get_context("fork")
    start, stop = context.Barrier(ROBOTS), context.Event()
    views = [shot([TABLE, MUG], around(20 * step), time=0) for step in range(ROBOTS)]
    with sm.SceneMemory(**engine), sm.SceneMemory(**engine, read_only=True) as reader, ExitStack() as stack:
        robots = [client(robot, engine, [view], n % 2, start, stop) for n, view in enumerate(views)]
        pipes = [stack.enter_context(each)[1] for each in robots]
        seen = set()
        while not all(pipe.poll() for pipe in pipes):
            (row,) = reader.query(SIGHTINGS)
            assert row["sightings"] == [row["frames"]] * 2 * bool(row["frames"])
            answer = adapters.ask(reader, "How many mugs are on the table?")
            assert answer.value == 1 or not row["frames"]
            seen.add(row["frames"])
        stop.set()
        assert [hear(pipe) for pipe in pipes] == ["has had its share"] * ROBOTS
        revisions = [hear(pipe) for pipe in pipes]
        total = sum(map(len, revisions))
        assert sorted(itertools.chain(*revisions)) == list(range(1, total + 1))
        assert [(o.category, o.observations) for o in reader.objects()] == [
            ("dining table", total),
            ("mug", total),
        ]
    print(f"frames a robot: {[len(each) for each in revisions]}; revisions that the reader saw: {len(seen)}")
    assert len(seen) > 1
    assert min(map(len, revisions)) > total / ROBOTS / 10


def test_a_writer_among_others_fuses_each_frame_once(engine, monkeypatch):
    from scenemem import memory as facade

    fused, fuse = [], facade.fuse
    monkeypatch.setattr(facade, "fuse", lambda *arguments: fused.append(1) or fuse(*arguments))
    with sm.SceneMemory(**engine) as first, sm.SceneMemory(**engine) as second:
        for number, each in enumerate(items(0, 10)):
            (first, second)[number % 2].observe(*each)
    assert len(fused) <= 10 + 2  # each finds out once that it is not alone


def test_an_answer_comes_from_one_revision(engine, monkeypatch):
    """The mug goes between the question's first query and its second."""
    with sm.SceneMemory(**engine) as writer, sm.SceneMemory(**engine) as reader:
        mug, query = [writer.add("mug")], reader.query

        def interrupted(*arguments):
            rows = query(*arguments)
            if mug:
                writer.forget(mug.pop())
                writer.add("beaker")
            return rows

        monkeypatch.setattr(reader, "query", interrupted)
        assert adapters.ask(reader, "How many beakers are there?").value == 1


def test_threads_that_ask_and_observe_on_one_memory_do_not_deadlock(engine, reference):
    with sm.SceneMemory(**engine) as memory:
        options = {"target": memory.observe_all, "args": [items(0, 12)], "kwargs": {"bookmark": "tour"}}
        writer = threading.Thread(**options, daemon=True)
        writer.start()
        while writer.is_alive():
            reference.check(memory)
        assert reference.check(memory) == 12


def own_scene(say, engine, start):
    with sm.SceneMemory(**engine) as memory:
        start.wait(PATIENCE)
        say(memory.observe_all(items(0, 3), bookmark="tour"))


@pytest.mark.parametrize("server", ["neo4j"], indirect=True)
def test_eight_workers_write_their_own_scenes_while_another_scene_is_locked(engine, reference):
    routed = engine | {"location": engine["location"].replace("bolt", "neo4j", 1)}
    scenes = [routed | {"scene": f"{engine['scene']} {number}"} for number in range(8)]
    start = multiprocessing.get_context("fork").Barrier(len(scenes))
    with closing(open_store(**routed)) as store, ExitStack() as stack:
        pipes = [stack.enter_context(client(own_scene, scene, start))[1] for scene in scenes]
        with store.held():
            assert [hear(pipe) for pipe in pipes] == [3] * 8
    for scene in scenes:
        with sm.SceneMemory(**scene, read_only=True) as memory:
            assert reference.check(memory) == 3


def test_frames_that_met_another_writer_are_stored_while_their_source_waits(engine):
    def stored(count):
        deadline = time.monotonic() + PATIENCE
        while other.bookmarks.get("tour") != count and time.monotonic() < deadline:
            time.sleep(0.02)
        return other.bookmarks.get("tour")

    def source():
        yield item(0)
        assert stored(1) == 1
        other.add("lamp")
        yield from map(item, (1, 2))
        assert stored(3) == 3

    with sm.SceneMemory(**engine) as robot, sm.SceneMemory(**engine) as other:
        assert robot.observe_all(source(), bookmark="tour") == 3
