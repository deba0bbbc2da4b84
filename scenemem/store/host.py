"""The process that serves one folder: `python -m scenemem.store.host FOLDER HOME [--temporary]`.

Each client holds a lease, which is an open socket, so the system ends it however the client goes. When the
last lease ends, the host closes the database and exits. The engine runs inside this process, so neither
can outlive the other. Its last line of output says how starting went: READY, BUSY, or what is wrong.
"""

import contextlib
import os
import secrets
import shutil
import signal
import socket
import sys
import threading
from pathlib import Path

from filelock import FileLock, Timeout

from scenemem.model.errors import StoreError
from scenemem.store import folder as files

ADDRESS = "address.json"
READY = "ready"
BUSY = "busy"
WELCOME = b"+"
END = b"!"  # from a client: exit at once, as in a crash
_HANDSHAKE_SECONDS = 10


class Leases:
    """Counts the clients. The one that started this process holds its standard input as a first lease."""

    def __init__(self) -> None:
        self.token = secrets.token_hex(24)
        self.ended = threading.Event()
        self._count = 1
        self._lock = threading.Lock()
        self._last: socket.socket | None = None
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()
        threading.Thread(target=self._watch_starter, daemon=True).start()

    def _watch_starter(self) -> None:
        os.read(sys.stdin.fileno(), 1)
        self._release(None)

    def _accept(self) -> None:
        while True:
            with contextlib.suppress(ConnectionError):
                threading.Thread(target=self._hold, args=self._listener.accept()[:1], daemon=True).start()

    def _hold(self, client: socket.socket) -> None:
        if not self._admit(client):
            client.close()
            return
        with contextlib.suppress(OSError):
            client.settimeout(None)
            client.sendall(WELCOME)
            if client.recv(1) == END:
                os._exit(1)
        self._release(client)

    def _admit(self, client: socket.socket) -> bool:
        client.settimeout(_HANDSHAKE_SECONDS)
        try:
            known = secrets.compare_digest(client.recv(len(self.token)), self.token.encode())
        except OSError:
            return False
        with self._lock:
            admitted = known and not self.ended.is_set()
            self._count += admitted
        return admitted

    def _release(self, client: socket.socket | None) -> None:
        with self._lock:
            self._count -= 1
            if self._count == 0:
                self._last = (
                    client  # stays open until the exit, which tells the client that the folder is at rest
                )
                self.ended.set()
            elif client is not None:
                client.close()


def serve(folder: Path, home: Path, report: int, *, temporary: bool) -> None:
    from scenemem.store.arcade import Arcade

    is_new = not (folder / files.SEAL).exists() and not (folder / files.DATABASE).exists()
    crashed = not is_new and not files.verify(folder)
    engine = Arcade(folder, home, synced=not temporary)
    if is_new:
        engine.create()
    files.unseal(folder)
    port = engine.serve()
    mended = not crashed or engine.mend_indexes()
    leases = Leases()
    signal.signal(signal.SIGTERM, lambda *_: leases.ended.set())
    address = {"port": port, "password": engine.password, "lease": leases.port, "token": leases.token}
    files.write_json(home / ADDRESS, address | {"pid": os.getpid()})
    _say(report, READY)
    leases.ended.wait()
    # If the folder was deleted or moved, its path may by now be another memory's.
    if not temporary and folder.exists() and folder.samefile("."):
        engine.stop()
        if mended:  # or the next opening tries again
            files.seal(folder)


def _say(report: int, line: str) -> None:
    with contextlib.suppress(OSError):  # the starter may be dead
        os.write(report, " ".join(line.splitlines()).encode(errors="replace") + b"\n")


def main() -> None:
    folder, home, temporary = Path(sys.argv[1]), Path(sys.argv[2]), "--temporary" in sys.argv[3:]
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    report = os.dup(sys.stdout.fileno())
    for stream in (sys.stdout, sys.stderr):  # the engine's chatter
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    lock = FileLock(folder / files.LOCK)
    try:
        lock.acquire(timeout=0.2)
        # What a killed host left. The locks in `home` stay: its clients may be holding them.
        (home / ADDRESS).unlink(missing_ok=True)
        shutil.rmtree(home / "config", ignore_errors=True)
        home.mkdir(parents=True, exist_ok=True)
        home.chmod(0o700)
        os.chdir(folder)  # also keeps its inode, which names `home`, from being used again
        serve(folder, home, report, temporary=temporary)
    except Timeout:
        _say(report, BUSY)
    except StoreError as error:
        _say(report, str(error))
    except Exception as error:
        _say(report, f"cannot open the memory at {folder}: {error}")
    if lock.is_locked:
        os.chdir(home.anchor)
        shutil.rmtree(home, ignore_errors=True)
        if temporary:
            shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)  # Python's own exit would wait for the engine's threads


if __name__ == "__main__":
    main()
