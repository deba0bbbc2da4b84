"""Where and when something was last seen, and what has changed."""

from collections import defaultdict

from scenemem.adapters.questions import geometry, wording
from scenemem.adapters.questions.graph import Item, Row, distinct
from scenemem.adapters.questions.meaning import Condition, Question, Thing
from scenemem.adapters.questions.refusal import refuse
from scenemem.adapters.questions.replies.places import former_place, latest, places_of
from scenemem.adapters.questions.replies.reply import Reply, categories, kinds, not_seen
from scenemem.adapters.questions.search import Categories, Search

# Seeing a thing for the first time is no change in the world, and nor is a new label or a merge.
_EVENTS = {
    "any": ["appeared", "moved", "gone"],
    "appeared": ["appeared"],
    "moved": ["moved"],
    "gone": ["gone"],
}
_VERBS = {"any": "changed", "appeared": "appeared", "moved": "moved", "gone": "disappeared"}
# Whether a change began, and whether it ended, at the place.
_LEFT, _CAME, _STAYED = (True, False), (False, True), (True, True)
_ENDS = {"from": [_LEFT], "to": [_CAME], "on": [_LEFT, _CAME, _STAYED], "in": [_LEFT, _CAME, _STAYED]}
_BEFORE_ALL_TIME = -1e18


def _ever_seen(search: Search, thing: Thing) -> list[Item]:
    found = search.find(thing, presumed=True)
    if not (thing.conditions or thing.rank):
        found += search.graph.absent(search.categories(thing, presumed=True), aside=bool(found))
    elif not found:
        search.gaps.append("I did not look among the things that are gone")
    return found


def _last_seen(search: Search, thing: Thing) -> Item | None:
    found = _ever_seen(search, thing)
    return latest(found) if found else None


def _ago(search: Search, item: Item) -> str:
    return f"{wording.period(search.now - item.properties.get('last_seen', 0.0))} ago"


def last_place(search: Search, question: Question) -> Reply:
    if not (item := _last_seen(search, question.thing)):
        return not_seen([], question.thing)
    place = places_of(search, [item])[0] if item.status == "present" else former_place(item)
    state = {"gone": "; it is no longer there", "held": "; it is being carried"}.get(item.status, "")
    text = f"I last saw the {item.category} {place.words}, {_ago(search, item)}{state}"
    return Reply([place.category] if place.category else [], text, [item], item.placed)


def last_time(search: Search, question: Question) -> Reply:
    item = _last_seen(search, question.thing)
    if not item or item.is_structure:
        return not_seen(None, question.thing)
    return Reply(
        float(item.properties["last_seen"]), f"I last saw the {item.category} {_ago(search, item)}", [item]
    )


def first_time(search: Search, question: Question) -> Reply:
    found = [item for item in _ever_seen(search, question.thing) if not item.is_structure]
    if not found:
        return not_seen(None, question.thing)
    item = min(found, key=lambda each: each.properties["first_seen"])
    time = float(item.properties["first_seen"])
    return Reply(time, f"I first saw the {item.category} {wording.period(search.now - time)} ago", [item])


def earlier_place(search: Search, question: Question) -> Reply:
    """Old edges are not kept, so the place is the smallest thing that now stands where the move began."""
    found = {item.id: item for item in search.find(question.thing, presumed=True)}
    wanted = sorted({item.category for item in found.values()})
    rows = search.graph.events(["moved"], _BEFORE_ALL_TIME, wanted)
    moves = [row for row in rows if row["id"] in found and None not in row["before"]]
    if not moves:
        reply = last_place(search, question)
        return reply._replace(text=f"I have not seen it move; {reply.text}") if found else reply
    item, (x, y, z) = found[moves[-1]["id"]], moves[-1]["before"]
    around = search.graph.in_reach(x, y, 0.0, aside=True)
    holders = [
        each for each in around if each.shape.area > item.shape.area and geometry.is_at((x, y, z), each)
    ]
    if not holders:
        return Reply([], f"the {item.category} was at ({x:.2f}, {y:.2f}, {z:.2f}) before it moved", [item])
    holder = min(holders, key=lambda each: each.shape.area).category
    return Reply([holder], f"before it moved, the {item.category} was where the {holder} is", [item])


