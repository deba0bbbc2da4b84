"""How far, which way, how big, and which of two."""

import math
from dataclasses import replace

from scenemem.adapters.questions import geometry, wording
from scenemem.adapters.questions.graph import Item, distinct
from scenemem.adapters.questions.meaning import Condition, Question, Thing
from scenemem.adapters.questions.quantities import METRES
from scenemem.adapters.questions.replies.reply import Reply, not_seen
from scenemem.adapters.questions.search import Search

_MORE = {
    "largest": "larger", "smallest": "smaller", "tallest": "taller", "shortest": "shorter",
    "longest": "longer", "highest": "higher", "lowest": "lower", "nearest": "nearer",
    "farthest": "farther",
}  # fmt: skip


def _placed(search: Search, thing: Thing) -> list[Item]:
    return search.placed(search.find(thing, presumed=True), search.doubts)


def _the(item: Item) -> str:
    return "you" if item.id == geometry.VIEWER_ID else f"the {item.category}"


def _objects(*found: Item) -> list[Item]:
    return distinct(item for item in found if item.id != geometry.VIEWER_ID)


def _pairs(search: Search, question: Question) -> tuple[list[tuple[Item, Item]], Thing]:
    """Each thing with each other, nearest first, and which of the two is lacking if there is no pair."""
    others, things = _placed(search, question.other), _placed(search, question.thing)
    pairs = [(thing, other) for thing in things for other in others if thing.id != other.id]
    return sorted(
        pairs, key=lambda pair: geometry.distance(*pair)
    ), question.other if things else question.thing


def distance(search: Search, question: Question) -> Reply:
    pairs, lacking = _pairs(search, question)
    if not pairs and question.thing == question.other and search.find(question.thing):
        return Reply(None, f"I have seen only one {wording.name(question.thing)}", settled=False)
    if not pairs:
        return not_seen(None, lacking)
    (thing, other), unit = pairs[0], question.unit
    apart, gap = (measure(thing, other) / METRES[unit] for measure in (geometry.distance, geometry.gap))
    verb = "are" if thing.id == geometry.VIEWER_ID else wording.be([thing.category])
    text = f"{_the(thing)} {verb} {apart:.2f} {unit} from {_the(other)}"
    if not (thing.is_structure or other.is_structure):
        text += f", centre to centre, with a gap of {gap:.2f} {unit}"
    if len(distinct(item for pair in pairs for item in pair)) > 2:
        text += "; that is the closest such pair"
    return Reply(gap if question.kind == "gap" else apart, text, _objects(thing, other))


def direction(search: Search, question: Question) -> Reply:
    """Which way, or for `side`, only left or right."""
    viewpoint = search.viewpoint(facing=question.other.viewer)
    pairs, lacking = _pairs(search, question)
    if not pairs:
        return not_seen([], lacking)
    thing, other = pairs[0]
    if len(pairs) > 1:
        search.doubts.append(f"I took the nearest {wording.name(question.thing)}")
    ways = [way for way in geometry.DIRECTIONS if geometry.lies_towards(way, thing, other, viewpoint)]
    if not ways:
        return Reply([], f"{_the(thing)} is over, under or in {_the(other)}", _objects(thing))
    leftwards = math.sin(geometry.bearing(thing, other, viewpoint))
    if question.kind == "side" and abs(leftwards) > math.sin(geometry.STRAIGHT):
        ways = ["left" if leftwards > 0 else "right"]
    said = wording.conditions(Condition(way, (question.other,)) for way in ways)
    return Reply(sorted(ways), f"{_the(thing)} {wording.be([thing.category])} {said}", _objects(thing))


def size(search: Search, question: Question) -> Reply:
    """Length is the longer side of the footprint. For "how big", the value is the longest side of all."""
    found = _placed(search, question.thing)
    if not found:
        return not_seen(None, question.thing)
    item = min(found, key=geometry.RANKS["largest"])
    if len(found) > 1:
        search.doubts.append(f"that is the largest of {len(found)} {wording.name(question.thing, many=True)}")
    unit = question.unit
    *footprint, height = (side / METRES[unit] for side in item.box.size)
    depth, length = sorted(footprint)
    value = {"height": height, "length": length, "depth": depth, "all": max(length, height)}[question.option]
    text = f"{_the(item)} measures {length:.2f} by {depth:.2f} {unit} and is {height:.2f} {unit} tall"
    return Reply(value, text, [item])


def is_first(search: Search, question: Question) -> Reply:
    """Whether the fridge is the tallest object."""
    subjects = _placed(search, question.thing)
    if not subjects:
        return not_seen(False, question.thing)
    if not (first := search.find(question.other)):
        return not_seen(False, question.other)
    value = first[0].id in {item.id for item in subjects}
    return Reply(
        value, f"{'yes' if value else 'no'}, {wording.definite(question.other)} is {_the(first[0])}", first
    )


def compare(search: Search, question: Question) -> Reply:
    """Where a name fits several objects, the best of them stands for it."""
    by_distance = question.option in ("nearest", "farthest")
    ranking = replace(question.thing, rank=question.option, origin=question.origin if by_distance else None)
    best = []
    for thing in (question.thing, question.other):
        found = search.ranked(search.find(thing, presumed=True), ranking)
        if not found:
            return not_seen(False if question.kind == "beats" else [], thing)
        if len(found) > 1:
            search.doubts.append(
                f"I took the {question.option} of {len(found)} {wording.name(thing, many=True)}"
            )
        best.append(found[0])
    winner, loser = search.ranked(best, ranking)
    if search.ranked(best[::-1], ranking)[0] is not winner:
        value = False if question.kind == "beats" else sorted({winner.category, loser.category})
        return Reply(value, f"neither is {_MORE[question.option]}", _objects(*best))
    text = " ".join(filter(None, [_the(winner), "is", _MORE[question.option], wording.origin(ranking)]))
    text += f" than {_the(loser)}"
    if question.kind == "choose":
        return Reply([winner.category], text, [winner])
    return Reply(winner is best[0], f"{'yes' if winner is best[0] else 'no'}, {text}", _objects(*best))
