"""Frames that come faster than they could be committed one by one share a commit."""

import secrets
import threading
from concurrent.futures import Future, wait

from scenemem.model.changes import ChangeSet
from scenemem.store.bolt import BoltStore
from scenemem.store.combining import combined, ends_a_run

MOST_IN_GROUP = 16  # frames
LINGER = 0.06  # seconds that a frame waits for others to join it


class Group:
    """Consecutive revisions that land together or not at all, and only if the group `after` has."""

    def __init__(self, store: BoltStore, after: "Group | None") -> None:
        self.id = secrets.token_hex(8)
        self.commit: Future[None] = Future()
        self._store, self._after = store, after.commit if after else None
        self._run: list[ChangeSet] = []
        self._mutex, self._closed = threading.Lock(), threading.Event()

    def start(self, first: ChangeSet) -> None:
        """On a thread of its own, since a pool takes no work once the main thread has ended."""
        self.admit(first)
        threading.Thread(target=self._land, name="scenemem-commit", daemon=False).start()

    def admit(self, changes: ChangeSet) -> bool:
        """False if it is too late to join."""
        with self._mutex:
            if self._closed.is_set():
                return False
            self._run.append(changes)
            if len(self._run) == MOST_IN_GROUP or ends_a_run(changes):
                self._closed.set()
            return True

    def close(self) -> None:
        with self._mutex:
            self._closed.set()

    def _land(self) -> None:
        try:
            self._send()
        except BaseException as error:
            self.commit.set_exception(error)
        else:
            self.commit.set_result(None)

    def _send(self) -> None:
        wait([self._after] if self._after else [])
        self._closed.wait(LINGER)
        self.close()
        if self._after is not None:
            self._after.result()
        self._store.commit(combined(self._run), commit_id=self.id)
