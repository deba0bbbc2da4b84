"""One scene in a database that speaks Bolt. It applies ChangeSets and loads; it decides nothing."""

import os
import secrets
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from neo4j import Query, Session, Transaction
from neo4j.exceptions import ConstraintError, TransientError

from scenemem.cypher import statement
from scenemem.model.changes import FORMAT_VERSION, ChangeSet, StoredScene
from scenemem.model.errors import InputError, QueryError, ReadOnlyError, StoreError
from scenemem.store import folder, queries, reads, writes
from scenemem.store.access import SceneAccess
from scenemem.store.engines import Engine, LocalEngine, Neo4jEngine
from scenemem.store.layout import NEO4J_SCHEMA

CLEAR_BATCH = 5000  # nodes a transaction
MAX_SCENE_NAME = 200  # characters; the name is part of every index key
_DEADLOCK = "Neo.TransientError.Transaction.DeadlockDetected"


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


class BoltStore(SceneAccess):
    def __init__(self, engine: Engine, scene: str, *, read_only: bool = False) -> None:
        super().__init__(engine, scene, read_only=read_only)
        head = self._read(lambda session: reads.head(session, scene), patience=0)
        self._on_neo4j = self._retry(engine.is_neo4j, patience=0)
        if head is None and read_only:
            known = ", ".join(map(repr, self.scenes())) or "none"
            raise InputError(f"{engine.name} has no scene {scene!r}; its scenes are: {known}")
        if head is None:
            self._create()
        elif head.get("clearing") and not read_only:
            self._finish_clearing()

    def __repr__(self) -> str:
        return f"<scene {self.scene!r} in {self.engine.name}>"

    def scenes(self) -> list[str]:
        return sorted(self._values("store/scenes"))

    def deltas(self, since: int) -> list[bytes] | None:
        """The journal after revision `since`, or None if an entry is missing and the caller must load."""
        if (entries := self._journal(since, self.revision())) is None:
            with self.held() as last:  # the revision of a commit can show before its entry does
                return self._journal(since, last)
        return entries

    def load(self, *, events: bool = True) -> StoredScene:
        """The whole scene at one revision. Writers wait meanwhile, so they cannot starve a long read."""
        return self.load_with(lambda *_: None, events=events)[0]

    def load_with[T](
        self, more: Callable[[Transaction, str, StoredScene], T], *, events: bool = True
    ) -> tuple[StoredScene, T]:
        """The scene, and what `more` reads at the same revision."""

        def both(session: Session) -> tuple[StoredScene, T]:
            tx = session.begin_transaction()
            scene = reads.contents(tx, self.scene, self._head(tx), events=events)
            return scene, more(tx, self.scene, scene)

        if not self.read_only and self._read(self._head).get("clearing"):
            self._finish_clearing()
        with self.held() as revision:
            return self._read_held(partial(self._read, both), revision)

    def commit(
        self, changes: ChangeSet, apply: Callable[..., bool] = writes.apply, commit_id: str | None = None
    ) -> None:
        """Apply `changes` whole or not at all, and never twice."""
        self._require_writable()
        self.engine.require_room()
        commit_id = commit_id or secrets.token_hex(8)
        attempts = 0

        def attempt(tx: Transaction | Session) -> bool:
            nonlocal attempts
            attempts += 1
            try:
                applied = apply(tx, self.scene, changes, commit_id, on_neo4j=self._on_neo4j)
            except TransientError as error:
                # Against writers who lock first, this one would lose each time. As stale, it joins them.
                if error.code == _DEADLOCK:
                    return False
                raise
            try:
                if applied and isinstance(tx, Transaction):
                    tx.commit()
            except ConstraintError:  # the local engine has no lock, so the revision can be taken this late
                if attempts == 1:
                    raise
                return False
            return applied

        # The local engine can apply half of a statement that is outside a transaction.
        bare = self._on_neo4j and apply is writes.apply and writes.is_one_statement(changes)
        landed = self._write(attempt, bare=bare)
        # After a lost acknowledgement the second attempt finds the revision taken, perhaps by the first.
        if not (landed or (attempts > 1 and self.has_committed(changes.revision, commit_id))):
            raise StaleRevision(f"scene {self.scene!r} was changed before revision {changes.revision}")
        self._whole = changes.revision

    def has_committed(self, revision: int, commit_id: str) -> bool:
        with self.held():  # waits for a commit that is still under way
            return self._values("store/commit_id", revision=revision) == [commit_id]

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
        values = {"scene": self.scene, **queries.sendable(params or {})}

        def read(session: Session) -> list[dict[str, Any]]:
            # No explicit transaction: in one, the local engine checks the right to SET only at the commit.
            with (
                queries.our_errors(write=False, timeout=timeout),
                self.engine.time_limit(cypher, timeout, write=False) as text,
            ):
                result = session.run(Query(text, timeout=timeout), values)
                return queries.rows(result, max_rows, partial(self.engine.abandon, session, result))

        def edit(tx: Transaction) -> list[dict[str, Any]]:
            with queries.our_errors(write=True, timeout=timeout):
                with self.engine.time_limit(cypher, timeout, write=True) as text:
                    result = tx.run(text, values)
                    rows = queries.rows(result, max_rows, result.consume)
                    kind = result.consume().query_type
                if kind != "s":  # Neo4j keeps schema changes and data apart
                    self._raise_revision(tx)
                tx.commit()
                return rows

        if not write:
            return self.consistent(partial(self._read, read, brief=False))
        self._require_writable()
        self.engine.require_room()
        return self._write(edit, timeout=timeout)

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

    def _journal(self, since: int, last: int) -> list[bytes] | None:
        if last <= since:
            return [] if last == since else None
        entries = self._read(lambda session: reads.journal(session, self.scene, since, last))
        return entries if len(entries) == last - since else None

    def _head(self, reader: Session | Transaction) -> dict[str, Any]:
        head = reads.head(reader, self.scene)
        if head is None:
            raise self._vanished()
        return head

    def _raise_revision(self, tx: Transaction) -> dict[str, Any]:
        return self._of_scene(tx.run(statement("writes/raise_revision"), scene=self.scene).value())

    def _set_scene(self, tx: Transaction, properties: dict[str, Any]) -> None:
        tx.run(statement("writes/set_scene"), scene=self.scene, properties=properties).consume()

    def _require_writable(self) -> None:
        if self.read_only:
            raise ReadOnlyError("the memory was opened with read_only=True")
