"""Says what was not understood, and what can be asked."""

from itertools import pairwise

from scenemem.adapters.questions.words import Words, items, table
from scenemem.model.errors import NotUnderstood

WHAT_CAN_BE_ASKED = (
    "You can ask whether something is there, how many there are, where it is, what is on, in, under, above "
    "or next to it, what is nearest or largest, how far apart things are, where something was last seen, "
    'and what has changed. For example: "How many mugs are on the table?"'
)
_MOST_WORDS_NAMED = 6


def refuse(reason: str) -> NotUnderstood:
    return NotUnderstood(f"{reason} {WHAT_CAN_BE_ASKED}")


def explain(words: Words, unknown: list[str], reached: int) -> NotUnderstood:
    """`unknown` are words of neither the grammar nor the lexicon; `reached` is where parsing stopped."""
    suspects = unknown or words
    for reason, line in table("words")["refused"].items():
        if named := [word for word in items(line) if word in suspects]:
            return refuse(f"I did not understand {_quoted([*named, *unknown])}: {reason}.")
    if owners := [f"{owner}'s" for owner, mark in pairwise(words) if mark == "'s"]:
        return refuse(f"I did not understand {', '.join(owners)}: the memory does not know who owns what.")
    if unknown:
        return refuse(f"I did not understand {_quoted(unknown)}.")
    if reached >= len(words):
        return refuse(f"I did not understand {' '.join(words)!r} as a whole question.")
    return refuse(f"I did not understand {' '.join(words[reached:])!r} in this question.")


def _quoted(words: list[str]) -> str:
    return ", ".join(map(repr, list(dict.fromkeys(words))[:_MOST_WORDS_NAMED]))
