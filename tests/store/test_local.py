"""The private server of a folder: its start, its sharing and its end."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest

from scenemem.model.errors import InputError, QueryError, StoreError
from scenemem.store.bolt import open_store
from scenemem.store.folder import DATABASE, SEAL
from tests.store.samples import add, commit, nodes

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork or process groups")

PRELUDE = """
import os, signal, sys, time
from scenemem.store.bolt import open_store
from tests.store.samples import add, commit, nodes, update
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
store = open_store(sys.argv[1] or None, scene="a")
print(store.engine.lease.pid, flush=True)
"""


@contextmanager
def client(folder, script, **environment):
    """Another process that opens `folder`, prints its server's pid and runs `script`."""
    command = [sys.executable, "-c", PRELUDE + script, str(folder)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    root = Path(__file__).parents[2]
    options = {"cwd": root, "env": os.environ | environment, "text": True, "start_new_session": True}
    with subprocess.Popen(command, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until_gone(pid):
    deadline = time.monotonic() + 30
    try:
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline, "the server outlived its last client"
            time.sleep(0.02)
    except psutil.NoSuchProcess:
        pass


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def closed_memory(tmp_path_factory):
    """Copied at the instant that `close` returned."""
    root = tmp_path_factory.mktemp("closed")
    with closing(open_store(root / "original", scene="a")) as store:
        commit(store, add(1, category="mug"))
    return shutil.copytree(root / "original", root / "copy")


@pytest.fixture
def folder(closed_memory, tmp_path):
    return shutil.copytree(closed_memory, tmp_path / "memory")


def test_the_server_is_private(local_server, opened, tmp_path):
    store = opened(**local_server, scene="keeps the server up")
    lease = store.engine.lease
    server = psutil.Process(lease.pid)
    listening = [link.laddr for link in server.net_connections() if link.status == "LISTEN"]
    assert [each.ip.removeprefix("::ffff:") for each in listening] == ["127.0.0.1"] * 3
    address = json.loads((lease.home / "address.json").read_bytes())
    (http_port,) = {each.port for each in listening} - {address["port"], address["lease"]}
    for path in ("databases", "query/scenemem-db/sql/SELECT%201", "mcp"):
        with closing(HTTPConnection("127.0.0.1", http_port)) as link:
            link.request("POST" if path == "mcp" else "GET", f"/api/v1/{path}")
            assert link.getresponse().status == 401
    assert lease.password not in f"{server.cmdline()} {server.environ()} {store!r}"
    assert not any(
        lease.password.encode() in data for data in contents(Path(local_server["location"])).values()
    )
    assert os.name != "posix" or lease.home.stat().st_mode & 0o077 == 0
    with pytest.raises(StoreError, match="password"):
        open_store(lease.uri, scene="a", auth=("writer", "wrong"))
    (tmp_path / "rows.csv").write_text("a,b\n")
    for write in (False, True):
        with pytest.raises(QueryError):
            store.query(f"LOAD CSV FROM '{(tmp_path / 'rows.csv').as_uri()}' AS row RETURN row", write=write)


def test_a_copy_has_its_own_server_and_the_last_close_stops_each(folder, tmp_path, opened):
    first, second = opened(folder, scene="a"), opened(folder, scene="a")
    copy = opened(shutil.copytree(folder, tmp_path / "copy"), scene="a")
    lease = first.engine.lease
    assert lease.pid == second.engine.lease.pid != copy.engine.lease.pid
    first.close()
    commit(second, add(2))
    assert (list(nodes(second)), list(nodes(copy))) == ([1, 2], [1])
    assert second.engine.lease.pid == lease.pid
    second.close()
    assert json.loads((folder / SEAL).read_text())["files"]
    assert not lease.home.exists()
    wait_until_gone(lease.pid)


def test_two_processes_create_one_folder_at_once_in_silence(tmp_path):
    folder = tmp_path / "été 家 'a' ${b} 100%" / "new memory"
    with client(folder, "input()", LC_ALL="C") as one, client(folder, "input()", LC_ALL="C") as two:
        pid = one.stdout.readline()
        assert pid == two.stdout.readline() != "", one.stderr.read() + two.stderr.read()
        assert one.communicate("\n") == two.communicate("\n") == ("", "")
    wait_until_gone(int(pid))
    assert list(tmp_path.iterdir()) == [folder.parent]
    assert (folder / DATABASE / "schema.json").exists()


def test_a_killed_client_leaves_no_server_and_no_temporary_database():
    with client("", "print(store.engine.lease.home.parent, flush=True); input()") as process:
        pid, folder = int(process.stdout.readline()), Path(process.stdout.readline().strip())
        assert folder.is_dir()
    wait_until_gone(pid)
    assert not folder.exists()


def test_a_killed_server_is_started_again_with_every_commit(folder, opened):
    store = opened(folder, scene="a")
    commit(store, add(2))
    psutil.Process(store.engine.lease.pid).kill()
    commit(store, add(3))
    assert list(nodes(store)) == [1, 2, 3]


@posix_only
def test_ctrl_c_reaches_only_the_client_whose_store_goes_on(folder):
    script = """
pid = store.engine.lease.pid
for _ in range(20):
    try:
        print(flush=True)
        while True:
            n = store.revision() + 1
            commit(store, add(n), update(1, n=n))
    except KeyboardInterrupt:
        found = nodes(store)
        assert len(found) == found[1][1].get("n", 1) == store.revision()
assert store.engine.lease.pid == pid
"""
    with client(folder, script) as process:
        process.stdout.readline()
        for turn in range(20):
            assert process.stdout.readline(), process.stderr.read()
            time.sleep(0.02 + turn * 0.0013)
            os.killpg(process.pid, signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (0, "")


@posix_only
def test_ctrl_c_ends_a_long_query(folder):
    script = """
try:
    print(flush=True)
    store.query("UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b WITH a, b WHERE a + b < 0 RETURN a")
except KeyboardInterrupt:
    print(list(nodes(store)))
    store.close()
"""
    with client(folder, script) as process:
        process.stdout.readline(), process.stdout.readline()
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=40) == ("[1]\n", "")


@posix_only
def test_a_forked_child_has_its_own_connections_and_does_not_hold_the_server(folder):
    script = """
if os.fork() == 0:
    commit(store, add(2))
    store.close()
    sys.exit()
os.wait()
commit(store, add(3))
print(list(nodes(store)), flush=True)
if os.fork() == 0:
    sys.stdin.read()
"""
    with client(folder, script) as process:
        pid = int(process.stdout.readline())
        assert process.stdout.readline() == "[1, 2, 3]\n"
        wait_until_gone(pid)


@posix_only
def test_a_folder_made_anew_while_open_is_safe_from_the_old_server(folder, opened):
    old = opened(folder, scene="a")
    shutil.rmtree(folder)
    new = opened(folder, scene="a")
    old.close()
    commit(new, add(5))
    assert list(nodes(new)) == [5]
    assert set(json.loads((folder / SEAL).read_text())["files"].values()) == {None}


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:100]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"mug", b"rug")),
        lambda path: shutil.rmtree(path.parent),
    ],
    ids=["missing", "cut short", "changed", "no database"],
)
def test_a_damaged_folder_is_refused_and_left_as_it_is(folder, damage):
    damage(next(path for path, data in contents(folder).items() if b"mug" in data))
    before = contents(folder)
    with pytest.raises(StoreError, match="damaged"):
        open_store(folder, scene="a")
    assert contents(folder) == before


