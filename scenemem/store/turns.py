"""Taking turns at a folder, among threads and processes. A turn ends when its process does."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import lock_descriptor, unlock_descriptor

from scenemem.model.errors import StoreError

TURN_SECONDS = 600.0  # another writer may be importing a whole building
_POLL_SECONDS = 0.001


class Turns:
    """Whoever is next waits inside a gate, so that a client cannot take turn after turn ahead of them.

    It locks bare descriptors, since a `FileLock` takes a tenth of a frame's time.
    """

    def __init__(self, home: Path, name: str) -> None:
        self._name = name
        self._gate, self._turn = str(home / "gate.lock"), str(home / "turn.lock")
        self._holder: int | None = None
        self._open: set[int] = set()

    @contextmanager
    def take(self) -> Iterator[None]:
        """A thread that has the turn may take it again."""
        if self._holder == threading.get_ident():
            yield
            return
        with self._opened(self._turn) as turn:
            with self._opened(self._gate) as gate:
                self._wait_for(gate)
                self._wait_for(turn)
            try:
                self._holder = threading.get_ident()
                yield
            finally:
                self._holder = None

    def after_fork(self) -> None:
        """The child's copies would keep a dead parent's turn."""
        while self._open:
            os.close(self._open.pop())

    @contextmanager
    def _opened(self, path: str) -> Iterator[int]:
        try:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        except OSError as error:
            raise StoreError(f"cannot lock {self._name}: {error}") from error
        self._open.add(descriptor)
        try:
            yield descriptor
        finally:
            if descriptor in self._open:
                self._open.remove(descriptor)
                with suppress(OSError):  # Windows minds if it was never locked
                    unlock_descriptor(descriptor)
                os.close(descriptor)

    def _wait_for(self, descriptor: int) -> None:
        deadline = time.monotonic() + TURN_SECONDS
        while not lock_descriptor(descriptor, blocking=False):
            if time.monotonic() > deadline:
                raise StoreError(f"another client has held {self._name} for {TURN_SECONDS:.0f} s")
            time.sleep(_POLL_SECONDS)
