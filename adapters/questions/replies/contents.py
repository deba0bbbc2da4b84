"""Is there, how many, and what."""

import operator
from dataclasses import replace

from scenemem.adapters.questions import wording
from scenemem.adapters.questions.graph import Item, distinct
from scenemem.adapters.questions.lexicon import is_same
from scenemem.adapters.questions.meaning import Condition, Question, Thing
from scenemem.adapters.questions.refusal import refuse
from scenemem.adapters.questions.replies.reply import Reply, categories, kinds, not_seen
from scenemem.adapters.questions.search import Search

_COMPARISONS = {
    "exactly": operator.eq,
    "at_least": operator.ge,
    "at_most": operator.le,
    "more": operator.gt,
    "fewer": operator.lt,
}


def _there_is(found: list[Item], thing: Thing) -> str:
    place, names = wording.conditions(thing.conditions), categories(found)
    if found:
        first = [min(names)] * names.count(min(names))
        return f"there {wording.be(first)} {wording.tally(names)} {place}"
    return f"I have seen {f'no {wording.name(thing)}' if thing.nouns else 'nothing'} {place}"


def _each_noun(thing: Thing) -> list[Thing]:
    return [replace(thing, nouns=(noun,)) for noun in thing.nouns] if thing.each else [thing]


def exists(search: Search, question: Question) -> Reply:
    if question.thing.number == "all" and not question.thing.each:
        raise refuse("I did not understand 'all' or 'everything' here: ask what is missing.")
    if question.amount:
        found = search.find(question.thing)
        comparison, number = question.amount
        value = _COMPARISONS[comparison](len(found), number)
        settled = (value and comparison in ("at_least", "more")) or None
        return Reply(value, f"{'yes' if value else 'no'}, {_there_is(found, question.thing)}", found, settled)
    found = []
    for thing in _each_noun(question.thing):
        if not (some := search.find(thing)):
            return Reply(False, f"no, {_there_is(some, thing)}")
        found = distinct(found + some)
    return Reply(True, f"yes, {_there_is(found, question.thing)}", found, settled=True)


def claim(search: Search, question: Question) -> Reply:
    """Whether "the mug" or "a mug" is so: any will do. Whether "the mugs" or "all mugs" are: each must be."""
    if (question.thing.number == "any" and not question.thing.rank) or not question.claims:
        thing = replace(question.thing, conditions=question.thing.conditions + question.claims)
        return exists(search, replace(question, thing=thing))
    replies = [_claim(search, thing, question.claims) for thing in _each_noun(question.thing)]
    if failed := [reply for reply in replies if not reply.value]:
        return failed[0]._replace(text=f"no, {failed[0].text}")
    text = wording.listed([reply.text for reply in replies])
    return Reply(True, f"yes, {text}", distinct(item for reply in replies for item in reply.items), True)


def _claim(search: Search, thing: Thing, claims: tuple[Condition, ...]) -> Reply:
    subjects = search.find(thing, presumed=True)
    ids = {item.id for item in search.meeting(claims, search.categories(thing, presumed=True))}
    if not subjects:
        return not_seen(False, thing)
    found = [item for item in subjects if item.id in ids]
    search.placed([item for item in subjects if item.id not in ids], search.gaps)
    every = thing.number == "all" or any(noun.plural for noun in thing.nouns)
    value = len(found) == len(subjects) if every else bool(found)
    if len(subjects) == 1:
        subject, many = f"the {subjects[0].category}", wording.be(categories(subjects)) == "are"
    else:
        share = "" if len(found) == len(subjects) else f"{len(found) or 'none'} of"
        subject, many = f"{share} the {len(subjects)} {wording.name(thing, many=True)}", len(found) > 1
    said = wording.predicate(claims, many=many, negated=len(subjects) == 1 and not value)
    return Reply(value, f"{subject} {said}", found)


def empty(search: Search, question: Question) -> Reply:
    if not search.places(question.thing):
        return not_seen(False, question.thing)
    contents = Thing(conditions=(Condition("holds", (question.thing,)),))
    found = search.find(contents)
    return Reply(
        not found, f"{'no' if found else 'yes'}, {_there_is(found, contents)}", found, bool(found) or None
    )


def count(search: Search, question: Question) -> Reply:
    thing = question.thing
    found = search.find(thing)
    if len(found) == 1:
        return Reply(1, f"there is one {found[0].category} {wording.conditions(thing.conditions)}", found)
    if len(kinds(found)) > 1:
        total = (
            f"{len(found)} {wording.name(thing, many=True)} {wording.conditions(thing.conditions)}".strip()
        )
        return Reply(len(found), f"there are {total}: {wording.tally(categories(found))}", found)
    return Reply(len(found), _there_is(found, thing), found)


def parity(search: Search, question: Question) -> Reply:
    counted = count(search, question)
    word = "odd" if len(counted.items) % 2 else "even"
    return counted._replace(value=[word], text=f"{word}: {counted.text}")


def outnumber(search: Search, question: Question) -> Reply:
    first, second = search.find(question.thing), search.find(question.other)
    value = _COMPARISONS[question.option](len(first), len(second))
    counts = f"{_there_is(first, question.thing)}, and {_there_is(second, question.other)}"
    return Reply(value, f"{'yes' if value else 'no'}, {counts}".replace(" ,", ","), distinct(first + second))


def listing(search: Search, question: Question) -> Reply:
    thing = question.thing
    found = search.find(thing)
    if question.option == "kind" and found and all(is_same(i.category, wording.name(thing)) for i in found):
        raise refuse(f"I did not understand 'kind': the memory has no kinds of {wording.name(thing)}.")
    if thing.rank and found:
        x, y, z = found[0].box.center
        text = f"{wording.definite(thing)} is the {found[0].category} at ({x:.2f}, {y:.2f}, {z:.2f})"
        return Reply(kinds(found), text, found)
    if (
        found
        and len(thing.conditions) == 1
        and (only := thing.conditions[0]).inverse
        and only.places[0].number == "the"
    ):
        subject = wording.definite(only.places[0])
        verb = "are" if any(noun.plural for noun in only.places[0].nouns) else "is"
        holders = wording.tally(categories(found))
        return Reply(kinds(found), f"{subject} {verb} {wording.RELATIONS[only.relation]} {holders}", found)
    return Reply(kinds(found), _there_is(found, thing), found)
