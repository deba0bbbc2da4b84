"""From a command to ALFRED's arguments: the likeliest valid combination, given what the room holds."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from scenemem.adapters.alfred import scores, tasks
from scenemem.adapters.alfred.inventory import Inventory
from scenemem.adapters.alfred.names import alike, names_of, phrases
from scenemem.adapters.alfred.network import Network
from scenemem.adapters.alfred.tasks import Arguments
from scenemem.adapters.alfred.tokens import words_of
from scenemem.adapters.questions.words import plural
from scenemem.model.arrays import Array
from scenemem.model.errors import NotUnderstood

# Scores are in nats. A pair is for a bare inventory and for a full one.
NAMED = (2.0, 0.5)  # for a class that the memory holds and the text names
ABSENT = (2.5, 8.0)  # against a class that the memory lacks
NAMED_ABSENT = (0.5, 2.0)  # if the text names it, since then it has likely just not been seen
STAND_IN = (0.3, 2.0)  # against a class that the memory may hold under a vaguer name
MISTAKEN = 3.0  # how far behind a class that it lacks a look-alike may be, and still take its place
SERVED = 6.0  # more against a class that the memory lacks, if it holds one that always serves for it
UNASKED = 6.0  # against a treatment of which no word speaks, or a container unlike those that are named
# Each room has its own few tasks, so the combinations met in training say little about a new room.
PRIOR_WEIGHT = 0.3
REFUSAL_LEVEL = 0.0  # log odds that the text is no command

_POLITE = r"(?:(?:please|hey|hi|ok|okay|robot|now|and|so|,) )*"
_QUESTION = re.compile(
    rf"{_POLITE}(?:wh(?:at|ere|o|ich|y)s?|whose|how|is|are|was|were|did|does|has|"
    r"(?:when|do|have) (?:i|you|we|did|was|is|will)|(?:can|could|should|shall|may) (?:i|we))\b"
)
_NEGATION = re.compile(
    rf"{_POLITE}(?:(?:can|could|would|will) you (?:please )?not|dont|do not|never|stop|no need)\b"
)
_TOO_MANY = re.compile(
    r"\b(?:put|place|move|bring|carry|take) (?:the )?"
    r"(?:three|four|five|six|ten|[3-9]|\d\d+|every|everything|all(?! (?:two|2)))\b"
)
# To fetch or to put, in one clause, with no word of where to or of a light.
_UNFINISHED = re.compile(
    rf"{_POLITE}(?:(?:can|could|would|will) you |i (?:want|need) you to )?(?:please )?"
    r"(?:(?:go|walk)(?: (?:over )?to the(?: \w+){1,2})? (?:, )?(?:and )?(?:then )?)?"
    r"(?:(?:pick|grab|get|fetch|hold|lift|take|retrieve|find|carry|bring|give|hand)\b"
    r"(?!.*\b(?:and|then|(?<!next )(?<!close )(?<!closest )(?<!nearest )to(?! (?:me|us)\b)|into|onto"
    r"|away|back|while|with|put|place|set|\w*lamps?|lights?|lit|illuminated)\b|.*, (?!please))"
    r"|(?:put|place|move|drop|set|leave)(?: down)?(?: (?:the|an?|my|two)(?: \w+)?)? (?!away)\w+$)"
)
_LAMP_ALONE = re.compile(
    rf"{_POLITE}(?:turn|switch|pick) (?:on |up )?(?:the|an?)(?: \w+)? (?:lamp|light)"
    r"(?: on)?(?: ,)?(?: please)?$"
)
# A text that ends so names the appliance as the place to go, which does not ask for its treatment.
_TO_AN_APPLIANCE = re.compile(r" (?:in|into|to|inside) (?:the |a )?(?:fridge|refrigerator|microwave|sink)$")
_TASKS = (
    "I can put one or two things somewhere, alone or in a container; slice, clean, heat or cool a thing "
    "on the way; or look at one under a lamp."
)


class Parse(NamedTuple):
    arguments: Arguments
    confidence: float


def parse(network: Network, goal: str, steps: Sequence[str], inventory: Inventory) -> Parse:
    """Raises NotUnderstood for text that is none of the seven tasks."""
    _check_wording(goal, has_steps=bool(steps))
    row = network.read(goal, steps)
    if row[scores.REFUSAL] > REFUSAL_LEVEL:
        raise NotUnderstood(f"That is no command that I know, or not about things that I know. {_TASKS}")
    text = " ".join(word for sentence in (goal, *steps) for word in network.vocabulary.mended(sentence))
    return decode(with_inventory(only_as_asked(row, text), network, inventory, text), network.prior)


def decode(row: Array, prior: Array) -> Parse:
    table = np.where(scores.valid(), scores.table(row) + PRIOR_WEIGHT * prior, -np.inf)
    best = np.unravel_index(table.argmax(), table.shape)
    return Parse(scores.arguments_at(*map(int, best)), float(1 / np.exp(table - table[best]).sum()))


def with_inventory(row: Array, network: Network, inventory: Inventory, text: str) -> Array:
    """The arguments' scores, given what the memory holds."""
    row, levels = row[: scores.REFUSAL].copy(), (NAMED, ABSENT, NAMED_ABSENT, STAND_IN)
    for slot in (scores.TARGET, scores.RECEPTACLE, scores.CONTAINER, scores.TOGGLE):
        fullness = inventory.fullness(furniture=slot in (scores.RECEPTACLE, scores.TOGGLE))
        named, absent, named_absent, stand_in = (bare + fullness * (full - bare) for bare, full in levels)
        columns = {
            name: scores.STARTS[slot] + at
            for at, name in enumerate(tasks.VALUES[slot])
            if isinstance(name, str)
        }
        held = {name: at for name, at in columns.items() if name in inventory.own or inventory.slices(name)}
        for name, column in held.items():
            row[column] += fullness * network.present[column] + named * _is_named(name, text)
        before = row.copy()
        for name, column in columns.items():
            if name in held:
                continue
            if name in inventory.stand_ins:
                row[column] -= stand_in
                continue
            row[column] -= named_absent if _is_named(name, text) else absent
            if alike(name, "same") & held.keys():
                row[column] -= SERVED
            for other in alike(name) & held.keys():
                raised = np.inf if other in alike(name, "same") else before[held[other]] + MISTAKEN
                row[held[other]] = max(row[held[other]], min(raised, before[column]))
    return row


