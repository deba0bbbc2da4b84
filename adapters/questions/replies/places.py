"""Where is it, and which room."""

from collections import Counter, defaultdict
from typing import NamedTuple

from scenemem.adapters.questions import wording
from scenemem.adapters.questions.graph import Item, Row
from scenemem.adapters.questions.lexicon import has_trait, room_name
from scenemem.adapters.questions.meaning import Question
from scenemem.adapters.questions.replies.reply import Reply, not_seen
from scenemem.adapters.questions.search import Search
from scenemem.adapters.questions.words import plural
from scenemem.relations.vocabulary import FAMILY

NO_ROOMS = "this memory is not divided into rooms"


class Place(NamedTuple):
    """The category of what a thing is on, in or by, if any is known, and the same in words."""

    category: str | None
    words: str


def where(search: Search, question: Question) -> Reply:
    thing = question.thing
    if found := search.find(thing, presumed=True):
        places = places_of(search, found)
        value = sorted({place.category for place in places if place.category})
        return Reply(value, _whereabouts(found, places), found, all(item.placed for item in found))
    absent = [] if thing.conditions or not thing.nouns else search.graph.absent(search.categories(thing))
    if not absent:
        return not_seen([], thing)
    item = latest(absent)
    place = former_place(item)
    value = [place.category] if place.category and item.status == "gone" else []
    state = "is gone" if item.status == "gone" else "is being carried"
    return Reply(
        value, f"the {item.category} {state}; I last saw it {place.words}", [item], item.status == "held"
    )


def latest(found: list[Item]) -> Item:
    return max(found, key=lambda item: (item.properties.get("last_seen", 0.0), item.id))


def former_place(item: Item) -> Place:
    anchor, predicate = item.properties.get("last_anchor"), item.properties.get("last_relation")
    if anchor is None:
        return _coordinates(item)
    return Place(anchor, f"{wording.RELATIONS.get(FAMILY.get(predicate or '', ''), 'on')} the {anchor}")


def places_of(search: Search, found: list[Item]) -> list[Place]:
    chains: dict[int, Row] = {
        row["id"]: row for row in search.graph.rows("holders", ids=[i.id for i in found])
    }
    # "On the floor" alone is little help in finding a chair.
    vague = [i.id for i in found if i.id not in chains or has_trait(chains[i.id]["chain"][1], "ground")]
    neighbours = defaultdict(list)
    for row in (
        search.graph.rows("neighbours", aside=True, ids=vague, families=["near", "above"]) if vague else ()
    ):
        if not has_trait(row["thing"]["category"], "ground"):
            neighbours[row["id"]].append(Item(row["thing"]))
    return [_place(item, chains.get(item.id), neighbours[item.id]) for item in found]


def _place(item: Item, row: Row | None, neighbours: list[Item]) -> Place:
    steps = list(zip(row["families"], row["chain"][1:], strict=True)) if row else []
    steps = steps[:1] + [step for step in steps[1:] if not has_trait(step[1], "ground")]
    words = [f"{wording.RELATIONS.get(family, 'on')} the {holder}" for family, holder in steps]
    landmark = max(neighbours, key=lambda other: (other.box.diagonal, -other.id), default=None)
    if landmark:
        under = landmark.shape.covers(item.shape, 0.0) and landmark.shape.top > item.shape.top
        words.append(f"{'under' if under else 'next to'} the {landmark.category}")
    if not words:
        return _coordinates(item)
    return Place(steps[0][1] if steps else landmark.category if landmark else None, " ".join(words))


def _coordinates(item: Item) -> Place:
    x, y, z = item.box.center
    return Place(None, f"at ({x:.2f}, {y:.2f}, {z:.2f})" if item.placed else "in a place that I do not know")


def _whereabouts(found: list[Item], places: list[Place]) -> str:
    totals = Counter(item.category for item in found)
    groups = Counter((item.category, place.words) for item, place in zip(found, places, strict=True))
    parts = []
    for (category, words), count in groups.items():
        if count == 1:
            subject = f"{'the' if totals[category] == 1 else 'one'} {category} {wording.be([category])}"
        else:
            subject = f"{'the ' if totals[category] == count else ''}{count} {plural(category)} are"
        parts.append(f"{subject} {words}")
    return wording.listed(parts)


def room(search: Search, question: Question) -> Reply:
    found = search.find(question.thing, presumed=True)
    if not found:
        return not_seen([], question.thing)
    if not search.vocabulary.room_count:
        return Reply([], f"{NO_ROOMS}, but {_whereabouts(found, places_of(search, found))}", found, False)
    names = {row["id"]: row["room"] for row in search.graph.rows("rooms_of", ids=[item.id for item in found])}
    places = [Place(names.get(item.id), f"in the {names.get(item.id)}") for item in found]
    places = [place if place.category else Place(None, "in no room that I know") for place in places]
    value = sorted({place.category for place in places if place.category})
    return Reply(value, _whereabouts(found, places), found, all(place.category for place in places))


def rooms(search: Search, question: Question) -> Reply:
    names = [row["room"] or "room" for row in search.graph.rows("rooms")]
    text = f"I have seen {wording.tally(names)}" if names else NO_ROOMS
    if question.kind == "has_room":
        value = question.option in map(room_name, names)
        return Reply(value, f"{'yes' if value else 'no'}, {text}" if names else text, settled=bool(names))
    return Reply(
        len(names) if question.kind == "count_rooms" else sorted(set(names)), text, settled=bool(names)
    )
