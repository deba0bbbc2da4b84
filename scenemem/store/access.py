"""How a client gets at one scene: retries, the scene's lock, and reads that see whole commits."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

from neo4j import Session, Transaction
from neo4j.exceptions import DriverError, Forbidden, IncompleteCommit, Neo4jError, TransientError

from scenemem.cypher import statement
from scenemem.model.errors import StoreError
from scenemem.store import interrupts
from scenemem.store.engines import Engine
from scenemem.store.queries import OutOfTime, is_fenced

RETRY_SECONDS = 5.0  # rides out a dropped connection, a deadlock or a cluster's election
READ_ATTEMPTS = 10  # more than one is needed only without the lock


class _ThisThread(threading.local):
    locked: tuple[Session, Transaction] | None = None  # holds Neo4j's lock on the scene
    reading = False  # inside `consistent`


class SceneAccess:
    """Safe to share between threads: every call has a session of its own."""

    def __init__(self, engine: Engine, scene: str, *, read_only: bool) -> None:
        self.engine = engine
        self.scene = scene
        self.read_only = read_only
        self._thread = _ThisThread()
        self._can_lock = engine.has_locks
        self._whole: int | None = None  # a revision whose commit is known to have ended

    def revision(self) -> int:
        return self._of_scene(self._values("store/revision"))

    @contextmanager
    def held(self) -> Iterator[int]:
        """Other writers wait. Gives the revision. On Neo4j, this thread's next write ends the hold."""
        with self.engine.turn():
            locks = self._can_lock and self._thread.locked is None
            try:
                revision = self._retry(self._lock, RETRY_SECONDS) if locks else self.revision()
                if revision != self._whole and self._can_lock:
                    self._retry(self.engine.follow_leader, RETRY_SECONDS)
                self._whole = revision
                yield revision
            finally:
                if locks:
                    self._unlock()

    def consistent[T](
        self, read: Callable[[], T], before_holding: Callable[[], AbstractContextManager[Any]] = nullcontext
    ) -> T:
        """The result of `read` at one revision. If anyone has committed, it runs again while writers wait.

        Both engines show a commit piece by piece, so only a revision read under the lock proves anything.
        """
        if self._thread.reading:
            return read()
        if (before := self._whole) is None:
            with self.held() as before:
                pass
        self._thread.reading = True
        try:
            result, failure = _outcome(read)
            with before_holding(), self.held() as now:
                if now != before:
                    return self._read_held(read, now)
        finally:
            self._thread.reading = False
        if failure is not None:
            raise failure
        return result

    def _read_held[T](self, read: Callable[[], T], revision: int) -> T:
        """The lock goes with its connection, and a read-only user has none, so the revision is checked."""
        for _ in range(READ_ATTEMPTS):
            result = read()
            before, revision = revision, self.revision()
            if revision == before:
                return result
        raise StoreError(
            f"scene {self.scene!r} changed during each of {READ_ATTEMPTS} attempts to read it: "
            "only a user who may write can make its writers wait"
        )

    def _lock(self) -> int:
        session = self.engine.session(write=True)
        try:
            with interrupts.guarded(finish_first=False):
                tx = session.begin_transaction()
                self._thread.locked = session, tx
                return self._of_scene(tx.run(statement("store/lock"), scene=self.scene).value())
        except Neo4jError as error:
            self._unlock()
            if not (self.read_only and (isinstance(error, Forbidden) or "ReadOnly" in (error.code or ""))):
                raise
        except BaseException:
            self._unlock()
            raise
        self._can_lock = False
        return self.revision()

    def _unlock(self) -> None:
        locked, self._thread.locked = self._thread.locked, None
        if locked is not None:
            with interrupts.guarded(finish_first=True), suppress(Neo4jError, DriverError):
                locked[0].close()

    def _of_scene[T](self, found: list[T]) -> T:
        if not found:
            raise self._vanished()
        return found[0]

    def _vanished(self) -> StoreError:
        return StoreError(f"scene {self.scene!r} cannot do without its :Scene node; to empty it, use clear()")

    def _values(self, name: str, **values: Any) -> list[Any]:
        return self._read(lambda session: session.run(statement(name), values, scene=self.scene).value())

    def _read[T](
        self, work: Callable[[Session], T], *, patience: float = RETRY_SECONDS, brief: bool = True
    ) -> T:
        def attempt() -> T:
            with interrupts.guarded(finish_first=brief), self.engine.session(write=False) as session:
                return work(session)

        return self._retry(attempt, patience)

    def _write[T](self, work: Callable[[Any], T], *, timeout: float | None = None, bare: bool = False) -> T:
        """`work` gets a transaction, and closing the session rolls back whatever it has not committed.

        With `bare` it may get the session instead, where a statement commits in one round trip, not three.
        """

        def attempt() -> T:
            with interrupts.guarded(finish_first=True), self.engine.turn():
                locked, self._thread.locked = self._thread.locked, None
                with locked[0] if locked else self.engine.session(write=True) as session:
                    if locked:
                        return work(locked[1])
                    return work(session if bare else session.begin_transaction(timeout=timeout))

        return self._retry(attempt, RETRY_SECONDS)

    def _retry[T](self, attempt: Callable[[], T], patience: float) -> T:
        deadline, pause = None, 0.005
        while True:
            try:
                return attempt()
            except (Neo4jError, DriverError) as error:
                passing = isinstance(error, IncompleteCommit | TransientError) or error.is_retryable()
                if is_fenced(error):
                    self.engine.restart()
                    passing = True
                if not passing or time.monotonic() >= (deadline := deadline or time.monotonic() + patience):
                    raise StoreError(self.engine.describe(error)) from error
            time.sleep(pause * random.uniform(0.5, 1.5))  # jitter keeps two writers from colliding again
            pause = min(2 * pause, 0.5)
            self.engine.revive()


def _outcome(read: Callable[[], Any]) -> tuple[Any, Exception | None]:
    """Half a commit can make a read fail. What is lost or too slow would only be so again."""
    try:
        return read(), None
    except (StoreError, OutOfTime):
        raise
    except Exception as error:
        return None, error
