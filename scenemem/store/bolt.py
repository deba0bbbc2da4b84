"""One scene in a database that speaks Bolt. It applies ChangeSets and loads; it decides nothing."""

import os
import random
import secrets
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from neo4j import Query, Session, Transaction
from neo4j.exceptions import DriverError, IncompleteCommit, Neo4jError, TransientError

from scenemem.cypher import statement
from scenemem.model.changes import FORMAT_VERSION, ChangeSet, StoredScene
from scenemem.model.errors import InputError, QueryError, ReadOnlyError, StoreError
from scenemem.store import folder, interrupts, queries, reads, writes
from scenemem.store.engines import Engine, LocalEngine, Neo4jEngine
from scenemem.store.layout import NEO4J_SCHEMA

RETRY_SECONDS = 5.0  # rides out a dropped connection, a deadlock or a cluster's election
CLEAR_BATCH = 5000  # nodes a transaction
MAX_SCENE_NAME = 200  # characters; the name is part of every index key

T = TypeVar("T")


class StaleRevision(StoreError):
    """Another writer committed first. Nothing was written: catch up and decide again."""


def open_store(
    location: str | os.PathLike[str] | None,
    *,
    scene: str,
    auth: Any = None,
    database: str | None = None,
    read_only: bool = False,
) -> "BoltStore":
    """Open a scene in a folder, at a Neo4j URI, or (None) in a database that keeps nothing."""
    check_address(location, scene, auth, database)
    engine = _engine_for(location, auth, database, read_only)
    try:
        return BoltStore(engine, scene, read_only=read_only)
    except BaseException:
        engine.close()
        raise


def check_address(location: object, scene: object, auth: Any, database: str | None) -> None:
    if not isinstance(scene, str) or not 0 < len(scene) <= MAX_SCENE_NAME or not scene.isprintable():
        raise InputError(f"a scene's name is printable text of 1 to {MAX_SCENE_NAME} characters")
    if not _is_uri(location) and (auth is not None or database is not None):
        raise InputError("auth and database are for a Neo4j URI, such as neo4j://host:7687, not for a folder")


def _is_uri(location: object) -> bool:
    return isinstance(location, str) and "://" in location


def _engine_for(location: object, auth: Any, database: str | None, read_only: bool) -> Engine:
    if _is_uri(location):
        return Neo4jEngine(str(location), auth, database)
    if location is None:
        return LocalEngine(None)
    if not isinstance(location, str | os.PathLike) or not os.fspath(location):
        raise InputError(f"a location is a folder or a Neo4j URI, not {location!r}")
    return LocalEngine(folder.prepare(location, create=not read_only))


