"""Noun phrases: "two more chairs" for what is new, and "the second desk" or "it" for what is known."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache

from scenemem.adapters.captions.outline import Fact, Group
from scenemem.adapters.captions.scene import Node, by_category
from scenemem.adapters.questions import wording
from scenemem.adapters.questions.words import items, looks_plural, table

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")


@cache
def _numbers() -> list[str]:
    return items(table("words")["numbers"])


def number(count: int) -> str:
    return _numbers()[count] if count < len(_numbers()) else str(count)


def _ordinal(place: int) -> str:
    if place <= len(ORDINALS):
        return ORDINALS[place - 1]
    return f"{place}{'th' if 11 <= place % 100 <= 13 else {1: 'st', 2: 'nd', 3: 'rd'}.get(place % 10, 'th')}"


def _many(name: str) -> str:
    return wording.counted(2, name).removeprefix("2 ")


def _new(count: int, name: str, *, more: bool) -> str:
    if count > 1:
        return f"{number(count)} {'more ' if more else ''}{_many(name)}"
    one = wording.counted(1, name)
    return one if not more else f"more {name}" if one == name else f"another {name}"


class Names:
    """What the reader has been told of one room so far. `facts` are all that will be told of it."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        # Twins are numbered in the order in which they are spoken of.
        singled_out = dict.fromkeys(fact.places[0] for fact in facts if len(fact.places) == 1)
        self._turn = {place: turn for turn, place in enumerate(singled_out)}
        self._known: dict[str, list[Node]] = defaultdict(list)
        self._batch: dict[Node, Group] = {}  # the twins that came in together
        self._latest: dict[str, frozenset[Node]] = {}
        self._numbered: set[Node] = set()
        self._quoted: set[str] = set()

    def introduce(
        self, things: Sequence[Node], shares: int = 1, *, parts: bool = False, quoted: bool = False
    ) -> str:
        """A list of new things, or of one of their equal `shares`.

        `parts` are "more" only of what a `quoted` sentence brought in, which may be a part of the same thing.
        """
        phrases = []
        for twins in by_category(things):
            name = twins[0].category
            more = shares == 1 and (name in self._quoted if parts else bool(self._known[name]))
            if quoted:
                self._quoted.add(name)
            phrases.append(_new(len(twins) // shares, name, more=more))
            self._known[name] += sorted(twins, key=lambda thing: self._turn.get(thing, len(self._turn)))
            self._batch.update(dict.fromkeys(twins, twins))
            self._latest[name] = frozenset(twins)
        return wording.listed(phrases)

    def refer(self, places: Group, *, each: bool = False, apart: bool = False) -> tuple[str, bool]:
        """Words for known twins, and whether they are plural. Twins that are told `apart` get ordinals."""
        name, meant = places[0].category, frozenset(places)
        known, latest = self._known[name], self._latest[name]
        self._latest[name] = meant
        if len(places) > 1:
            words = self._several(name, meant, latest)
            if each:
                return f"each {name}" if words.startswith("the ") else f"each of {words}", False
            return words, True
        (place,), plural = places, looks_plural(name)
        if len(known) == 1:
            return f"the {name}", plural
        if meant == latest and place not in self._numbered:
            return f"{'those' if plural else 'that'} {name}", plural
        rivals = sum(twin in self._turn for twin in self._batch[place])
        if apart and (rivals > 1 or len(self._batch[place]) == 1 or place in self._numbered):
            self._numbered.add(place)
            return f"the {_ordinal(known.index(place) + 1)} {name}", plural
        return f"one of {self._among(name, meant, latest)}", False

    def _several(self, name: str, meant: frozenset[Node], latest: frozenset[Node]) -> str:
        if meant == latest or len(meant) == len(self._known[name]):
            return self._among(name, meant, latest)
        return f"{number(len(meant))} of {self._among(name, meant, latest)}"

    def _among(self, name: str, meant: frozenset[Node], latest: frozenset[Node]) -> str:
        just_told = meant <= latest and len(latest) < len(self._known[name])
        return f"{'these' if just_told else 'the'} {_many(name)}"
