"""The connection drops, the disk fills, a query will not end."""

import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

import scenemem as sm
from scenemem.store import access, engines
from tests.faults.relay import relayed
from tests.faults.tour import LONG, done, item, items, server_of


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(access, "RETRY_SECONDS", 0.05)


@pytest.mark.parametrize("deliver", [True, False], ids=["answer lost", "request lost"])
def test_a_frame_retried_after_an_outage_at_its_commit_counts_once(engine, reference, impatient, deliver):
    with (
        relayed(engine, deliver=deliver, stays_down=True) as (relay, options),
        sm.SceneMemory(**options) as memory,
    ):
        memory.observe(*item(0), bookmark="tour")
        relay.armed = True
        for _ in range(2):
            with pytest.raises(sm.StoreError, match="cannot reach"):
                memory.observe(*item(1), bookmark="tour")
        relay.down = False
        assert memory.observe(*item(1), bookmark="tour").revision == 2

        told = []
        relay.armed = True
        with pytest.raises(sm.StoreError, match="cannot reach"):
            memory.observe_all(items(2, 6), bookmark="tour", on_frame=told.append)
        relay.down = False
        memory.observe_all(items(2 + len(told), 6), bookmark="tour", on_frame=told.append)
        assert [changes.revision for changes in told] == [3, 4, 5, 6]
        assert reference.check(memory, geometry=True) == 6


def test_a_failed_commit_reaches_the_writer_though_a_reader_met_it_first(engine, reference, impatient):
    def frames():
        yield item(0)
        with pytest.raises(sm.StoreError):
            memory.objects()
        relay.down = False
        yield item(1)

    with (
        relayed(engine, deliver=False, stays_down=True) as (relay, options),
        sm.SceneMemory(**options) as memory,
    ):
        relay.armed = True
        with pytest.raises(sm.StoreError, match="cannot reach"):
            memory.observe_all(frames(), bookmark="tour")
        assert done(memory) == 0


@contextmanager
def small_disk(path, megabytes):
    path.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", path]
    if sys.platform != "linux" or os.geteuid() or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    try:
        yield path
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)


def fill(disk):
    """The server may be writing too, so the free space cannot be measured first."""
    with (disk / "ballast").open("wb", buffering=0) as file, pytest.raises(OSError, match="No space"):
        while True:
            file.write(bytes(1 << 20))
    return disk / "ballast"


def test_a_full_disk_refuses_frames_until_there_is_room(tmp_path, reference):
    with small_disk(tmp_path / "disk", 128) as disk, sm.SceneMemory(disk / "memory") as memory:
        memory.observe_all(items(0, 3), bookmark="tour")
        ballast = fill(disk)
        with pytest.raises(sm.StoreError, match=r"disk .* is full"):
            memory.observe(*item(3), bookmark="tour")
        assert reference.check(memory) == 3
        ballast.unlink()
        memory.observe_all(items(3, 6), bookmark="tour")
        assert reference.check(memory, geometry=True) == 6


@pytest.mark.skipif(not LONG, reason="starts several servers: set SCENEMEM_FAULTS=long")
@pytest.mark.parametrize("room_before_closing", [True, False])
def test_a_disk_that_fills_under_the_engine(tmp_path, reference, monkeypatch, room_before_closing):
    """As if another program took the last space just after the check."""
    monkeypatch.setattr(engines, "MIN_FREE_BYTES", 0)
    with small_disk(tmp_path / "disk", 128) as disk:
        with sm.SceneMemory(disk / "memory") as memory:
            memory.observe_all(items(0, 3), bookmark="tour")
            ballast, count = fill(disk), 3
            with pytest.raises(sm.StoreError):
                for each in items(3, 100):
                    count = memory.observe(*each, bookmark="tour").revision
            if room_before_closing:
                ballast.unlink()
                count += memory.observe_all(items(count, count + 9), bookmark="tour")
                server_of(memory).kill()
        ballast.unlink(missing_ok=True)
        with sm.SceneMemory(disk / "memory") as memory:
            assert count <= reference.check(memory, geometry=True) <= count + 1


def test_a_read_only_disk_is_refused_by_name(tmp_path):
    with small_disk(tmp_path / "disk", 1) as disk:
        (disk / "scenemem.json").write_text('{"files": {}}')
        subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
        for folder, cause in ((disk, "not writable"), (disk / "new", "Read-only")):
            with pytest.raises(sm.StoreError, match=cause):
                sm.SceneMemory(folder)


def test_a_query_that_the_local_engine_cannot_stop_ends_with_its_server(reference):
    endless = """WITH range(1, 3000) AS n
        RETURN size([a IN n WHERE size([b IN n WHERE size([c IN n WHERE a + b + c < 0]) > 0]) > 0])"""
    with sm.SceneMemory(":memory:") as memory:
        memory.observe_all(items(0, 3), bookmark="tour")
        reference.check(memory)
        with pytest.raises(sm.QueryError, match="time limit"):
            memory.query(endless, timeout=0.2)
        memory.observe(*item(3), bookmark="tour")
        assert reference.check(memory) == 4


LATE_WORKER = """
import sys, threading
import scenemem as sm

def work():
    threading.main_thread().join()
    from tests.boxworld import eventful
    with sm.SceneMemory(sys.argv[1], scene="late worker") as memory:
        print(memory.observe_all(eventful()), len(memory.objects("mug")))
        memory.clear()

threading.Thread(target=work).start()
"""


def test_a_worker_goes_on_after_the_main_thread_has_ended(local_server, pytestconfig):
    command = [sys.executable, "-c", LATE_WORKER, local_server["location"]]
    ended = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True, timeout=300)
    assert ended.stdout == "12 1\n", ended.stderr
