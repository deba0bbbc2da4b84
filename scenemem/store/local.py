"""A client's hold on the private server of a folder, which it starts if no other process has."""

import contextlib
import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from scenemem.model.errors import StoreError
from scenemem.store.folder import LOCK
from scenemem.store.host import ADDRESS, BUSY, END, READY, WELCOME

WAIT_SECONDS = 60  # for another process to finish starting or stopping the server, on a busy machine
_POLL_SECONDS = 0.03


class Lease:
    """Keeps the folder's server alive until `release`, or until this process dies."""

    def __init__(self, link: socket.socket, home: Path, port: int, password: str, pid: int) -> None:
        self.home = home
        self._link = link
        self.uri = f"bolt://127.0.0.1:{port}"
        self.password = password
        self.pid = pid

    def is_alive(self) -> bool:
        """The server never speaks after its welcome, so anything to read means that it has gone."""
        try:
            self._link.setblocking(False)
            self._link.recv(1)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def release(self) -> None:
        """If this was the last lease, returns once the database is closed."""
        with self._link, contextlib.suppress(OSError):
            self._link.settimeout(WAIT_SECONDS)
            self._link.shutdown(socket.SHUT_WR)
            self._link.recv(1)

    def end_server(self) -> None:
        """For all its clients, whose next calls start another. No commit is lost."""
        with contextlib.suppress(OSError):
            self._link.sendall(END)

    def disown(self) -> None:
        """In a forked child: drop the copy of the lease and leave the parent's alone."""
        self._link.close()


def lease(folder: Path, *, temporary: bool = False) -> Lease:
    """Join or start the server. A `temporary` one deletes its folder when it stops."""
    deadline = time.monotonic() + WAIT_SECONDS
    try:
        home = folder / "server" if temporary else server_home(folder)
        while time.monotonic() < deadline:
            if held := _join(home) if _is_served(folder) else _start(folder, home, temporary):
                return held
            time.sleep(_POLL_SECONDS)
    except OSError as error:
        raise StoreError(f"cannot open the memory at {folder}: {error}") from error
    raise StoreError(f"the memory at {folder} is held by another user or machine: share it through Neo4j")


def server_home(folder: Path) -> Path:
    """Where the server keeps its port and secret: outside the folder, so that a copy has its own."""
    identity = os.fsencode(f"{socket.gethostname()} {folder.stat().st_ino} {folder}")
    return user_cache_path("scenemem") / "servers" / hashlib.sha256(identity).hexdigest()[:24]


def _is_served(folder: Path) -> bool:
    try:
        with FileLock(folder / LOCK, timeout=0):
            return False
    except Timeout:
        return True


def _join(home: Path) -> Lease | None:
    """None while the server is starting or stopping."""
    try:
        address = json.loads((home / ADDRESS).read_bytes())
        link = socket.create_connection(("127.0.0.1", address["lease"]), timeout=WAIT_SECONDS)
    except (FileNotFoundError, ConnectionError):
        return None
    with contextlib.suppress(OSError):
        link.sendall(address["token"].encode())
        if link.recv(1) == WELCOME:
            return Lease(link, home, address["port"], address["password"], address["pid"])
    link.close()
    return None


def _start(folder: Path, home: Path, temporary: bool) -> Lease | None:
    """None if another process was quicker."""
    command = [sys.executable, "-P", "-m", "scenemem.store.host", str(folder), str(home)]
    host = subprocess.Popen(
        command + ["--temporary"] * temporary,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=_host_environment(),
        # Out of reach of the terminal's Ctrl-C, which must not stop the server under a commit.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    threading.Thread(target=host.wait, daemon=True).start()  # leaves no zombie
    assert host.stdin is not None and host.stdout is not None
    with host.stdin, host.stdout:
        last = ""
        for line in host.stdout:
            last = line.decode(errors="replace").strip()
            if last in (READY, BUSY):
                return _join(home)
    raise StoreError(last or f"the database server for {folder} died while starting")


def _host_environment() -> dict[str, str]:
    return os.environ | {
        "PYTHONPATH": os.pathsep.join(str(Path(path).absolute()) for path in sys.path),
        "LC_ALL": "C.UTF-8",  # the engine spells file names in the locale's encoding
        "MALLOC_ARENA_MAX": "2",  # glibc would keep freed memory for each of its many threads
    }
