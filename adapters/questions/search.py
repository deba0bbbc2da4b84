"""Finds the objects that a noun phrase means, and notes why the result may not be the truth."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations, product

from scenemem.adapters.questions import geometry, wording
from scenemem.adapters.questions.graph import Graph, Item, distinct
from scenemem.adapters.questions.holding import HOLDING, is_held
from scenemem.adapters.questions.lexicon import has_trait, room_name
from scenemem.adapters.questions.meaning import Condition, Thing
from scenemem.adapters.questions.refusal import refuse
from scenemem.adapters.questions.viewpoint import Viewpoint
from scenemem.adapters.questions.vocabulary import Vocabulary
from scenemem.model.categories import STRUCTURE_CATEGORIES

Categories = Sequence[str] | None  # None is any object


class Search:
    """`doubts` make any answer uncertain.

    `gaps` say that there may be more than was found: a yes survives them.
    """

    def __init__(self, graph: Graph, vocabulary: Vocabulary, viewpoint: Viewpoint | None, now: float) -> None:
        self.graph, self.vocabulary, self.now, self._viewpoint = graph, vocabulary, now, viewpoint
        self.doubts: list[str] = []
        self.gaps: list[str] = []

    def categories(self, thing: Thing, *, presumed: bool = False, as_place: bool = False) -> Categories:
        """A thing that the question `presumed` to exist may go by a broader name in the memory."""
        found: list[str] = []
        for noun in thing.nouns:
            own = [*noun.categories, *(noun.parts if as_place or not noun.categories else ())]
            stand_ins = () if own else noun.similar or (noun.broader if presumed else ())
            if stand_ins:
                self.doubts.append(f"nothing is stored as {noun.name!r}, so I took {stand_ins[0]!r} for it")
            elif noun.broader:
                self.gaps.append(
                    f"what is stored as {noun.broader[0]!r} may be {wording.counted(1, noun.name)}"
                )
            elif not own and has_trait(noun.name, "not_stored"):
                self.gaps.append("people and pets are not stored by default")
            elif not own and has_trait(noun.name, "overlooked"):
                self.gaps.append(f"detectors seldom pick out {wording.counted(1, noun.name)}")
            found += [*own, *stand_ins]
        return sorted(set(found)) if thing.nouns else None

    def find(self, thing: Thing, *, presumed: bool = False, as_place: bool = False) -> list[Item]:
        if thing.viewer:
            return [geometry.viewer_item(self.viewpoint())]
        categories = self.categories(thing, presumed=presumed, as_place=as_place)
        found = (
            self.meeting(thing.conditions, categories) if thing.conditions else self.graph.present(categories)
        )
        return self.ranked(found, thing)[:1] if thing.rank else found

    def meeting(self, conditions: Sequence[Condition], categories: Categories) -> list[Item]:
        unwanted = {i.id for c in conditions if c.relation == "besides" for i in self.find(c.places[0])}
        each = [self._meeting(c, categories) for c in conditions if c.relation != "besides"]
        first, *others = each or [self.graph.present(categories)]
        for other in others:
            ids = {item.id for item in other}
            first = [item for item in first if item.id in ids]
        return [item for item in first if item.id not in unwanted]

    def places(self, thing: Thing) -> list[Item]:
        """As `find`, for what a question takes to be there."""
        found = self.find(thing, presumed=True, as_place=True)
        if not found and thing.nouns:
            self.gaps.append(f"I have not seen {wording.definite(replace(thing, number='any'))}")
        return found

    def ranked(self, found: list[Item], thing: Thing) -> list[Item]:
        found = self.placed(found, self.doubts)
        if thing.origin is None:
            return sorted(found, key=geometry.RANKS[thing.rank or ""])
        origins = self.placed(self.places(thing.origin), self.doubts)
        spans = {}
        for item in found:
            # The table is not what is nearest to the mug on it.
            others = [
                o for o in origins if o.id != item.id and (thing.nouns or not geometry.is_stacked(item, o))
            ]
            if others and (thing.nouns or len(others) == len(origins)):
                spans[item] = min((geometry.gap(item, o), geometry.distance(item, o)) for o in others)
        return sorted(spans, key=spans.__getitem__, reverse=thing.rank == "farthest")

    def placed(self, found: list[Item], notes: list[str]) -> list[Item]:
        notes += [f"I do not know where the {item.category} is" for item in found if not item.placed]
        return [item for item in found if item.placed]

    def viewpoint(self, *, facing: bool = False) -> Viewpoint:
        if self._viewpoint is None or (facing and self._viewpoint.yaw is None):
            needed = "where you stand and which way you face" if facing else "where you stand"
            raise refuse(f"This question depends on {needed}: give a viewpoint with it.")
        return self._viewpoint

    def _meeting(self, condition: Condition, categories: Categories) -> list[Item]:
        if condition.relation == "room":
            return self._in_room(condition.room, categories)
        if condition.relation == "between":
            return self._between(condition, categories)
        if condition.relation == "same":
            return self._sharing(condition.places[0], condition.places[1], categories)
        place = condition.places[0]
        if place.viewer and condition.relation in (*HOLDING, "above", "under", "touching", "connected"):
            raise refuse(f"I did not understand {wording.RELATIONS[condition.relation]!r} said of a person.")
        if condition.relation in (*geometry.DIRECTIONS, "clock"):
            self.viewpoint(facing=place.viewer)
        places = self.find(place) if condition.inverse and place.number == "any" else self.places(place)
        if not places and place.conditions and not condition.inverse:
            # No table is next to the laptop, so in "a mug on the table next to the laptop" it is the mug.
            shorter = replace(condition, places=(replace(place, conditions=place.conditions[:-1]),))
            gaps, self.gaps = self.gaps, self.gaps[:-1]
            found = self.meeting([shorter, place.conditions[-1]], categories)
            self.gaps = self.gaps if found else gaps
            return found
        if condition.relation not in HOLDING:
            return self._around(condition, places, categories)
        if condition.inverse:
            return self._having(condition.relation, places, categories)
        return self._at(condition.relation, places, categories)

    def _at(self, relation: str, places: list[Item], categories: Categories) -> list[Item]:
        if relation in ("in", "holds"):
            self._note_unopened(places)
        for place in places:
            if has_trait(place.category, "shows"):
                self.gaps.append(f"the memory does not hold what the {place.category} shows")
        if categories and places:
            unheld = self.graph.items("unheld_of_category", aside=True, categories=list(categories))
            for item in self.placed(unheld, self.gaps):
                if any(place.placed and geometry.is_at_edge(item, place) for place in places):
                    self.gaps.append(f"I do not know what the {item.category} rests on")
        on_rugs = self._on_rugs(places, categories) if relation == "on" else []
        return distinct(on_rugs + self._held(relation, places, categories))

    def _sharing(self, holder: Thing, other: Thing, categories: Categories) -> list[Item]:
        if other.viewer:
            raise refuse("I did not understand 'the same' said of a person.")
        shared = replace(holder, conditions=(Condition("holds", (other,), inverse=True),))
        return self.meeting([Condition("holds", (shared,)), Condition("besides", (other,))], categories)

    def _having(self, relation: str, things: list[Item], categories: Categories) -> list[Item]:
        if categories and relation in ("in", "holds"):
            containers = self.graph.present(categories)
            self._note_unopened(containers)
            if not all(has_trait(each.category, "keeps") for each in containers):
                self.gaps.append("the memory does not record what things are fitted with")
        return self._holders(relation, things, categories)

    def _on_rugs(self, places: list[Item], categories: Categories) -> list[Item]:
        """A rug is thinner than depth noise, so the edge of what stands on it may lead to the floor."""
        rugs = [p for p in places if p.placed and not p.is_structure and has_trait(p.category, "ground")]
        candidates = self._candidates(rugs, 0.0, categories)
        return [item for item in candidates if any(geometry.stands_on(item, rug) for rug in rugs)]

    def _held(
        self, relation: str, places: list[Item], categories: Categories, aside: bool = False
    ) -> list[Item]:
        if categories is not None:
            ids = [place.id for place in places]
            rows = self.graph.rows("category_at_places", aside=aside, categories=list(categories), places=ids)
        else:
            structure = [place.id for place in places if place.is_structure]
            objects = [place.id for place in places if not place.is_structure]
            rows = (
                self.graph.rows("anything_at_structure", aside=aside, places=structure) if structure else []
            )
            if objects or not structure:
                rows = rows + self.graph.rows("anything_at_objects", aside=aside, places=objects)
        named = categories is not None
        return distinct(
            Item(r["thing"]) for r in rows if is_held(relation, r["families"], r["chain"], named=named)
        )

    def _holders(self, relation: str, things: list[Item], categories: Categories) -> list[Item]:
        return distinct(
            Item(row["thing"])
            for row in self.graph.rows("holders", ids=[thing.id for thing in things])
            if (row["steps"] == 1 if categories is None else row["chain"][-1] in categories)
            and is_held(relation, row["families"], row["chain"], named=True)
        )

    def _note_unopened(self, places: list[Item]) -> None:
        shut = [
            p
            for p in places
            if has_trait(p.category, "closable") and p.properties.get("seen_inside") is not True
        ]
        if not shut:
            return
        rows = self.graph.rows("anything_at_objects", aside=True, places=[place.id for place in shut])
        opened = {row["place"] for row in rows if row["families"][-1] == "inside"}
        if unseen := [place.category for place in shut if place.id not in opened]:
            which = f"the {unseen[0]}" if len(places) == 1 else wording.tally(unseen)
            self.gaps.append(f"I have not seen inside {which}")

    def _around(self, condition: Condition, places: list[Item], categories: Categories) -> list[Item]:
        relation = condition.relation
        if condition.inverse:
            opposites = {"above": "under", "left": "right", "front": "behind"}
            relation = (opposites | {b: a for a, b in opposites.items()}).get(relation, relation)
        test, families, reach = self._test(relation, condition, categories)
        ids = [place.id for place in places]
        rows = self.graph.rows("neighbours", ids=ids, families=list(families)) if families else []
        found = [
            Item(row["thing"]) for row in rows if categories is None or row["thing"]["category"] in categories
        ]
        if relation == "connected":
            attached = self._held("attached", places, categories) + self._holders(
                "attached", places, categories
            )
            return distinct(found + attached)
        places = self.placed(places, self.gaps)
        if relation == "beside":  # a picture over the sofa may be close by it
            found = [item for item in found if not all(geometry.is_above(item, place) for place in places)]
        for item in self._candidates(places, reach, categories):
            near = (place for place in places if geometry.may_reach(item, place, reach))
            if any(item.id != place.id and test(item, place) for place in near):
                found.append(item)
        if categories is None and relation in ("above", "near"):  # what is on the table is not news about it
            held = {item.id for item in self._held("holds", places, None, aside=True)}
            found = [item for item in found if item.id not in held]
        return distinct(found)

    def _test(
        self, relation: str, condition: Condition, categories: Categories
    ) -> tuple[Callable[[Item, Item], bool], tuple[str, ...], float]:
        if relation == "within":
            return lambda thing, place: geometry.gap(thing, place) <= condition.metres, (), condition.metres
        if relation == "clock":
            return lambda thing, _: geometry.is_at_hour(thing, condition.hour, self.viewpoint()), (), math.inf
        if relation not in geometry.DIRECTIONS:
            return geometry.TESTS[relation]
        viewpoint = self.viewpoint()
        reach = geometry.SIDE_REACH if categories is None and not condition.places[0].viewer else math.inf

        def test(thing: Item, place: Item) -> bool:
            return geometry.gap(thing, place) <= reach and geometry.lies_towards(
                relation, thing, place, viewpoint
            )

        return test, (), reach

    def _candidates(self, places: list[Item], reach: float, categories: Categories) -> list[Item]:
        if not places:
            return []
        if categories is not None or math.isinf(reach):
            return self.placed(self.graph.present(categories), self.gaps)
        west, east = min(p.shape.west for p in places), max(p.shape.east for p in places)
        south, north = min(p.shape.south for p in places), max(p.shape.north for p in places)
        radius = max(east - west, north - south) / 2 + reach
        return self.graph.in_reach((west + east) / 2, (south + north) / 2, radius)

    def _between(self, condition: Condition, categories: Categories) -> list[Item]:
        sides = [self.placed(self.places(place), self.gaps) for place in condition.places]
        pairs = list(product(*sides) if len(sides) == 2 else combinations(sides[0], 2))
        if len(sides) == 1 and len(sides[0]) == 1:
            self.gaps.append(f"I have seen only one {wording.name(condition.places[0])}")
        candidates = self._candidates([item for side in sides for item in side], geometry.NEAR, categories)
        return [item for item in candidates if any(geometry.is_between(item, *pair) for pair in pairs)]

    def _in_room(self, room: str, categories: Categories) -> list[Item]:
        rooms = sorted(each for each in self.vocabulary.rooms if room_name(each) == room)
        if not rooms:
            self.gaps.append(f"I have not seen {wording.counted(1, room)}")
        if categories is None:
            return self.graph.items("objects_in_rooms", rooms=rooms)
        found = self.graph.present([each for each in categories if each not in STRUCTURE_CATEGORIES])
        rows = self.graph.rows("rooms_of", ids=[item.id for item in found])
        known, inside = {row["id"] for row in rows}, {row["id"] for row in rows if row["room"] in rooms}
        self.gaps += [
            f"I do not know which room the {item.category} is in" for item in found if item.id not in known
        ]
        return [item for item in found if item.id in inside]