@pytest.mark.parametrize("fault", ["no empty file", "a stray file", "no file after a crash"])
def test_a_folder_with_too_few_or_too_many_files_is_left_as_it_is(folder, opened, fault):
    if "crash" in fault:
        server = psutil.Process(opened(folder, scene="a").engine.lease.pid)
        server.kill()
        server.wait(30)
    path = next(folder.glob("*/CLOSE_BY*" if "empty" in fault else "*/Object%7E*_0.*.bucket"))
    if "stray" in fault:
        path.with_name(f"._{path.name}").write_bytes(b"a file manager's notes")
    else:
        path.unlink()
    before = contents(folder)
    with pytest.raises(StoreError, match=f"damaged.*{path.name}"):
        open_store(folder, scene="a")
    assert contents(folder) == before


def test_what_is_not_a_memory_is_refused_and_left_as_it_is(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for location, options, cause in [
        (tmp_path, {}, "not a memory"),
        (tmp_path / "notes.txt", {}, "is a file"),
        (tmp_path / "missing", {"read_only": True}, "no memory"),
        (tmp_path / "new", {"auth": ("a", "b")}, "for a Neo4j URI"),
        (tmp_path / "new", {"scene": ""}, "scene's name"),
        ("", {}, "a location is"),
    ]:
        with pytest.raises(InputError, match=cause):
            open_store(location, **{"scene": "a"} | options)
    assert list(tmp_path.iterdir()) == [tmp_path / "notes.txt"]
