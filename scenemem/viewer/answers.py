"""What is typed into the viewer: a question, or Cypher that may only read."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from scenemem.adapters import ask, guard
from scenemem.drawing.style import counted
from scenemem.memory import SceneMemory
from scenemem.model.errors import SceneMemoryError

LIMITS = guard.Limits(seconds=5.0, rows=5000, characters=5_000_000)
# Writing clauses are here so that the guard, not the question parser, says why they are refused.
CYPHER = re.compile(
    r"\s*(?://|/\*|(?i:match|optional|unwind|return|call|create|merge|drop|load)\b|WITH\b)",
)
ID_COLUMN = re.compile(r"(?:^|[._])ids?$")


@dataclass(frozen=True)
class Reply:
    """`ids` are the nodes that it is about. They may be rooms or events as well as objects."""

    text: str = ""
    ids: frozenset[int] = frozenset()
    rows: Sequence[Mapping[str, Any]] = ()
    failed: bool = False


def reply(memory: SceneMemory, typed: str) -> Reply:
    if not typed.strip():
        return Reply()
    try:
        if CYPHER.match(typed):
            return _queried(memory, typed)
        answer = ask(memory, typed)
    except SceneMemoryError as error:
        return Reply(str(error), failed=True)
    return Reply(answer.text, frozenset(each.id for each in answer.objects))


def _queried(memory: SceneMemory, cypher: str) -> Reply:
    result = guard.run(memory, cypher, limits=LIMITS)
    ids = frozenset(_ids(result.rows))
    text = f"{'The first ' if result.truncated else ''}{counted(len(result.rows), 'row')}."
    if result.rows and not ids:
        text += " Return nodes or their ids to light them up."
    return Reply(text, ids, result.rows)


def _ids(value: Any, name: str = "") -> Iterator[int]:
    """A node comes as its properties, so its id is found as a column's is."""
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _ids(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _ids(item, name)
    elif type(value) is int and ID_COLUMN.search(name):
        yield value
