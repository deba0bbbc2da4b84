"""Questions about a true room in the manner of IQUAD (Gordon et al., 2018), with their true answers.

Answers come from categories and the source's own `parents`. No lexicon or relation rule has a say in them.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from scenemem.adapters.questions.words import looks_plural, plural
from scenemem.sim import support
from scenemem.sim.noise import CONFUSED_WITH
from scenemem.sim.room import Room, Thing
from scenemem.sim.truth import true_supporters

Kind = Literal["existence", "counting", "spatial"]

WORDINGS: dict[Kind, tuple[str, ...]] = {
    "existence": (
        "Is there {one} in the room?",
        "Is there {one} somewhere nearby?",
        "Please tell me if there is {one} in the room.",
        "I think there is {one} in the room. Is that correct?",
        "Do we have any {many}?",
    ),
    "counting": (
        "How many {many} are there in the room?",
        "Please tell me how many {many} there are.",
        "Count the {many} in this room.",
    ),
    "spatial": (
        "Is there {one} {place}?",
        "Can you find {one} {place}?",
        "Please tell me if there is {one} {place}.",
        "I think there is {one} {place}. Is that correct?",
    ),
}
MOST_COUNTED = 3  # as in IQUAD
# Asked for where they are absent: IQUAD's things, and all that a detector mistakes for another.
DECOYS = frozenset(CONFUSED_WITH) | {
    "apple", "bowl", "bread", "egg", "fork", "knife", "lettuce", "mug", "plate", "potato", "spoon", "tomato",
}  # fmt: skip
PORTIONS = {"bread": "loaf of bread", "lettuce": "head of lettuce"}
HOLLOW = support.CLOSING | {"bathtub", "bowl", "cup", "garbage can", "mug", "pan", "pot", "sink"}
WHOLES = {"sink basin": "sink", "bathtub basin": "bathtub"}


class Quiz(NamedTuple):
    """`place` is a category, or empty."""

    kind: Kind
    text: str
    answer: bool | int
    category: str
    place: str = ""


class _Topic(NamedTuple):
    """`answer` is for a room of only the things with the given names; None where people could differ."""

    kind: Kind
    category: str
    place: str
    answer: Callable[[Collection[str]], bool | int | None]


def make_quizzes(
    room: Room, known: Collection[str], glimpsed: Collection[str], rng: np.random.Generator
) -> list[Quiz]:
    """Questions about the `known` things, save those whose answer the `glimpsed` ones would change.

    A room has far more noes than yeses, so of a kind's noes as many are drawn as it has yeses.
    """
    quizzes = [
        Quiz(topic.kind, _worded(room, topic, rng), answer, topic.category, topic.place)
        for topic in _topics(room)
        if (answer := topic.answer(known)) is not None and answer == topic.answer(glimpsed)
    ]
    kept = []
    for kind in WORDINGS:
        some = [quiz for quiz in quizzes if quiz.kind == kind and quiz.answer]
        none = [quiz for quiz in quizzes if quiz.kind == kind and not quiz.answer]
        kept += some + [none[index] for index in sorted(rng.permutation(len(none))[: len(some)])]
    return kept


def _topics(room: Room) -> Iterator[_Topic]:
    supporters = true_supporters(room)
    loose = {thing.category for thing in room.things if thing.pickupable or thing.moveable}
    places = {_whole(room.thing(name)) for names in supporters.values() for name in names}
    places |= HOLLOW & {thing.category for thing in room.things}
    for category in _unambiguous(room, loose | DECOYS):
        things = [thing for thing in room.things if thing.category == category]
        yield _Topic("existence", category, "", partial(_exists, things))
        yield _Topic("counting", category, "", partial(_count, things))
        if things and all(thing.pickupable for thing in things):
            for place in _unambiguous(room, places - {category}):
                yield _Topic("spatial", category, place, partial(_is_at, room, supporters, things, place))


def _unambiguous(room: Room, categories: Collection[str]) -> list[str]:
    """People differ on whether a butter knife is a knife, so its room is not asked about knives."""
    return [c for c in sorted(categories) if not any(t.category.endswith(f" {c}") for t in room.things)]


def _exists(things: Sequence[Thing], names: Collection[str]) -> bool:
    return any(thing.name in names for thing in things)


def _count(things: Sequence[Thing], names: Collection[str]) -> int | None:
    count = sum(thing.name in names for thing in things)
    return count if count <= MOST_COUNTED else None


def _is_at(
    room: Room,
    supporters: dict[str, frozenset[str]],
    things: Sequence[Thing],
    place: str,
    names: Collection[str],
) -> bool | None:
    """Both the thing and the place must be there, or existence alone would give the answer."""
    things = [thing for thing in things if thing.name in names]
    hosts = [host for host in room.things if _whole(host) == place]
    if not things or not any(host.name in names for host in hosts):
        return None
    for thing in things:
        below = [room.thing(name) for name in supporters.get(thing.name, ())]
        # Where the source names several kinds of supporter, it does not say which is right.
        agreed = all(_whole(host) == place and _holds(host, thing) for host in below)
        if agreed and any(host.name in names for host in below):
            return True
    return None if any(_may_be_at(room, thing, hosts) for thing in things) else False


def _holds(host: Thing, thing: Thing) -> bool:
    """What lies on the fridge is not in it."""
    return _whole(host) not in support.CLOSING or thing.box.bottom < host.box.top - support.TOUCHING


def _may_be_at(room: Room, thing: Thing, hosts: Sequence[Thing]) -> bool:
    """By way of a plate, or of a drawer or shelf that is built into the host; or the source does not say."""
    if not thing.parents and support.needs_support(thing):
        return any(
            host.box.contains(np.array([thing.box.center]), support.SLACK)[0] for host in hosts
        ) or any(support.supporters([thing, host]) for host in hosts)
    beneath, waiting = {}, list(thing.parents)
    while waiting:
        if (name := waiting.pop()) not in beneath:
            beneath[name] = room.thing(name)
            waiting += beneath[name].parents
    fittings = [each.box.center[:2] for each in beneath.values() if each.category in support.FITTINGS]
    return any(host.name in beneath or host.covers(np.reshape(fittings, (-1, 2))).any() for host in hosts)


def _whole(thing: Thing) -> str:
    return WHOLES.get(thing.category, thing.category)


def _worded(room: Room, topic: _Topic, rng: np.random.Generator) -> str:
    name = PORTIONS.get(topic.category, topic.category)
    only = sum(thing.category == topic.place for thing in room.things) == 1
    place = f"{'in' if topic.place in HOLLOW else 'on'} {f'the {topic.place}' if only else _a(topic.place)}"
    return str(rng.choice(WORDINGS[topic.kind])).format(one=_a(name), many=plural(name), place=place)


def _a(name: str) -> str:
    return name if looks_plural(name) else f"{'an' if name.startswith(tuple('aeiou')) else 'a'} {name}"
