"""Clients and servers die at random moments. Each acknowledged frame is there, whole and once."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

import psutil
import pytest

import scenemem as sm
from scenemem.fusion import journal
from scenemem.ledger import MOST_PENDING
from tests import neo4j_server
from tests.faults.tour import (
    LONG,
    client,
    done,
    forks,
    hear,
    item,
    items,
    rest,
    server_of,
    times,
    wait_until_gone,
)

pytestmark = forks


def go_on(say, engine, overlapped):
    """Says how many frames it knows to be committed: on opening, and after each."""
    with sm.SceneMemory(**engine) as memory:
        say(start := done(memory))
        if overlapped:
            memory.observe_all(items(start), bookmark="tour", on_frame=lambda changes: say(changes.revision))
        for each in items(start):
            say(memory.observe(*each, bookmark="tour").revision)


def kill_soon(process, pipe, chance):
    """After one frame, so that the moment falls in the work however slow the machine is."""
    hear(pipe)
    said = [hear(pipe)]
    time.sleep(chance.uniform(0, 0.04))
    process.kill()
    return [*said, *rest(pipe)][-1]


def test_killed_clients(engine, reference, chance):
    with sm.SceneMemory(**engine) as watcher:
        for turn in range(times(6, 200)):
            with client(go_on, engine, turn % 2) as (process, pipe):
                acknowledged = kill_soon(process, pipe, chance)
            assert acknowledged <= reference.check(watcher) <= acknowledged + 1 + turn % 2 * MOST_PENDING
    with sm.SceneMemory(**engine) as reopened:
        reference.check(reopened, geometry=True)


@pytest.mark.skipif(not LONG, reason="starts a server for each kill: set SCENEMEM_FAULTS=long")
def test_a_folders_only_client_is_killed_even_while_its_server_starts(tmp_path, reference, chance):
    engine, acknowledged = {"location": tmp_path / "memory"}, 0
    for turn in range(8):
        with client(go_on, engine, False) as (process, pipe):
            while not (servers := psutil.Process(process.pid).children()):
                time.sleep(0.01)
            if turn % 2:
                acknowledged = kill_soon(process, pipe, chance)
            else:
                time.sleep(chance.uniform(0, 2))
        wait_until_gone(servers[0])
    with sm.SceneMemory(**engine) as reopened:
        assert reference.check(reopened, geometry=True) >= acknowledged


def write_through(kill, memory, reference, chance):
    """Observes until `kill` has run, and one frame more. A frame that fails is tried again."""
    number = done(memory)
    killer = threading.Timer(chance.uniform(0, 0.1), kill)
    memory.observe(*item(number), bookmark="tour")
    killer.start()
    running = True
    while running:
        running, number = killer.is_alive(), number + 1
        for _ in range(60):
            with suppress(sm.StoreError):
                memory.observe(*item(number), bookmark="tour")
                break
    assert reference.check(memory) == number + 1


def test_killed_local_servers(tmp_path, reference, chance):
    with sm.SceneMemory(tmp_path / "memory") as memory:
        for _ in range(times(1, 50)):
            server = server_of(memory)
            write_through(server.kill, memory, reference, chance)
            assert server_of(memory) != server
        with sm.SceneMemory(tmp_path / "memory") as reopened:
            reference.check(reopened, geometry=True)
        server = server_of(memory)
    wait_until_gone(server)


@pytest.mark.skipif(not LONG, reason="starts Neo4j again and again: set SCENEMEM_FAULTS=long")
def test_killed_neo4j_servers(tmp_path, reference, chance):
    """On a server of its own, whatever NEO4J_URI says."""
    port, password = neo4j_server.free_port(), os.urandom(12).hex()
    uri, servers = f"bolt://127.0.0.1:{port}", []

    def restart():
        servers[-1].kill()
        servers[-1].wait()
        servers.append(neo4j_server.launch(tmp_path, port))

    try:
        servers.append(neo4j_server.launch(tmp_path, port))
        neo4j_server.set_first_password(servers[0], tmp_path, uri, password)
        with sm.SceneMemory(uri, auth=("neo4j", password)) as memory:
            for _ in range(50):
                write_through(restart, memory, reference, chance)
        with sm.SceneMemory(uri, auth=("neo4j", password)) as reopened:
            reference.check(reopened, geometry=True)
    except neo4j_server.Unavailable as reason:
        pytest.skip(str(reason))
    finally:
        for server in servers:
            server.kill()
            server.wait()


def go_on_after_ctrl_c(say, engine, presses):
    """Goes on from the last frame that it was told of, as a caller with no bookmark would."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    told = set()
    with sm.SceneMemory(**engine) as memory:
        for turn in range(presses):
            with suppress(KeyboardInterrupt):
                say(None)
                if turn % 2:
                    memory.observe_all(
                        items(len(told)), bookmark="tour", on_frame=lambda c: told.add(c.revision)
                    )
                for each in items(len(told)):
                    told.add(memory.observe(*each, bookmark="tour").revision)
        end = len(told) + MOST_PENDING + 3  # past all that may have landed untold
        memory.observe_all(items(len(told), end), bookmark="tour")
        say(end)


def test_ctrl_c_as_a_kernel_returns_is_still_ctrl_c():
    def press(frame, event, _):
        if frame.f_code.co_name == "_numba_unpickle":
            raise KeyboardInterrupt

    memory = sm.SceneMemory(":memory:")
    memory.observe(*item(0))
    with pytest.raises(KeyboardInterrupt):
        sys.setprofile(press)  # which ends when it raises
        memory.observe(*item(1))
    assert memory.revision == 1


def test_ctrl_c_and_a_retry_count_no_frame_twice(engine, reference, chance, monkeypatch):
    monkeypatch.setattr(journal, "FOLD_EVERY", MOST_PENDING + 1)  # receipts last only this long
    presses = times(6, 40)
    with client(go_on_after_ctrl_c, engine, presses) as (process, pipe):
        for _ in range(presses):
            hear(pipe)
            time.sleep(chance.uniform(0.01, 0.08))
            os.kill(process.pid, signal.SIGINT)
        count = hear(pipe)
    with sm.SceneMemory(**engine) as memory:
        assert reference.check(memory, geometry=True) == count