def carried(search: Search, question: Question) -> Reply:
    found = search.graph.items("all_held", "held")
    names = categories(found)
    text = (
        f"{wording.tally(names)} {wording.be(names)} being carried" if found else "nothing is being carried"
    )
    return Reply(kinds(found), text, found)


def changes(search: Search, question: Question) -> Reply:
    thing = question.thing
    _check_change(question)
    wanted = search.categories(thing)
    events = {row["id"]: row["kind"] for row in _events(search, question, wanted)}  # the last of each
    if thing.nouns and not wanted:
        return not_seen({"changed": False, "count_changes": 0}.get(question.kind, []), thing)
    nodes = search.graph.rows("by_id", aside=True, ids=sorted(events)) if events else []
    found = distinct(Item(row["thing"], row["status"]) for row in nodes)
    if question.option == "gone":  # what came back is not missing
        left = [place for c in thing.conditions if c.relation == "from" for place in _sites(search, c)]
        found = [item for item in found if item.status == "gone" or (left and not _is_at_any(item, left))]
    text = _told(question, [(events[item.id], item.category) for item in found], search.now)
    if question.kind == "changed":
        return Reply(bool(found), f"{'yes' if found else 'no'}, {text}", found, bool(found) or None)
    return Reply(len(found) if question.kind == "count_changes" else kinds(found), text, found)


def _check_change(question: Question) -> None:
    thing = question.thing
    placed = all(c.relation in _ENDS and not (c.inverse or c.places[0].viewer) for c in thing.conditions)
    each = question.kind == "changed" and (thing.each or thing.number == "all")
    if thing.rank or each or not placed:
        raise refuse(
            f"I did not understand a change to {wording.definite(thing)}: "
            "ask about one kind of thing, or about what is on or in one place."
        )


def _events(search: Search, question: Question, wanted: Categories) -> list[Row]:
    """Old edges are not kept, so a change is at a place if it began or ended in or just over its box."""
    since = _BEFORE_ALL_TIME if question.since is None else question.since
    sites = [(c.relation, _sites(search, c)) for c in question.thing.conditions]
    events = _EVENTS[question.option]
    if any(relation in ("from", "to") for relation, _ in sites):  # a move takes a thing from a place, too
        events = sorted({*events, "moved"})
    rows = search.graph.events(events, since, wanted)
    for relation, places in sites:
        rows = [row for row in rows if _ends_at(row, places) in _ENDS[relation]]
    return rows


def _sites(search: Search, condition: Condition) -> list[Item]:
    return search.placed(search.places(condition.places[0]), search.gaps)


def _ends_at(event: Row, places: list[Item]) -> tuple[bool, ...]:
    return tuple(any(geometry.is_at(event[end], place) for place in places) for end in ("before", "after"))


def _is_at_any(item: Item, places: list[Item]) -> bool:
    return item.status == "present" and any(geometry.is_at(item.box.center, place) for place in places)


def _told(question: Question, events: list[tuple[str, str]], now: float) -> str:
    thing, by_kind = question.thing, defaultdict(list)
    for kind, category in events:
        by_kind[kind].append(category)
    parts = [f"{wording.tally(names)} {_VERBS[kind]}" for kind, names in sorted(by_kind.items())]
    nothing = f"no {wording.name(thing)}" if thing.nouns else "nothing"
    text = wording.listed(parts) or f"as far as I saw, {nothing} {_VERBS[question.option]}"
    when = "" if question.since is None else f"in the last {wording.period(now - question.since)}"
    where = wording.conditions(thing.conditions)
    return f"{text} {where} {when}".replace("appeared to ", "appeared at ")
