"""The two engines behind one face: sessions, a turn to write, and a time limit."""

import asyncio
import contextlib
import logging
import os
import secrets
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import neo4j
from neo4j.auth_management import AuthManager
from neo4j.exceptions import AuthError, DriverError, Neo4jError

from scenemem.cypher import statement
from scenemem.model.errors import InputError, StoreError
from scenemem.store import local
from scenemem.store.folder import DATABASE, MIN_FREE_BYTES
from scenemem.store.layout import READER, WRITER
from scenemem.store.queries import OutOfTime
from scenemem.store.turns import Turns

SCHEMES = tuple(base + tls for base in ("neo4j", "bolt") for tls in ("", "+s", "+ssc"))
CONNECT_SECONDS = 5.0  # ample for a handshake across the world, short enough to wait for an error
STOP_SECONDS = 2.0  # for the local engine to stop a query that is past its limit, before it is restarted
_STOP_ATTEMPTS = 8

# Unless the application sets up logging, the driver's warnings would go to the console.
logging.getLogger("neo4j").addHandler(logging.NullHandler())

_engines: "weakref.WeakSet[Engine]" = weakref.WeakSet()
_inherited: list[Any] = []  # a forked child must neither use nor close its parent's connections


class Engine:
    """Connects on first use, and again after a fork."""

    name: str  # for messages: never holds a password
    database: str | None
    has_locks: bool  # if not, `turn` stands in for them

    def __init__(self) -> None:
        self._drivers: dict[bool, neo4j.Driver] = {}
        self._lock = threading.RLock()
        self._closed = False
        _engines.add(self)

    def is_neo4j(self) -> bool:
        """ArcadeDB ignores labels and types such as `$(row.label)` without a word."""
        return False

    def session(self, *, write: bool) -> neo4j.Session:
        """Without `write`, the engine refuses to change anything."""
        raise NotImplementedError

    def turn(self) -> AbstractContextManager[Any]:
        """Held around each transaction that takes the scene's lock."""
        return contextlib.nullcontext()

    def time_limit(self, cypher: str, seconds: float | None, *, write: bool) -> AbstractContextManager[str]:
        """Gives the text to run, where the driver's own timeout is not enough to stop it."""
        return contextlib.nullcontext(cypher)

    def follow_leader(self) -> None:
        """Later reads see all that anyone has committed by now."""

    def require_room(self) -> None:
        """Called before each write that can make the database grow."""

    def restart(self) -> None:
        """Of a server that is ours to restart."""

    def abandon(self, session: neo4j.Session, result: neo4j.Result) -> None:
        """End a read whose remaining rows nobody wants."""
        result.consume()

    def revive(self) -> None:
        """Called after a connection was lost."""

    def describe(self, error: Neo4jError | DriverError) -> str:
        if isinstance(error, AuthError):
            remedy = "pass auth=(user, password), or set NEO4J_PASSWORD for a command"
            return f"{self.name} refused the user name or password: {remedy}"
        if isinstance(error, Neo4jError):
            return f"{self.name}: {' '.join(str(error.message).split())}"
        cause: BaseException = error
        while deeper := cause.__cause__ or next(iter(getattr(cause, "exceptions", ())), None):
            cause = deeper
        return f"cannot reach {self.name}: {str(cause).splitlines()[0] if str(cause) else 'no answer'}"

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._disconnect()

    def after_fork(self) -> None:
        _inherited.append(self._drivers)
        self._drivers, self._lock = {}, threading.RLock()

    def _driver(self, key: bool) -> neo4j.Driver:
        with self._lock:
            if self._closed:
                raise StoreError("the memory is closed")
            if key not in self._drivers:
                self._drivers[key] = self._connect(key)
            return self._drivers[key]

    def _connect(self, write: bool) -> neo4j.Driver:
        raise NotImplementedError

    def _disconnect(self) -> None:
        while self._drivers:
            self._drivers.popitem()[1].close()


class Neo4jEngine(Engine):
    """A Neo4j server or cluster."""

    has_locks = True

    def __init__(self, uri: str, auth: Any, database: str | None) -> None:
        super().__init__()
        self._uri, written_auth = _split_uri(uri)
        self._auth = _checked_auth(written_auth if auth is None else auth)
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()  # on a cluster, reads follow our writes
        self.name = f"Neo4j at {self._uri}"
        self.database = database

    def is_neo4j(self) -> bool:
        with self.session(write=False) as session:
            return "ArcadeDB" not in session.run(statement("store/bookmark")).consume().server.agent

    def session(self, *, write: bool) -> neo4j.Session:
        mode = neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS
        return self._driver(True).session(
            database=self.database, default_access_mode=mode, bookmark_manager=self._bookmarks
        )

    def follow_leader(self) -> None:
        if self._uri.startswith("neo4j"):  # bolt:// reads where it writes
            with self.session(write=True) as session:
                session.run(statement("store/bookmark")).consume()

    def _connect(self, write: bool) -> neo4j.Driver:
        return neo4j.GraphDatabase.driver(
            self._uri,
            auth=self._auth,
            connection_timeout=CONNECT_SECONDS,
            connection_acquisition_timeout=2 * CONNECT_SECONDS,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )


