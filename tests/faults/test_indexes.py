"""The local engine compacts its indexes outside its log. A crash meanwhile must lose no node."""

import threading
import time
from contextlib import suppress

import pytest

import scenemem as sm
from scenemem.fusion import edits
from scenemem.store.folder import DATABASE
from tests.faults.tour import LONG, server_of, wait_until_gone

SCENE, CATEGORY = "€" * 200, "あ" * 90  # long keys fill an index soon
BY_KEY = """MATCH (any:Object) WITH any.id AS id
            MATCH (o:SceneMem {scene: $scene, id: id}) RETURN count(o) AS n"""
BY_CATEGORY = "MATCH (o:Object {scene: $scene, category: $category}) RETURN count(o) AS n"


def add_many(memory):
    def change(scene):
        for _ in range(100):
            edits.add(scene, CATEGORY, CATEGORY, sm.Box((scene.header.next_id, 0, 0), (0.2, 0.2, 0.2)), 0.0)

    memory._edit(change)


def check(memory):
    counts = [memory.query(text, {"category": CATEGORY}) for text in (BY_KEY, BY_CATEGORY)]
    assert counts == [[{"n": len(memory.objects())}]] * 2


def test_half_an_index_is_made_again_after_a_crash(tmp_path):
    with sm.SceneMemory(tmp_path, scene=SCENE) as memory:
        while not (compacted := list((tmp_path / DATABASE).glob("Object*.nuctidx"))):
            add_many(memory)
        server = server_of(memory)
        server.kill()
        wait_until_gone(server)
        for path in compacted:
            with suppress(FileNotFoundError):
                whole = path.read_bytes()
                path.write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
        check(memory)


def test_an_index_that_cannot_be_rebuilt_keeps_nobody_out(tmp_path):
    with sm.SceneMemory(tmp_path, scene=SCENE) as memory:
        memory.query("CREATE INDEX notes FOR (o:Object) ON (o.note)", write=True)
        lamp = memory.add("lamp", note="y" * 30_000)
        while not any((tmp_path / DATABASE).glob("*ctidx")):
            add_many(memory)
        server_of(memory).kill()
    with sm.SceneMemory(tmp_path, scene=SCENE) as memory:
        assert memory.query("MATCH (o:Object {note: $note}) RETURN o.id AS id", lamp.properties) == [
            {"id": lamp.id}
        ]


@pytest.mark.skipif(not LONG, reason="takes minutes: set SCENEMEM_FAULTS=long")
def test_servers_are_killed_while_they_compact(tmp_path, chance):
    with sm.SceneMemory(tmp_path, scene=SCENE) as memory:
        for _ in range(20):
            killer = threading.Timer(chance.uniform(0, 2), server_of(memory).kill)
            killer.start()
            while killer.is_alive():
                add_many(memory)
            time.sleep(0.1)
            check(memory)
