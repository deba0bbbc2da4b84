"""Taking turns at a folder, among threads and processes. A turn ends when its process does."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from scenemem.model.errors import StoreError

TURN_SECONDS = 600.0  # another writer may be importing a whole building
_POLL_SECONDS = 0.001


class Turns:
    """Whoever is next waits inside a gate, so that a client cannot take turn after turn ahead of them."""

    def __init__(self, home: Path, name: str) -> None:
        self._name = name
        self._gate = FileLock(home / "gate.lock", timeout=TURN_SECONDS)
        self._turn = FileLock(home / "turn.lock", timeout=TURN_SECONDS)

    @contextmanager
    def take(self) -> Iterator[None]:
        """A thread that has the turn may take it again."""
        if self._turn.is_locked:
            yield
            return
        try:
            self._wait()
            yield
        finally:
            self._turn.release(force=True)

    def _wait(self) -> None:
        try:
            self._gate.acquire(poll_interval=_POLL_SECONDS)
            self._turn.acquire(poll_interval=_POLL_SECONDS)
        except Timeout:
            raise StoreError(f"another client has held {self._name} for {TURN_SECONDS:.0f} s") from None
        except OSError as error:
            raise StoreError(f"cannot lock {self._name}: {error}") from error
        finally:
            self._gate.release(force=True)
