"""Keeps the in-process map and the database in step."""

import os
import secrets
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from scenemem.fusion import transaction
from scenemem.fusion.linking import relink
from scenemem.fusion.rooms import settle_rooms
from scenemem.fusion.scene_map import Log, SceneMap
from scenemem.model.changes import ChangeSet, StoredScene
from scenemem.model.errors import StoreError
from scenemem.model.protocols import Relator
from scenemem.store import interrupts
from scenemem.store.bolt import BoltStore, StaleRevision
from scenemem.store.groups import MOST_IN_GROUP, Group
from scenemem.store.receipts import Receipts

Change = Callable[[SceneMap], Iterable[int | None] | None]
"""Edits the map and may return object ids. It runs again if another writer commits first."""

WARY_COMMITS = 64  # after meeting another writer, so many are decided under the scene's lock
MOST_PENDING = 2 * MOST_IN_GROUP  # one group gathers while another commits


_ledgers: "weakref.WeakSet[Ledger]" = weakref.WeakSet()


@dataclass
class Stream:
    """One caller's run of transactions. Any thread may settle them, and leaves the outcome here."""

    landed: deque[ChangeSet] = field(default_factory=deque)
    error: BaseException | None = None

    def outcomes(self) -> Iterator[ChangeSet]:
        error = self.error  # nothing lands after it
        while self.landed:
            yield self.landed.popleft()
        if error is not None:
            raise error


class Pending(NamedTuple):
    """A transaction that the map has, on its way to the database."""

    change: Change
    changes: ChangeSet
    log: Log
    group: Group
    stream: Stream


