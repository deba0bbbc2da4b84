"""An answer before its doubts and its statement are added."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from scenemem.adapters.questions import wording
from scenemem.adapters.questions.answer import Value
from scenemem.adapters.questions.graph import Item
from scenemem.adapters.questions.meaning import Thing


class Reply(NamedTuple):
    """`settled` is True where seeing more could not change the value, and False where it is a guess."""

    value: Value
    text: str
    items: Sequence[Item] = ()
    settled: bool | None = None


def categories(found: Iterable[Item]) -> list[str]:
    return [item.category for item in found]


def kinds(found: Iterable[Item]) -> list[str]:
    return sorted(set(categories(found)))


def not_seen(value: Value, thing: Thing) -> Reply:
    """For a question that takes a thing for granted which the memory does not have."""
    return Reply(value, f"I have not seen {wording.definite(replace(thing, number='any'))}", settled=False)
