"""How far, how big, and which of two."""

from dataclasses import replace

from scenemem.adapters.questions import geometry, wording
from scenemem.adapters.questions.graph import Item, distinct
from scenemem.adapters.questions.meaning import Question, Thing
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


def distance(search: Search, question: Question) -> Reply:
    others, things = _placed(search, question.other), _placed(search, question.thing)
    pairs = [(thing, other) for thing in things for other in others if thing.id != other.id]
    if not pairs:
        return not_seen(None, question.other if things else question.thing)
    thing, other = min(pairs, key=lambda pair: geometry.distance(*pair))
    metres = geometry.distance(thing, other)
    verb = "are" if thing.id == geometry.VIEWER_ID else wording.be([thing.category])
    text = f"{_the(thing)} {verb} {metres:.2f} m from {_the(other)}"
    if not (thing.is_structure or other.is_structure):
        text += f", centre to centre, with a gap of {geometry.gap(thing, other):.2f} m"
    if len(distinct(things + others)) > 2:
        text += "; that is the closest such pair"
    return Reply(metres, text, _objects(thing, other))


def size(search: Search, question: Question) -> Reply:
    """Length is the longer side of the footprint. For "how big", the value is the longest side of all."""
    found = _placed(search, question.thing)
    if not found:
        return not_seen(None, question.thing)
    item = min(found, key=geometry.RANKS["largest"])
    if len(found) > 1:
        search.doubts.append(f"that is the largest of {len(found)} {wording.name(question.thing, many=True)}")
    (width, length), height = sorted(item.box.size[:2]), item.box.size[2]
    value = {"height": height, "length": length, "all": max(length, height)}[question.option]
    return Reply(
        value, f"{_the(item)} measures {length:.2f} by {width:.2f} m and is {height:.2f} m tall", [item]
    )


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
