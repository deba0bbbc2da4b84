"""Runs Cypher that a language model wrote: reading only, one scene only, and within limits."""

import math
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from scenemem.adapters.guard.reading import check_reading
from scenemem.adapters.guard.scope import confine
from scenemem.adapters.guard.tokens import at, read, written
from scenemem.cypher import statement
from scenemem.memory import SceneMemory
from scenemem.model.errors import InputError, QueryError

MAX_CYPHER_LENGTH = 4000  # characters
GRACE_SECONDS = 3.0  # for the database to stop a query itself; Neo4j looks every two seconds


@dataclass(frozen=True)
class Limits:
    """`characters` bounds the rows' text, since one row can hold a whole scene."""

    seconds: float = 5.0
    rows: int = 100
    characters: int = 50_000

    def __post_init__(self) -> None:
        if not (isinstance(self.seconds, int | float) and 0 < self.seconds < math.inf):
            raise InputError(f"the time limit must be a positive number of seconds, got {self.seconds!r}")
        if not all(isinstance(limit, int) and limit > 0 for limit in (self.rows, self.characters)):
            raise InputError(f"limits on rows and characters must be positive whole numbers, got {self}")


DEFAULT_LIMITS = Limits()


@dataclass(frozen=True)
class Statement:
    """What is sent to the database. `reads_graph` is False for the likes of `RETURN 3`."""

    cypher: str
    parameters: dict[str, Any]
    reads_graph: bool


@dataclass(frozen=True)
class Result:
    statement: Statement
    rows: list[dict[str, Any]]
    truncated: bool


def checked(cypher: str) -> Statement:
    """The statement confined to `$scene`, or a `QueryError` that tells a model what to change."""
    if not isinstance(cypher, str):
        raise QueryError("a query is a Cypher statement, as text")
    if len(cypher) > MAX_CYPHER_LENGTH:
        raise QueryError(f"a query may have {MAX_CYPHER_LENGTH} characters, got {len(cypher)}")
    tokens, strings = read(cypher)
    if at(tokens, len(tokens) - 1).key == ";":
        tokens.pop()
    check_reading(tokens)
    patterns = confine(tokens)
    return Statement(written(tokens).strip(), strings, patterns > 0)


def run(
    memory: SceneMemory, cypher: str, params: Mapping[str, Any] | None = None, limits: Limits = DEFAULT_LIMITS
) -> Result:
    safe = checked(cypher)
    values = {**(params or {}), **safe.parameters, "scene": memory.scene}
    found = _in_time(memory, safe.cypher, values, limits)
    rows, room = [], limits.characters
    for row in found[: limits.rows]:
        if (room := room - len(str(row))) < 0:
            break
        rows.append(row)
    if found and not rows:
        raise QueryError(f"a row is longer than {limits.characters} characters: return fewer values")
    return Result(Statement(safe.cypher, values, safe.reads_graph), rows, len(rows) < len(found))


def _in_time(
    memory: SceneMemory, cypher: str, values: dict[str, Any], limits: Limits
) -> list[dict[str, Any]]:
    """The caller gets control back even from a query that the database fails to stop."""
    memory.query(statement("store/revision"))  # starting a server is not the query's time
    outcome: Future[list[dict[str, Any]]] = Future()

    def work() -> None:
        try:
            outcome.set_result(memory.query(cypher, values, timeout=limits.seconds, max_rows=limits.rows + 1))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()  # an executor would hold up the program's exit
    try:
        return outcome.result(limits.seconds + GRACE_SECONDS)
    except TimeoutError:
        raise QueryError(f"the query was abandoned at its time limit of {limits.seconds:g} s") from None
