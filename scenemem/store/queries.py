"""Users' own Cypher: plain Python values out, and errors that say whose fault it is."""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timezone
from numbers import Integral, Real
from typing import Any

from neo4j import Result
from neo4j.exceptions import AuthError, ClientError, DatabaseError, IncompleteCommit, Neo4jError
from neo4j.graph import Node, Path, Relationship
from neo4j.spatial import Point
from neo4j.time import Date, DateTime, Duration, Time

from scenemem.model.errors import QueryError, ReadOnlyError, SceneMemoryError, StoreError

MAX_ROWS = 1_000_000  # unless the caller names a number; more is mostly a forgotten join condition

_SCALARS = (float, int, str)
_FENCED = re.compile(r"Database '\S+' is fenced")
_WRITE_REFUSALS = ("Neo.ClientError.Statement.AccessMode", "Neo.ClientError.Security.Forbidden")


class OutOfTime(QueryError):
    def __init__(self, seconds: float) -> None:
        super().__init__(seconds)

    def __str__(self) -> str:
        return f"the query was stopped at its time limit of {self.args[0]:g} s"


def check_limits(timeout: object, max_rows: object) -> None:
    if timeout is not None and not (isinstance(timeout, Real) and 0 < float(timeout) < math.inf):
        raise QueryError(f"timeout is a positive number of seconds, or None, got {timeout!r}")
    if max_rows is not None and not (isinstance(max_rows, Integral) and int(max_rows) >= 0):
        raise QueryError(f"max_rows is a whole number from 0, or None, got {max_rows!r}")


def sendable(value: Any) -> Any:
    """A datetime's zone becomes its offset: the driver can crash the process on a `ZoneInfo`."""
    if isinstance(value, datetime) and (offset := value.utcoffset()) is not None:
        return value.replace(tzinfo=timezone(offset))
    if isinstance(value, Mapping):
        return {key: sendable(item) for key, item in value.items()}
    return [sendable(item) for item in value] if type(value) in (list, tuple) else value


def rows(result: Result, limit: int | None, abandon: Callable[[], object]) -> list[dict[str, Any]]:
    """`abandon` is called if more rows are left."""
    keys = result.keys()
    records = itertools.islice(result, MAX_ROWS if limit is None else limit)
    found = [dict(zip(keys, map(plain, record), strict=True)) for record in records]
    if result.peek() is None:
        return found
    abandon()
    if limit is None:
        raise QueryError(f"the query returns over {MAX_ROWS:,} rows: add a LIMIT, or pass max_rows")
    return found


def plain(value: Any) -> Any:
    """A node or relationship becomes its properties (with `type` for the latter); a path, a list of those."""
    if value is None or isinstance(value, _SCALARS):
        return value
    if isinstance(value, list | Point):
        return [plain(item) for item in value]
    if isinstance(value, Relationship):
        return {**plain(dict(value)), "type": value.type}
    if isinstance(value, Node | Mapping):
        return {key: item if type(item) in _SCALARS else plain(item) for key, item in value.items()}
    if isinstance(value, Path):
        steps = [part for pair in zip(value.relationships, value.nodes[1:], strict=True) for part in pair]
        return plain([value.start_node, *steps])
    if isinstance(value, Date | DateTime | Time):
        return value.to_native()
    if isinstance(value, Duration):
        return value.iso_format()  # a timedelta cannot hold months
    return bytes(value) if isinstance(value, bytearray) else value


@contextmanager
def our_errors(*, write: bool, timeout: float | None) -> Iterator[None]:
    """Turns what is the statement's fault into our errors. The connection's faults pass through."""
    try:
        yield
    except SceneMemoryError:
        raise
    except Neo4jError as error:
        if refused := _refusal(error, write=write, timeout=timeout):
            raise refused from None
        raise
    except IncompleteCommit as error:  # running it again might apply it twice
        raise StoreError("the connection was lost at the commit: the write may have landed") from error
    except (TypeError, ValueError, OverflowError) as error:
        raise QueryError(f"a value cannot pass between Python and the database: {error}") from error


def is_fenced(error: Exception) -> bool:
    """After a failed write to its disk, the local engine refuses everything until it is restarted."""
    return isinstance(error, DatabaseError) and bool(_FENCED.match(error.message or ""))


def _refusal(error: Neo4jError, *, write: bool, timeout: float | None) -> SceneMemoryError | None:
    code, message = error.code or "", (error.message or "").strip()
    if is_fenced(error):
        return StoreError(message) if write else None
    if timeout is not None and ("TimedOut" in code or "Terminated" in code):
        return OutOfTime(timeout)
    if code in _WRITE_REFUSALS and "update security" in message:  # the local engine's name for that right
        return QueryError("a query may not read files or URLs, nor manage the server")
    if code in _WRITE_REFUSALS and not write:
        return ReadOnlyError("this statement writes, which a query may do only with write=True")
    # The local engine reports many mistakes in a statement as unknown errors.
    at_fault = isinstance(error, ClientError) or code.startswith("Neo.DatabaseError.")
    return QueryError(message) if at_fault and not isinstance(error, AuthError) else None
