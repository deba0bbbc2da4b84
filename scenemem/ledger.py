"""Keeps the in-process map and the database in step."""

import os
import random
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from scenemem.fusion import transaction
from scenemem.fusion.linking import relink
from scenemem.fusion.rooms import settle_rooms
from scenemem.fusion.scene_map import Log, SceneMap
from scenemem.model.changes import ChangeSet, StoredScene
from scenemem.model.errors import SceneMemoryError
from scenemem.model.protocols import Relator
from scenemem.store.bolt import BoltStore, StaleRevision

Change = Callable[[SceneMap], Iterable[int | None] | None]
"""Edits the map and may return object ids. It runs again if another writer commits first."""

RETRY_PAUSE = 0.004  # seconds at most; writers that collide should not do so again

_ledgers: "weakref.WeakSet[Ledger]" = weakref.WeakSet()


@dataclass
class Pending:
    """A transaction on its way to the database. `changes` is final once the ledger has settled it."""

    change: Change
    log: Log
    changes: ChangeSet
    commit: Future[None] | None


class Ledger:
    """With no store, the map is all there is. Callers hold `lock` while they read the map."""

    def __init__(self, store: BoltStore | None, relator: Relator) -> None:
        self.store = store
        self.lock = threading.RLock()
        self._relator = relator
        self._map = SceneMap() if store is None else None
        self._pending: Pending | None = None
        self._committer = _commit_thread()
        _ledgers.add(self)

    def current(self) -> SceneMap:
        """The map with all that any writer has committed."""
        with self.lock:
            self.settle()
            if self.store is not None and self._map is not None:
                scene, self._map = self._map, None  # a replay that is cut short leaves no half-made map
                if (deltas := self.store.deltas(scene.revision)) is not None:
                    for delta in deltas:
                        transaction.replay(scene, delta)
                    self._map = scene
            return self.loaded()

    def run(self, change: Change) -> ChangeSet:
        """One transaction, committed when this returns."""
        with self.lock:
            self.settle()
            scene = self.loaded()
            while True:
                log, changes = self._decide(scene, change)
                if self.store is None or self._landed(log, partial(self.store.commit, changes)):
                    return changes
                time.sleep(random.uniform(0, RETRY_PAUSE))
                scene = self.current()

    def submit(self, change: Change) -> Pending:
        """Decide a transaction while the one before it commits. That one is settled when this returns."""
        with self.lock:
            log, changes = self._decide(scene := self.loaded(), change)
            try:
                earlier = self._pending.commit if self._pending else None
                failed = earlier is not None and earlier.exception() is not None
            except BaseException:
                scene.undo(log)
                raise
            if failed:
                scene.undo(log)
                self.settle()
                log, changes = self._decide(self.loaded(), change)
            commit = self._committer.submit(self.store.commit, changes) if self.store else None
            self._pending = Pending(change, log, changes, commit)
            return self._pending

    def settle(self) -> None:
        """Wait for the transaction in flight, and make it again if another writer came first."""
        with self.lock:
            pending, self._pending = self._pending, None
            if pending and pending.commit and not self._landed(pending.log, pending.commit.result):
                self.current()
                pending.changes = self.run(pending.change)

    def attach(self, store: BoltStore) -> None:
        """Give a map that had no database an empty one."""
        with self.lock:
            if self.current().revision:
                store.commit(transaction.whole(self.loaded()))
            self.store = store

    def replace(self, stored: StoredScene, commit: Callable[[SceneMap, SceneMap], None]) -> None:
        """Go on with another scene's map. `commit` gets the old map and the new, and may refuse."""
        with self.lock:
            while True:
                old, new = self.current(), transaction.restore(stored)
                new.revision = max(stored.revision - 1, old.revision)  # other clients must see it rise
                transaction.reserve_ids(new, old)
                self._decide(new, partial(transaction.adopt_edits, stored=stored, time=time.time()))
                try:
                    commit(old, new)
                except StaleRevision:
                    continue
                self._map = new if self.store is None else None
                return

    def clear(self) -> None:
        with self.lock:
            self.settle()
            if self.store is None:
                self._map = transaction.emptied(self.loaded())
            else:
                self._map = None
                self.store.clear()

    def close(self) -> None:
        with self.lock:
            try:
                self.settle()
            finally:
                self._committer.shutdown()
                if self.store is not None:
                    self.store.close()

    def after_fork(self) -> None:
        """A child has none of its parent's other threads, and leaves their work to the parent."""
        midway = not self.lock.acquire(blocking=False) or self._pending is not None
        if midway and self.store is not None:
            self._map = None
        self.lock, self._pending, self._committer = threading.RLock(), None, _commit_thread()

    def loaded(self) -> SceneMap:
        """The map as this process last knew it."""
        while self._map is None:
            assert self.store is not None
            stored = self.store.load()
            self._map = scene = transaction.restore(stored)
            log, changes = self._decide(
                scene, partial(transaction.adopt_edits, stored=stored, time=time.time())
            )
            if not log.nodes:
                scene.undo(log)
            elif self.store.read_only:
                scene.revision = log.revision
            elif not self._landed(log, partial(self.store.commit, changes)):
                self._map = None
        return self._map

    def _decide(self, scene: SceneMap, change: Change) -> tuple[Log, ChangeSet]:
        log = scene.begin()
        try:
            ids = change(scene)
            relink(scene, self._relator)
            settle_rooms(scene)
            return log, transaction.close(scene, ids or (), journalled=self.store is not None)
        except BaseException:
            scene.undo(log)
            raise

    def _landed(self, log: Log, commit: Callable[[], None]) -> bool:
        """False if another writer came first. Unless it landed, the map is put back as it was."""
        assert self._map is not None
        try:
            commit()
        except SceneMemoryError as error:
            self._map.undo(log)
            if isinstance(error, StaleRevision):
                return False
            raise
        except BaseException:
            self._map = None  # interrupted: only the database knows how it ended
            raise
        return True


def _commit_thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, thread_name_prefix="scenemem-commit")


def _after_fork() -> None:
    for ledger in _ledgers:
        ledger.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
