"""What a command says of which mug it means: "the mug next to the toaster"."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from scenemem.adapters.alfred.grounding import Role
from scenemem.adapters.alfred.inventory import Inventory
from scenemem.adapters.alfred.names import alike, names_of
from scenemem.adapters.questions.lexicon import Noun
from scenemem.adapters.questions.words import plural

# Left and right depend on a viewer, so they only count as near.
_RELATIONS = {
    "farthest": r"(?:farthest|furthest)(?: away)? from",
    "near": r"next to|beside|by|near|close to|(?:closest|nearest)(?: to)?|in front of|behind"
    r"|(?:to the |on the )?(?:left|right)(?: side)? of",
    "under": r"under|underneath|below|beneath",
    "above": r"above|over",
    "from": r"from|off|off of|out of",
    "at": r"on top of|on|in|inside|inside of",
}
_LINK = re.compile(
    r"(?:, )?(?P<clause>(?:that|which) (?:is|are) |thats )?(?:sitting |lying |standing |located )?(?:"
    + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _RELATIONS.items())
    + r")(?: (?:the|a|an|my)(?: (?!on|in|to|and)\w+){0,2})?"
)
_PICKS_UP = frozenset({"pick", "take", "grab", "get", "remove", "lift", "retrieve"})


class Landmark(NamedTuple):
    """The thing meant is `relation` an object of one of these categories."""

    relation: str
    name: str
    categories: tuple[str, ...]


@dataclass
class Mentions:
    """`words` has the noun for each role that the text names."""

    words: dict[Role, str] = field(default_factory=dict)
    landmarks: dict[Role, Landmark] = field(default_factory=dict)


class _Mention(NamedTuple):
    start: int
    end: int
    noun: Noun
    role: Role | None


def read_mentions(
    sentences: Sequence[Sequence[str]], classes: Mapping[Role, str], inventory: Inventory
) -> Mentions:
    """`sentences` are the goal's words and each step's. What is said first of a role counts."""
    found = Mentions()
    for index, words in enumerate(sentences):
        mentions = list(_mentions(tuple(words), classes, inventory))
        roles = {mention.role for mention in mentions}
        for mention in mentions:
            if mention.role:
                found.words.setdefault(mention.role, mention.noun.name)
        for one, other in pairwise(mentions):
            link = _LINK.fullmatch(" ".join(words[one.end : other.start]))
            if not (link and link.lastgroup and one.role):
                continue
            role, sure = one.role, bool(link["clause"]) or link.lastgroup == "from"
            if other.role and not sure and link.lastgroup in ("at", "under", "near"):
                continue  # where it is to go
            if index and not _describes(words, role, is_last=index == len(sentences) - 1):
                continue
            if not index and not sure and "receptacle" in classes and "receptacle" not in roles:
                role = "receptacle"  # "put the mug next to the toaster"
            categories = (
                (*other.noun.categories, *other.noun.parts) or other.noun.similar or other.noun.broader
            )
            relation = "at" if link.lastgroup == "from" else link.lastgroup
            found.landmarks.setdefault(role, Landmark(relation, other.noun.name, categories))
    return found


def _describes(step: Sequence[str], role: Role, *, is_last: bool) -> bool:
    return is_last if role in ("receptacle", "toggle") else step[0] in _PICKS_UP


def _mentions(
    words: tuple[str, ...], classes: Mapping[Role, str], inventory: Inventory
) -> Iterator[_Mention]:
    lexicon, start = inventory.lexicon, 0
    while start < len(words):
        ends = range(min(start + lexicon.longest, len(words)), start, -1)
        end = next((end for end in ends if lexicon.knows(words[start:end])), None)
        if end:
            noun = lexicon.noun(words[start:end])
            yield _Mention(start, end, noun, _role(noun, classes, inventory))
        start = end or start + 1


def _role(noun: Noun, classes: Mapping[Role, str], inventory: Inventory) -> Role | None:
    for role, name in classes.items():
        is_called = {noun.name, plural(noun.name)} & {*names_of(name), name.split()[-1]}
        if is_called or set(noun.categories) & set(inventory.stored(name)):
            return role
    for role, name in classes.items():
        # With no table in the room, "the table" is the desk.
        if not noun.categories and any(noun.name in (*names_of(o), o.split()[-1]) for o in alike(name)):
            return role
    return None
