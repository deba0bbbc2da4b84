"""`caption`, and the choice of what fits a length."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import replace
from math import inf
from numbers import Integral

from scenemem.adapters.captions.names import number
from scenemem.adapters.captions.outline import Fact, Outline, sections
from scenemem.adapters.captions.scene import Node, Scene, by_category
from scenemem.adapters.captions.sentences import write
from scenemem.memory import SceneMemory
from scenemem.model.errors import InputError
from scenemem.spatial.rooms import UNNAMED

DEFAULT_WORDS = 150  # about a minute, read aloud
FEWEST_WORDS = 5  # "This is a living room."
ROOM_FOR_REMAINDER = 40  # words; a shorter caption does not spend five on what it leaves out
SECOND_CHANCES = 12  # lesser sentences tried once a better one did not fit
EMPTY = "Nothing has been seen yet."
NO_OBJECTS = "No objects have been found."

# What a metre of bulk is worth. Parts are large but say little; what lies on a table is small but says much.
WORTH = {"has": 0.4, "on": 2.0, "hangs": 0.7, "set": 0.7, "quoted": 10.0}
_OPENINGS = ("this", "rooms", "room", "heading")


def caption(memory: SceneMemory, *, max_words: int | None = DEFAULT_WORDS) -> str:
    """The scene in whole sentences, big things first, with a paragraph for each room of a house.

    Every statement is in the graph. With `max_words=None`, every object is mentioned.
    """
    check_limit(max_words)
    return describe(Scene.read(memory), max_words)


def check_limit(max_words: object) -> None:
    if max_words is not None and not (isinstance(max_words, Integral) and int(max_words) >= FEWEST_WORDS):
        raise InputError(f"max_words must be a whole number from {FEWEST_WORDS} up, got {max_words!r}")


def describe(
    scene: Scene, max_words: int | None, told: Sequence[Fact] = (), wanted: Collection[Node] | None = None
) -> str:
    """In each room, the facts `told`; then the rest of the objects that are `wanted`, by default all."""
    if not scene.objects or (wanted is not None and not wanted):
        return NO_OBJECTS if scene.nodes else EMPTY
    kind, facts = scene.kind, _facts(scene, told, wanted)
    if max_words is None:
        return write(scene, kind, facts)
    return _Shortener(scene, kind, facts, max_words).text()


def _facts(scene: Scene, told: Sequence[Fact], wanted: Collection[Node] | None) -> list[Fact]:
    rooms, known = sections(scene), {thing for fact in told for thing in fact.things}
    house = len(scene.rooms) > 1
    facts = [Fact("this", (), ())] if told and not house else []
    if house:
        facts.append(Fact("rooms", (), tuple(dict.fromkeys([*filter(None, rooms), *scene.rooms]))))
    for room, things in rooms.items():
        opening: str | None = "room" if room else "elsewhere" if house else "this"
        if here := [fact for fact in told if fact.room == room]:
            if house:
                facts.append(Fact("heading", (room,) if room else (), (), room))
            facts, opening = facts + here, None
        chosen = [thing for thing in things if wanted is None or thing in wanted]
        found = Outline(scene, room, chosen, known).facts(opening)
        facts += (fact for fact in found if fact.things)
    return facts


class _Shortener:
    """Keeps the sentences that matter most, in their order, and words them afresh."""

    def __init__(self, scene: Scene, kind: str, facts: Sequence[Fact], max_words: int) -> None:
        self._scene, self._kind, self._facts, self._max_words = scene, kind, facts, max_words
        self._needs = _needs(facts)
        self._total = sum(len(fact.things) for fact in facts)

    def text(self) -> str:
        worth: list[float] = []
        for fact, needs in zip(self._facts, self._needs, strict=True):
            worth.append(min([_worth(fact), *(worth[index] for index in needs)]))
        ranked = sorted(range(len(worth)), key=lambda index: -worth[index])[: self._max_words]
        if len(ranked) == len(worth) and self._fits(whole := self._written(ranked)):
            return whole
        count = bisect_left(
            range(1, len(ranked)), True, key=lambda n: not self._fits(self._written(ranked[:n]))
        )
        if count == 0:
            return self._opening()
        kept = ranked[:count]
        for index in ranked[count : count + SECOND_CHANCES]:
            if self._needs[index].issubset(kept) and self._fits(self._written([*kept, index])):
                kept.append(index)
        return self._written(kept)

    def _fits(self, text: str) -> bool:
        return len(text.split()) <= self._max_words

    def _written(self, kept: Collection[int]) -> str:
        facts = [self._facts[index] for index in sorted(kept)]
        filled = {fact.room for fact in facts if fact.things and fact.relation != "rooms"}
        text = write(
            self._scene, self._kind, [f for f in facts if f.relation != "heading" or f.room in filled]
        )
        count = self._total - sum(len(self._facts[index].things) for index in kept)
        if not count or self._max_words < ROOM_FOR_REMAINDER:
            return text
        rest = "There is one other object." if count == 1 else f"There are {number(count)} other objects."
        return text + ("\n\n" if len(self._scene.rooms) > 1 else " ") + rest

    def _opening(self) -> str:
        """As much of the first sentence as fits."""
        first = self._facts[0]
        groups = by_category(first.things) if first.relation == "this" else []
        for count in range(len(groups), -1, -1):
            things = tuple(thing for group in groups[:count] for thing in group)
            if self._fits(text := write(self._scene, self._kind, [replace(first, things=things)])):
                return text
        return write(self._scene, UNNAMED, [replace(first, things=())])


def _needs(facts: Sequence[Fact]) -> list[set[int]]:
    """For each fact, the earlier ones that bring in its places and open its paragraph."""
    source: dict[Node, int] = {}
    opening: dict[Node | None, int] = {}
    needs = []
    for index, fact in enumerate(facts):
        if fact.relation in ("room", "elsewhere", "heading"):
            opening[fact.room] = index
        earlier = {0, opening.get(fact.room, 0), *(source.get(place, 0) for place in fact.places)}
        needs.append(earlier - {index})
        for thing in fact.things:
            source.setdefault(thing, index)
    return needs


def _worth(fact: Fact) -> float:
    if fact.relation in _OPENINGS:
        return inf
    return WORTH.get(fact.relation, 1.0) * sum(twins[0].bulk for twins in by_category(fact.things))