class Ledger:
    """With no store, the map is all there is. Callers hold `lock` while they read the map."""

    def __init__(self, store: BoltStore | None, relator: Relator) -> None:
        self.store = store
        self.lock = threading.RLock()
        self._relator = relator
        self._map = SceneMap() if store is None else None
        self._pending: deque[Pending] = deque()
        self._receipts = Receipts()
        self._wary = 0  # commits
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

    def consistent[T](self, read: Callable[[], T]) -> T:
        """The result of `read` at one revision of the database."""
        assert self.store is not None
        return self.store.consistent(read, self._settled)

    def run(self, change: Change) -> ChangeSet:
        """One transaction, committed when this returns."""
        try:
            with self._step():
                self.settle()
                return self._transact(change)
        except BaseException:
            self._receipts.doubt([change])
            raise

    def run_all(self, changes: Iterable[Change], on_commit: Callable[[ChangeSet], object] | None) -> int:
        """Decide transactions while those before them commit. Returns their number."""
        unreported: deque[Change] = deque()
        count, stream = 0, Stream()

        def committed() -> Iterator[ChangeSet]:
            try:
                for change in changes:
                    unreported.append(change)
                    self._submit(change, stream)
                    yield from stream.outcomes()
            except Exception:
                self.settle()
                yield from stream.outcomes()
                raise
            self.settle()
            yield from stream.outcomes()

        try:
            for each in committed():
                if on_commit is not None:
                    on_commit(each)
                unreported.popleft()
                count += 1
        except BaseException:
            try:
                self.settle()
            finally:
                self._receipts.doubt(unreported)
            raise
        return count

    def settle(self) -> None:
        """Wait for the transactions in flight."""
        with self.lock:
            if self._pending:
                with self._step():
                    self._pending[-1].group.close()
                    self._collect(leaving=0)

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
                if self.store is not None:
                    self.store.close()

    def after_fork(self) -> None:
        """A child has none of its parent's other threads, and leaves their work to the parent."""
        midway = not self.lock.acquire(blocking=False) or bool(self._pending)
        if midway and self.store is not None:
            self._map = None
        self.lock, self._pending = threading.RLock(), deque()

    def loaded(self) -> SceneMap:
        """The map as this process last knew it."""
        while self._map is None:
            assert self.store is not None
            stored = self.store.load(events=False)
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

    def _submit(self, change: Change, stream: Stream) -> None:
        """Nothing is sent once the stream has failed."""
        with self._step():
            self._collect(leaving=MOST_PENDING - 1)
            if self.store is None or self._wary or self._receipts.claim(change):
                self.settle()
                if stream.error is None:
                    stream.landed.append(self._transact(change))
            elif stream.error is None:
                log, changes = self._decide(self.loaded(), change)
                if group := self._pending[-1].group if self._pending else None:
                    self._receipts.issue(change, changes, group.id)
                if not (group and group.admit(changes)):
                    group = Group(self.store, after=group)
                    self._receipts.issue(change, changes, group.id)
                    group.start(changes)
                    group.commit.add_done_callback(self._mend_if_stale)
                self._pending.append(Pending(change, changes, log, group, stream))

    def _mend_if_stale(self, commit: Future[None]) -> None:
        """The caller may be waiting for its next frame, and the commit thread must stay free."""
        if isinstance(commit.exception(), StaleRevision):
            threading.Thread(target=self.settle, name="scenemem-mend", daemon=True).start()

    def _collect(self, *, leaving: int) -> None:
        """Hand on the transactions that have ended, and wait until few enough are left."""
        while self._pending and (len(self._pending) > leaving or self._pending[0].group.commit.done()):
            if error := self._pending[0].group.commit.exception():
                self._recover(error)
            else:
                first = self._pending.popleft()
                first.stream.landed.append(first.changes)

    def _recover(self, error: BaseException) -> None:
        """None of those in flight has landed. If another writer came first, make them again."""
        assert self._map is not None
        failed = list(self._pending)
        failed[-1].group.close()
        for each in reversed(failed):
            self._map.undo(each.log)
        self._pending.clear()
        if stale := isinstance(error, StaleRevision):
            self._wary = WARY_COMMITS
        for each in failed:
            try:
                if not stale:
                    each.stream.error = error
                elif each.stream.error is None:
                    each.stream.landed.append(self._transact(each.change))
            except Exception as later:
                each.stream.error = later
            except BaseException:
                _interrupted(failed)
                raise

    def _transact(self, change: Change) -> ChangeSet:
        """A lone writer decides, then locks. Among others it could lose for ever, so it locks first."""
        if self.store is None:
            return self._decide(self.loaded(), change)[1]
        retried = self._receipts.claim(change)
        changes = None if self._wary or retried else self._attempt(change)
        while changes is None:
            known = self.loaded().revision
            with self.store.held() as revision:
                self._wary = max(self._wary - 1, 0) if revision == known else WARY_COMMITS
                if revision != known:
                    self.current()
                changes = (retried and self._receipts.landed(change, self.store)) or self._attempt(change)
        return changes

    def _attempt(self, change: Change) -> ChangeSet | None:
        assert self.store is not None
        log, changes = self._decide(self.loaded(), change)
        self._receipts.issue(change, changes, commit_id := secrets.token_hex(8))
        commit = partial(self.store.commit, changes, commit_id=commit_id)
        return changes if self._landed(log, commit) else None

    @contextmanager
    def _step(self) -> Iterator[None]:
        """Ctrl-C waits for the block. If it is cut short anyway, only the database knows how it ended."""
        with self.lock, interrupts.guarded(finish_first=True):
            try:
                yield
            except BaseException as error:
                if not isinstance(error, Exception) and self.store is not None:
                    self._map = None
                    _interrupted(self._pending)
                    self._pending.clear()
                raise

    @contextmanager
    def _settled(self) -> Iterator[None]:
        """Taken before the scene's lock, as writers do, since the other order would deadlock."""
        with self.lock:
            self.settle()
            yield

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
        """False if another writer came first. Unless it surely landed, the map is put back as it was."""
        assert self._map is not None
        try:
            commit()
        except Exception as error:
            self._map.undo(log)
            if isinstance(error, StaleRevision):
                self._wary = WARY_COMMITS
                return False
            raise
        except BaseException:
            self._map = None  # interrupted: only the database knows how it ended
            raise
        return True


def _interrupted(pending: Iterable[Pending]) -> None:
    for each in pending:
        each.group.close()
        each.stream.error = StoreError("the commit was interrupted, and may have landed")


def _after_fork() -> None:
    for ledger in _ledgers:
        ledger.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