class LocalEngine(Engine):
    """The private server of a folder, or, with no folder, one that keeps nothing."""

    database = DATABASE
    has_locks = False

    def __init__(self, folder: Path | None) -> None:
        super().__init__()
        self._temporary = folder is None
        self._folder = folder or Path(tempfile.mkdtemp(prefix="scenemem-"))
        self._lease: local.Lease | None = None
        self._turns: Turns | None = None
        self.name = f"the memory at {folder}" if folder else "the temporary database"

    @property
    def lease(self) -> local.Lease:
        with self._lock:
            if self._closed:
                raise StoreError("the memory is closed")
            if self._lease is None:
                self._lease = local.lease(self._folder, temporary=self._temporary)
            return self._lease

    def session(self, *, write: bool) -> neo4j.Session:
        return self._driver(write).session(database=self.database)

    def turn(self) -> AbstractContextManager[None]:
        # This engine has no locks: transactions that touch one page fail at commit, even in different scenes.
        with self._lock:
            home = self.lease.home
            self._turns = self._turns or Turns(home, self.name)
            return self._turns.take()

    def require_room(self) -> None:
        with contextlib.suppress(FileNotFoundError):  # a folder that was moved while open
            if (free := shutil.disk_usage(self._folder).free) < MIN_FREE_BYTES:
                raise StoreError(
                    f"the disk of {self.name} is full, so nothing was written: "
                    f"it has {free >> 20} MB free and needs {MIN_FREE_BYTES >> 20}"
                )

    @contextlib.contextmanager
    def time_limit(self, cypher: str, seconds: float | None, *, write: bool) -> Iterator[str]:
        # This engine ignores the driver's timeout, but lets a user stop their own transactions.
        if seconds is None:
            yield cypher
            return
        tag, finished, late = secrets.token_hex(8), threading.Event(), threading.Event()

        def watch() -> None:
            if not finished.wait(seconds):
                late.set()
                self._stop(tag, write, finished)

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield f"{cypher.rstrip().removesuffix(';')}\n// {tag}"
        except (Neo4jError, DriverError):
            if late.is_set():
                raise OutOfTime(seconds) from None
            raise
        finally:
            finished.set()

    def _stop(self, tag: str, write: bool, finished: threading.Event) -> None:
        """The engine looks for a stop only between rows. Inside one expression, only a restart ends it."""
        ignored = 0
        while ignored < _STOP_ATTEMPTS:
            with (
                contextlib.suppress(Neo4jError, DriverError, StoreError),
                self.session(write=write) as session,
            ):
                ignored += bool(session.run(statement("store/terminate"), tag=tag).value())
            if finished.wait(STOP_SECONDS / _STOP_ATTEMPTS):
                return
        self.restart()

    def restart(self) -> None:
        with self._lock, contextlib.suppress(StoreError):
            self.lease.end_server()
            self._disconnect()
            if self._temporary:
                self.lease  # noqa: B018 - it is a server that deletes the folder in the end

    def abandon(self, session: neo4j.Session, result: neo4j.Result) -> None:
        # This engine computes all rows that it is told to discard. Cancelling drops the connection instead.
        session.__exit__(asyncio.CancelledError, None, None)

    def revive(self) -> None:
        with self._lock:
            if self._lease is not None and not self._lease.is_alive():
                self._disconnect()

    def after_fork(self) -> None:
        super().after_fork()
        if self._turns is not None:
            self._turns.after_fork()
            self._turns = None
        if self._lease is not None:
            self._lease.disown()
            self._lease = None

    def _connect(self, write: bool) -> neo4j.Driver:
        auth = (WRITER if write else READER, self.lease.password)
        return neo4j.GraphDatabase.driver(self.lease.uri, auth=auth, telemetry_disabled=True)

    def _disconnect(self) -> None:
        super()._disconnect()
        if self._lease is not None:
            self._lease.release()
            self._lease = None


def _split_uri(uri: str) -> tuple[str, tuple[str, str] | None]:
    """The URI without its user and password, and those two."""
    scheme, _, rest = uri.strip().partition("://")
    if scheme.lower() not in SCHEMES:
        raise InputError(f"a Neo4j URI starts with one of {', '.join(SCHEMES)}, not {scheme[:20]!r}")
    login, _, address = rest.rpartition("@")  # by hand, since a typed password may hold / # or ?
    user, _, password = login.partition(":")
    try:
        parts = urlsplit(f"{scheme.lower()}://{address}")
        if not parts.hostname or parts.port == 0 or parts.path.strip("/") or parts.query or parts.fragment:
            raise ValueError
    except ValueError:
        raise InputError(f"a Neo4j URI looks like {scheme}://host:7687; pass database= apart") from None
    return f"{parts.scheme}://{parts.netloc}", (unquote(user), unquote(password)) if login else None


def _checked_auth(auth: Any) -> Any:
    if isinstance(auth, tuple | list) and len(auth) == 2 and all(isinstance(part, str) for part in auth):
        return tuple(auth)
    if auth is None or isinstance(auth, neo4j.Auth | AuthManager):
        return auth
    raise InputError("auth must be (user, password), or one of the neo4j driver's auth objects")


def _after_fork() -> None:
    for engine in _engines:
        engine.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
