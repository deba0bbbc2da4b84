"""Frames that come faster than they could be committed one by one share a commit."""

import secrets
import threading
from concurrent.futures import Executor, Future

from scenemem.model.changes import ChangeSet
from scenemem.store.bolt import BoltStore
from scenemem.store.combining import combined, ends_a_run

MOST_IN_GROUP = 16  # frames
LINGER = 0.06  # seconds that a frame waits for others to join it


class Group:
    """Consecutive revisions that land together or not at all, and only if the group `after` has."""

    def __init__(self, store: BoltStore, after: "Group | None") -> None:
        self.id = secrets.token_hex(8)
        self.commit: Future[None]
        self._store, self._after = store, after.commit if after else None
        self._run: list[ChangeSet] = []
        self._mutex, self._closed = threading.Lock(), threading.Event()

    def start(self, first: ChangeSet, committer: Executor) -> None:
        """`committer` has one thread."""
        self.admit(first)
        self.commit = committer.submit(self._send)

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

    def _send(self) -> None:
        self._closed.wait(LINGER)
        self.close()
        if self._after is not None:
            self._after.result()
        self._store.commit(combined(self._run), commit_id=self.id)