class BoltStore:
    """Safe to share between threads: every call has a session of its own."""

    def __init__(self, engine: Engine, scene: str, *, read_only: bool = False) -> None:
        self.engine = engine
        self.scene = scene
        self.read_only = read_only
        head = self._read(lambda session: reads.head(session, scene), patience=0)
        if head is None and read_only:
            known = ", ".join(map(repr, self.scenes())) or "none"
            raise InputError(f"{engine.name} has no scene {scene!r}; its scenes are: {known}")
        if head is None:
            self._create()
        elif head.get("clearing") and not read_only:
            self._finish_clearing()

    def __repr__(self) -> str:
        return f"<scene {self.scene!r} in {self.engine.name}>"

    def revision(self) -> int:
        found = self._values("store/revision")
        if not found:
            raise self._vanished()
        return found[0]

    def scenes(self) -> list[str]:
        return sorted(self._values("store/scenes"))

    def deltas(self, since: int) -> list[bytes] | None:
        """The journal after revision `since`, or None if an entry is missing and the caller must load."""
        last = self.revision()
        if last <= since:
            return [] if last == since else None
        entries = self._read(lambda session: reads.journal(session, self.scene, since, last))
        return entries if len(entries) == last - since else None

    def load(self) -> StoredScene:
        """The whole scene at one revision."""
        return self.load_with(lambda *_: None)[0]

    def load_with(self, more: Callable[[Transaction, str, StoredScene], T]) -> tuple[StoredScene, T]:
        """The scene, and what `more` reads at the same revision."""

        def both(contents: Callable[[Transaction], StoredScene], tx: Transaction) -> tuple[StoredScene, T]:
            scene = contents(tx)
            return scene, more(tx, self.scene, scene)

        if self.read_only and isinstance(self.engine, Neo4jEngine):  # this user may have no right to lock
            for _ in range(3):
                found = self._read(lambda session: both(self._contents, session.begin_transaction()))
                if found[0].revision == self.revision():
                    return found
        if not self.read_only and self._read(self._head).get("clearing"):
            self._finish_clearing()
        return self._write(partial(both, self._contents_under_lock))

    def commit(self, changes: ChangeSet, apply: Callable[..., bool] = writes.apply) -> None:
        """Apply `changes` whole or not at all, and never twice."""
        self._require_writable()
        commit_id = secrets.token_hex(8)

        def attempt(tx: Transaction) -> bool:
            applied = apply(tx, self.scene, changes, commit_id)
            if applied:
                tx.commit()
            return applied

        # After a lost acknowledgement the second attempt finds the revision taken, perhaps by the first.
        if not self._write(attempt) and self._values("store/commit_id", revision=changes.revision) != [
            commit_id
        ]:
            raise StaleRevision(f"scene {self.scene!r} is no longer at revision {changes.revision - 1}")

    def query(
        self,
        cypher: str,
        params: Mapping[str, Any] | None = None,
        *,
        write: bool = False,
        timeout: float | None = None,
        max_rows: int | None = None,
    ) -> list[dict[str, Any]]:
        """Run a user's statement with `$scene` bound. Rows past `max_rows` are left out."""
        if not isinstance(cypher, str) or not cypher.strip():
            raise QueryError("a query is a Cypher statement, as text")
        if not isinstance(params, Mapping | None):
            raise QueryError(f"params maps names to values, but is a {type(params).__name__}")
        queries.check_limits(timeout, max_rows)
        values = {"scene": self.scene, **(params or {})}

        def read(session: Session) -> list[dict[str, Any]]:
            # No explicit transaction: in one, the local engine checks the right to SET only at the commit.
            with queries.our_errors(write=False, timeout=timeout):
                result = session.run(Query(text, timeout=timeout), values)
                rows = queries.rows(result, max_rows)
                result.consume()
                return rows

        def edit(tx: Transaction) -> list[dict[str, Any]]:
            with queries.our_errors(write=True, timeout=timeout):
                result = tx.run(text, values)
                rows = queries.rows(result, max_rows)
                if result.consume().query_type != "s":  # Neo4j keeps schema changes and data apart
                    self._raise_revision(tx)
                tx.commit()
                return rows

        if write:
            self._require_writable()
        with self.engine.time_limit(cypher, timeout, write=write) as text:
            return self._write(edit, timeout=timeout) if write else self._read(read, brief=False)

    def clear(self) -> None:
        """Empty the scene. It counts as empty from the first transaction; any writer finishes the rest."""
        self._require_writable()

        def begin(tx: Transaction) -> None:
            dropped = self._raise_revision(tx).keys() - reads.BOOKKEEPING - {"next_id"}
            self._set_scene(tx, dict.fromkeys(dropped) | {"clearing": True})
            tx.commit()

        self._write(begin)
        self._finish_clearing()

    def close(self) -> None:
        self.engine.close()

    def _create(self) -> None:
        def run(text: str, tx: Transaction) -> None:
            tx.run(text, scene=self.scene, format_version=FORMAT_VERSION).consume()
            tx.commit()

        schema = NEO4J_SCHEMA if isinstance(self.engine, Neo4jEngine) else ()  # a folder is made with its own
        for name in [*(f"schema/{name}" for name in schema), "writes/create_scene"]:
            self._write(partial(run, statement(name)))

    def _finish_clearing(self) -> None:
        while not self._write(self._clear_some):
            pass

    def _clear_some(self, tx: Transaction) -> bool:
        head = self._raise_revision(tx)
        if not head.get("clearing"):
            return True
        counts = [
            tx.run(statement(f"writes/clear_{kind}"), scene=self.scene, limit=CLEAR_BATCH).value()[0]
            for kind in ("nodes", "records", "deltas")
        ]
        if done := max(counts) < CLEAR_BATCH:
            self._set_scene(tx, {"clearing": None, "folded": head["revision"], "pruned": head["revision"]})
        tx.commit()
        return done

    def _contents(self, tx: Transaction) -> StoredScene:
        return reads.contents(tx, self.scene, self._head(tx))

    def _contents_under_lock(self, tx: Transaction) -> StoredScene:
        """Writers wait meanwhile, so they cannot starve a long read. The transaction is never committed."""
        self._raise_revision(tx)
        head = self._head(tx)
        return reads.contents(tx, self.scene, head | {"revision": head["revision"] - 1})

    def _head(self, reader: Session | Transaction) -> dict[str, Any]:
        head = reads.head(reader, self.scene)
        if head is None:
            raise self._vanished()
        return head

    def _raise_revision(self, tx: Transaction) -> dict[str, Any]:
        found = tx.run(statement("writes/raise_revision"), scene=self.scene).value()
        if not found:
            raise self._vanished()
        return found[0]

    def _set_scene(self, tx: Transaction, properties: dict[str, Any]) -> None:
        tx.run(statement("writes/set_scene"), scene=self.scene, properties=properties).consume()

    def _vanished(self) -> StoreError:
        return StoreError(f"scene {self.scene!r} cannot do without its :Scene node; to empty it, use clear()")

    def _require_writable(self) -> None:
        if self.read_only:
            raise ReadOnlyError("the memory was opened with read_only=True")

    def _values(self, name: str, **values: Any) -> list[Any]:
        return self._read(lambda session: session.run(statement(name), values, scene=self.scene).value())

    def _read(
        self, work: Callable[[Session], T], *, patience: float = RETRY_SECONDS, brief: bool = True
    ) -> T:
        def attempt() -> T:
            with interrupts.guarded(finish_first=brief), self.engine.session(write=False) as session:
                return work(session)

        return self._retry(attempt, patience)

    def _write(self, work: Callable[[Transaction], T], *, timeout: float | None = None) -> T:
        """Closing the session rolls back whatever `work` has not committed."""

        def attempt() -> T:
            with (
                interrupts.guarded(finish_first=True),
                self.engine.turn(),
                self.engine.session(write=True) as session,
            ):
                return work(session.begin_transaction(timeout=timeout))

        return self._retry(attempt, RETRY_SECONDS)

    def _retry(self, attempt: Callable[[], T], patience: float) -> T:
        deadline, pause = None, 0.005
        while True:
            try:
                return attempt()
            except (Neo4jError, DriverError) as error:
                deadline = deadline or time.monotonic() + patience
                passing = isinstance(error, IncompleteCommit | TransientError) or error.is_retryable()
                if not passing or time.monotonic() >= deadline:
                    raise StoreError(self.engine.describe(error)) from error
            time.sleep(pause * random.uniform(0.5, 1.5))  # jitter keeps two writers from colliding again
            pause = min(2 * pause, 0.5)
            self.engine.revive()
