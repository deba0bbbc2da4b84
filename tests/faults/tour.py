"""An endless tour, a faultless memory to compare with, and clients to kill."""

import functools
import itertools
import multiprocessing
import os
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

import scenemem as sm
from tests.boxworld import K, eventful, state

LONG = os.environ.get("SCENEMEM_FAULTS") == "long"
SEED = int(os.environ.get("SCENEMEM_FAULTS_SEED", "0"))
PATIENCE = 120  # seconds; only a hang takes this long

OBJECTS = """MATCH (o:Object {scene: $scene})
             RETURN o.id AS id, o.category AS category, o.observations AS n, o.x AS x ORDER BY id"""
EDGES = """MATCH (a:SceneMem {scene: $scene})-[r]->(b) WHERE r.family IS NOT NULL
           RETURN a.id AS a, toLower(type(r)) AS t, b.id AS b, r.confidence AS c ORDER BY a, b"""

forks = [
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
    pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork"),
]

_lap = functools.cache(eventful)


def times(quick, long):
    return long if LONG else quick


def item(number):
    """Things are renamed, moved, removed and brought back, so most commits have several statements."""
    frame, detections = _lap()[number % len(_lap())]
    return sm.Frame(frame.depth, K, frame.pose, timestamp=number), detections


def items(start, stop=None):
    return map(item, itertools.count(start) if stop is None else range(start, stop))


def done(memory):
    return memory.bookmarks.get("tour", 0)


@functools.cache
def _warm():
    with sm.SceneMemory(":memory:") as memory:
        memory.observe_all(items(0, 12))


class Reference:
    """The tour in a memory that nothing disturbs. Making one warms the kernels for forked clients."""

    def __init__(self):
        _warm()
        self.memory = sm.SceneMemory(":memory:")

    def check(self, memory, *, geometry=False):
        """The stored graph is exactly that of as many frames as its bookmark counts. Returns that number."""
        count, objects, edges = memory.consistent(
            lambda: (done(memory), memory.query(OBJECTS), memory.query(EDGES))
        )
        assert count >= done(self.memory)
        self.memory.observe_all(items(done(self.memory), count), bookmark="tour")
        assert [tuple(row.values()) for row in objects] == [
            (each.id, each.category, each.observations, each.center[0]) for each in self.memory.objects()
        ]
        assert [sm.Relation(*row.values()) for row in edges] == self.memory.relations()
        if geometry:
            assert state(memory) == state(self.memory)
        return count


@contextmanager
def client(work, *arguments):
    """Forks `work(say, *arguments)`. Yields the process and the pipe that `say` writes to."""
    context = multiprocessing.get_context("fork")
    pipe, childs_end = context.Pipe()
    process = context.Process(target=work, args=(childs_end.send, *arguments))
    process.start()
    childs_end.close()
    try:
        yield process, pipe
    finally:
        process.kill()
        process.join()


def hear(pipe):
    assert pipe.poll(PATIENCE), "the client hangs"
    return pipe.recv()


def rest(pipe):
    said = []
    with suppress(EOFError):
        while True:
            said.append(hear(pipe))
    return said


def server_of(memory):
    return psutil.Process(memory._ledger.store.engine.lease.pid)


def wait_until_gone(server):
    deadline = time.monotonic() + PATIENCE
    with suppress(psutil.NoSuchProcess):
        while server.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline, "the server outlived its last client"
            time.sleep(0.02)