def _is_named(name: str, text: str) -> bool:
    return any(form in f" {text} " for form in _forms(name))


@cache
def _forms(name: str) -> frozenset[str]:
    return frozenset(f" {form} " for each in names_of(name) for form in (each, f"{each}s", plural(each)))


def only_as_asked(row: Array, text: str) -> Array:
    """Nearly all of ALFRED's eggs are heated or cooled, but only a user who says so wants that."""
    row, asked = row.copy(), _TO_AN_APPLIANCE.sub("", text)
    for value, cues in phrases()["cues"].items():
        if not re.search(cues, asked):
            row[scores.COLUMN_VALUES.index(True if value == "sliced" else value)] -= UNASKED
    if named := {name for name in tasks.CONTAINERS if _is_named(name, text)}:
        unlike = [isinstance(n, str) and not named & {n, *alike(n)} for n in tasks.VALUES[scores.CONTAINER]]
        row[scores.columns(scores.CONTAINER)][unlike] -= UNASKED
    return row


def _check_wording(goal: str, *, has_steps: bool) -> None:
    text = " ".join(words_of(goal))
    if not text.strip(", "):
        raise NotUnderstood("The command is empty.")
    if _QUESTION.match(text):
        raise NotUnderstood("That is a question, not a command: give it to `ask`.")
    if _NEGATION.match(text):
        raise NotUnderstood("That says what not to do, so there is nothing to plan.")
    if _TOO_MANY.search(text):
        raise NotUnderstood(f"That is more than two things. {_TASKS}")
    if not has_steps and _UNFINISHED.match(text):
        raise NotUnderstood(
            f'That does not say where the thing is to go, as "... on the table" would. {_TASKS}'
        )
    if not has_steps and _LAMP_ALONE.match(text):
        raise NotUnderstood(f"That does not say what to look at under the lamp. {_TASKS}")
