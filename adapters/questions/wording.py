"""Things, conditions and times in English."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from scenemem.adapters.questions.lexicon import is_uncounted
from scenemem.adapters.questions.meaning import Condition, Thing
from scenemem.adapters.questions.words import looks_plural, plural

MOST_LISTED = 12  # a longer sentence is not read; `value` and `objects` hold them all

RELATIONS = {
    "on": "on", "in": "in", "holds": "in or on", "under": "under", "above": "above", "beside": "next to",
    "near": "near", "touching": "touching", "hangs": "hanging on", "attached": "attached to",
    "connected": "connected to", "part": "part of", "left": "to the left of", "right": "to the right of",
    "front": "in front of", "behind": "behind", "between": "between", "inside": "in",
    "from": "from", "to": "to", "besides": "besides",
}  # fmt: skip
# "a unit" and "a utility knife", but "an unidentified object" and "an hourglass"
_VOWEL_SOUND = re.compile(r"(?!uni(?![dmn])|u[krst][aeiou]|usb|uv\b|e[uw]|one\b)[aeiou]|hour|heir|x-")
_PERIODS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def sentence(text: str) -> str:
    text = " ".join(text.split())
    return f"{text[0].upper()}{text[1:]}."


def listed(parts: Sequence[str], word: str = "and") -> str:
    if len(parts) > MOST_LISTED:
        parts = [*parts[:MOST_LISTED], f"{len(parts) - MOST_LISTED} more"]
    return f" {word} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(count: int, name: str) -> str:
    if is_uncounted(name) and count > 1:
        return f"{count} pieces of {name}"
    if count > 1:
        return f"{count} {plural(name)}"
    if is_uncounted(name) or looks_plural(name):
        return name
    return f"{'an' if _VOWEL_SOUND.match(name) else 'a'} {name}"


def tally(categories: Iterable[str]) -> str:
    """Such as "an apple and 2 mugs"."""
    return listed([counted(count, name) for name, count in sorted(Counter(categories).items())])


def be(categories: Sequence[str]) -> str:
    return "is" if len(categories) == 1 and not looks_plural(categories[0]) else "are"


def name(thing: Thing, *, many: bool = False) -> str:
    names = [noun.name for noun in thing.nouns] or ["object"]
    return listed([plural(n) if many and not is_uncounted(n) else n for n in names], "and" if many else "or")


def definite(thing: Thing) -> str:
    """Such as "the table next to the sofa"."""
    if thing.viewer:
        return "you"
    if not thing.nouns and not thing.rank:
        return f"something {conditions(thing.conditions)}".strip()
    many = any(noun.plural for noun in thing.nouns)
    head = f"the {thing.rank or ''} {name(thing, many=many)}"
    if thing.number == "any" and not thing.rank:
        head = name(thing, many=True) if many else counted(1, name(thing))
    return " ".join(f"{head} {origin(thing)} {conditions(thing.conditions)}".split())


def origin(thing: Thing) -> str:
    return f"{'to' if thing.rank == 'nearest' else 'from'} {definite(thing.origin)}" if thing.origin else ""


def conditions(given: Iterable[Condition]) -> str:
    return " and ".join(map(_condition, given)).replace(" and besides ", " besides ")


def predicate(claims: Sequence[Condition], *, many: bool, negated: bool) -> str:
    """Such as "is not on the table" or "has a mug on it"."""
    said = conditions(claims)
    if claims[0].inverse:
        verb = f"{'do' if many else 'does'} not have" if negated else "have" if many else "has"
        return verb + said.removeprefix("with")
    return f"{'are' if many else 'is'}{' not' if negated else ''} {said}"


def _condition(condition: Condition) -> str:
    if condition.relation == "room":
        return f"in the {condition.room}"
    if condition.relation == "clock":
        return f"at your {condition.hour:g} o'clock"
    if condition.relation == "same":
        return f"on or in the same {name(condition.places[0])} as {definite(condition.places[1])}"
    places = " and ".join(map(definite, condition.places))
    relation = RELATIONS.get(condition.relation) or f"within {condition.metres:g} m of"
    if condition.inverse:
        return f"with {places} {relation} it"
    if places == "you" and condition.relation in ("left", "right"):
        return f"to your {condition.relation}"
    return f"{relation} {places}"


def period(seconds: float) -> str:
    unit, length = next((each for each in _PERIODS if seconds >= 2 * each[1]), _PERIODS[-1])
    count = max(0, round(seconds / length))
    return f"{count} {unit}{'' if count == 1 else 's'}"
