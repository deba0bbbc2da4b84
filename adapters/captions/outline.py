"""What to say, and in which order: one fact a sentence, each of which brings in new things."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil

from scenemem.adapters.captions.scene import LARGE_BULK, Link, Node, Scene, by_category
from scenemem.relations.traits import traits_of

LEADING = 4  # kinds of furniture in a room's first sentence
LONGEST_LIST = 7  # kinds of thing in one sentence
MOST_TOLD_APART = 3  # more twins than this are spoken of together
LANDMARK = 0.6  # metres of bulk; "next to" anything smaller does not help to find a thing

Group = tuple[Node, ...]
# What a holder is made of comes before what it carries.
_HELD_ORDER = ("has", "on", "in", "hangs", "set")


@dataclass(frozen=True)
class Fact:
    """The new `things` are in a `relation` to `places`, which are twins that the reader knows.

    With `each`, every place has an equal share of them. With `inverse`, the place is in that relation to the
    one new thing. `text` is a sentence that someone else wrote. `room` is the part of the caption it is in.
    """

    relation: str
    places: Group
    things: Group
    room: Node | None = None
    each: bool = False
    inverse: bool = False
    text: str = ""


def relation_of(link: Link) -> str:
    if link.relation in ("part", "attached"):
        return "has"
    return "set" if link.predicate == "embedded_on" else link.relation


def sections(scene: Scene) -> dict[Node | None, list[Node]]:
    """Each room's objects, the fullest room first. A thing goes with the furniture that holds it."""
    found = defaultdict(list)
    for thing in scene.objects:
        found[section_of(scene, thing)].append(thing)
    return dict(sorted(found.items(), key=lambda item: (item[0] is None, -len(item[1]))))


def section_of(scene: Scene, thing: Node) -> Node | None:
    return scene.room_of.get([thing, *scene.holders(thing)][-1]) if len(scene.rooms) > 1 else None


class Outline:
    """The facts about `things`, which are in one room. Those that are `known` need no introduction."""

    def __init__(
        self, scene: Scene, room: Node | None, things: Sequence[Node], known: Iterable[Node] = ()
    ) -> None:
        self._scene, self._room, self._things = scene, room, things
        self._untold = set(things).difference(known)
        self._facts: list[Fact] = []

    def facts(self, opening: str | None) -> list[Fact]:
        """`opening` is the relation of the first sentence, if there is to be one."""
        known = [thing for thing in self._things if thing not in self._untold]
        leading = self._leading() if opening else []
        if opening:
            self._facts.append(Fact(opening, (self._room,) if self._room else (), tuple(leading), self._room))
            self._untold.difference_update(leading)
        self._describe([*known, *leading])
        self._tell("also", (), [t for t in self._free() if self._scene.stands(t) and t.bulk >= LANDMARK])
        self._on_structure()
        self._tell("also", (), self._free())
        return self._facts

    def _free(self) -> list[Node]:
        return [thing for thing in self._things if thing in self._untold and self._scene.is_free(thing)]

    def _leading(self) -> list[Node]:
        """The largest furniture, but for chairs and the like, which are better placed beside their table."""
        standing = [thing for thing in self._free() if self._scene.stands(thing)]
        groups = by_category(standing or self._free())
        chosen: list[Node] = []
        for group in groups:
            if len(by_category(chosen)) == LEADING or group[0].bulk < LARGE_BULK <= groups[0][0].bulk:
                break
            beside = {thing for place in chosen for thing, _ in self._scene.around[place]}
            if len(group) == 1 or group[0].bulk >= 2 * LANDMARK or not beside.issuperset(group):
                chosen += group
        return chosen

    def _tell(self, relation: str, places: Group, things: Sequence[Node]) -> None:
        """Bring in things, in lists of even length, and then go on to what they hold."""
        self._describe(self._introduce(relation, places, things))

    def _introduce(self, relation: str, places: Group, things: Sequence[Node]) -> Sequence[Node]:
        groups = by_category(things)
        length = ceil(len(groups) / ceil(len(groups) / LONGEST_LIST)) if groups else 1
        for start in range(0, len(groups), length):
            listed = tuple(thing for group in groups[start : start + length] for thing in group)
            self._facts.append(self._fact(relation, places, listed))
        self._untold.difference_update(things)
        return things

    def _fact(self, relation: str, places: Group, things: Group) -> Fact:
        if len(places) < 2 or places[0] in self._scene.structure:
            return Fact(relation, places, things, self._room)
        shares: dict[Node, Counter[str]] = defaultdict(Counter)
        for thing in things:
            shares[self._scene.anchor[thing].place][thing.category] += 1
        used = tuple(place for place in places if place in shares)
        alike = used == places and all(share == shares[used[0]] for share in shares.values())
        return Fact(relation, used, things, self._room, each=alike)

    def _describe(self, things: Sequence[Node]) -> None:
        for twins in by_category(things):
            if self._pooled(twins):
                self._contents(twins)
                continue
            self._describe(self._shared_parts(twins))
            for thing in twins:
                self._contents((thing,))
                self._surroundings(thing)

    def _pooled(self, twins: Group) -> bool:
        """Nobody asks which of the drawers is the fourth."""
        built_in = traits_of(twins[0].category).unit and not self._scene.stands(twins[0])
        return len(twins) > 1 and (built_in or len(twins) > MOST_TOLD_APART or twins[0].bulk < LARGE_BULK)

    def _shared_parts(self, twins: Group) -> Sequence[Node]:
        """Those of "Each side table has a drawer", if that is so."""
        parts = self._held(twins)["has"]
        if len(twins) > 1 and parts and self._fact("has", twins, tuple(parts)).each:
            return self._introduce("has", twins, parts)
        return ()

    def _held(self, places: Iterable[Node]) -> dict[str, list[Node]]:
        found = defaultdict(list)
        for thing in (thing for place in places for thing in self._scene.held[place]):
            if thing in self._untold:
                found[relation_of(self._scene.anchor[thing])].append(thing)
        return found

    def _contents(self, places: Group) -> None:
        held = self._held(places)
        for relation in _HELD_ORDER:
            self._introduce(relation, places, held[relation])
        for relation in reversed(_HELD_ORDER):
            self._describe(held[relation])

    def _surroundings(self, place: Node) -> None:
        if place.bulk < LANDMARK or not self._scene.stands(place):
            return
        found = {}
        for relation in ("below", "above", "near"):
            new = [
                thing
                for thing, link in self._scene.around[place]
                if link.relation == relation and thing in self._untold and self._scene.is_free(thing)
            ]
            found[relation] = self._introduce(relation, (place,), new)
        # Not their surroundings in turn, or the caption would wander off round the room.
        for things in found.values():
            for twins in by_category(things):
                for places in [twins] if self._pooled(twins) else [(thing,) for thing in twins]:
                    self._contents(places)

    def _on_structure(self) -> None:
        found = defaultdict(list)
        for thing in self._free():
            if link := self._scene.anchor.get(thing):
                found[link.relation != "hangs", link.place.category, relation_of(link)].append(thing)
        for (_, _, relation), things in sorted(found.items()):
            things = [thing for thing in things if thing in self._untold]
            places = tuple(dict.fromkeys(self._scene.anchor[thing].place for thing in things))
            self._tell(relation, places, things)
