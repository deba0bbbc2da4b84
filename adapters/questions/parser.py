"""A question's words to its meaning."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from scenemem.adapters.questions import quantities
from scenemem.adapters.questions.grammar import Grammar, Node, Parse, Terminal
from scenemem.adapters.questions.lexicon import Lexicon, is_uncounted
from scenemem.adapters.questions.meaning import VIEWER, Condition, Question, Thing
from scenemem.adapters.questions.refusal import explain, refuse
from scenemem.adapters.questions.words import Words, data_text, items, looks_plural, split, table

# Each level of "on the ... next to the ..." costs a query, and people do not go beyond three.
MAX_CONDITIONS = 6
MAX_WORDS = 60

_PHRASES = ("thing", "things", "plain")
_DIRECT = ("condition", "hanging", "facing", "faced", "route", "besides", "sharing")
_CONDITIONS = (*_DIRECT, "having", "acting", "holding", "stranded", "fronted")
_HOURS = 12


@cache
def grammar() -> Grammar:
    return Grammar(data_text("grammar.txt"))


def parse(text: str, lexicon: Lexicon, now: float) -> Question:
    """Raises NotUnderstood unless every word has a place in the grammar."""
    words = split(text)
    if not words:
        raise refuse("The question is empty.")
    if len(words) > MAX_WORDS:
        raise refuse(f"A question may have {MAX_WORDS} words, and this has {len(words)}.")
    attempt = _attempt(words, lexicon, lexicon.knows)
    if attempt.tree is None:
        # Second, so that neither step can spoil a question that reads well as it stands.
        words = _without_floating(words)
        attempt = _attempt(words, lexicon, lexicon.knows)
        tree = attempt.tree or _attempt(words, lexicon, lexicon.knows_or_compounds).tree
    else:
        tree = attempt.tree
    if tree is None:
        unknown = [w for at, w in enumerate(words) if at not in attempt.covered and w not in grammar().words]
        raise explain(words, unknown, attempt.reached)
    if _count(tree, (*_CONDITIONS, "origin")) > MAX_CONDITIONS:
        raise refuse(f"A question may have {MAX_CONDITIONS} conditions.")
    return _Reader(lexicon).question(tree, now)


def _attempt(words: Words, lexicon: Lexicon, is_noun: Callable[[Words], bool]) -> Parse:
    terminals = {
        "<noun>": _outside_idioms(_spans(is_noun, lexicon.longest)),
        "<room>": _spans(lambda span: lexicon.room(span) is not None, lexicon.longest),
        "<number>": _spans(lambda span: quantities.is_number(span[0]), 1),
        "<moment>": _spans(lambda span: quantities.is_moment(span[0]), 1),
    }
    return Parse(grammar(), words, terminals)


def _without_floating(words: Words) -> Words:
    text = f" {'  '.join(words)} "
    for phrase in items(table("words")["floating"]):
        text = text.replace(f" {phrase.replace(' ', '  ')} ", "")
    return tuple(word for word in text.strip().split("  ") if word)


def _spans(accepts: Callable[[Words], bool], longest: int) -> Terminal:
    def ends(words: Words, start: int) -> list[int]:
        return [
            end for end in range(start + 1, min(start + longest, len(words)) + 1) if accepts(words[start:end])
        ]

    return ends


def _outside_idioms(nouns: Terminal) -> Terminal:
    idioms = items(table("words")["idioms"])
    return lambda words, start: [
        end for end in nouns(words, start) if " ".join(words[max(start - 1, 0) : end]) not in idioms
    ]


def _count(node: Node, names: tuple[str, ...]) -> int:
    return (node.name in names) + sum(_count(child, names) for child in node.children)


class _Reader:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    def question(self, node: Node, now: float) -> Question:
        kind = node.tag("ask") or ""
        phrases = [self._thing(child) for child in node.children if child.name in _PHRASES]
        places = [self._thing(child) for child in node.all("place")]
        conditions = self._conditions(node)
        if relation := node.tag("relation"):  # "what does the fridge contain"
            conditions += (Condition(relation, (places.pop(),)),)
        thing = next(iter(phrases + places), VIEWER if node.tag("self") else Thing())
        if (fronted := node.first("fronted")) and (asked := fronted.first("plain")):
            thing = self._thing(asked)
        if about := node.tag("about"):
            thing = Thing((self._lexicon.noun((about,)),))
        since, room = node.first("since"), node.first("room")
        question = Question(
            kind,
            thing,
            option=node.tag("wants")
            or node.tag("side")
            or node.tag("change")
            or (room and self._lexicon.room(room.words))
            or "",
            amount=self._amount(node.first("amount")),
            since=quantities.start_time(since, now) if since else None,
            unit=node.tag("unit") or "m",
            this_room=_count(node, ("here=",)) > 0,
        )
        origin = self._origin(node)
        if start := node.tag("from"):
            origin = thing if start == "itself" else Thing((self._lexicon.noun((start,)),), number="the")
        if kind in ("distance", "gap", "direction", "side"):
            return replace(question, other=origin or VIEWER)
        if kind in ("choose", "beats"):
            if origin and node.tag("rank") not in ("nearest", "farthest"):
                raise refuse("I did not understand what is to be compared.")
            return replace(question, other=phrases[1], option=node.tag("rank") or "", origin=origin or VIEWER)
        if kind == "is_first":
            field = phrases[1] if len(phrases) > 1 else Thing(thing.nouns if thing.conditions else ())
            return replace(question, other=_ranked(field, node.tag("rank") or "", origin))
        if kind == "outnumber":
            first, second = (_with(phrase, conditions) for phrase in phrases)
            return replace(question, thing=first, other=second, option=node.tag("is") or "")
        if kind == "claim" and not question.amount:
            return replace(question, claims=conditions)
        if kind in ("rooms", "count_rooms") and conditions:
            raise refuse("I did not understand a condition on rooms.")
        if rank := node.tag("rank"):
            thing = _ranked(thing, rank, origin)
        thing = _settle_thing(node, _with(thing, conditions))
        return replace(question, kind=_settle_kind(kind, node, thing), thing=thing)

    def _thing(self, node: Node) -> Thing:
        if node.tag("self"):
            return VIEWER
        _check_unowned(node)
        nouns = tuple(self._lexicon.noun(noun.words) for noun in node.all("noun"))
        for joined in map(self._thing, node.all("plain")):
            if joined.conditions or joined.rank or not joined.nouns or not nouns:
                raise refuse(f"I did not understand {' '.join(node.words)!r}: ask about one at a time.")
            nouns += joined.nouns
        rooms = [Condition("room", room=self._lexicon.room(room.words) or "") for room in node.all("room")]
        thing = Thing(
            nouns, (*rooms, *self._conditions(node)), node.tag("number") or "any", bool(node.tag("join"))
        )
        if not (nouns or thing.conditions) and node.words[0] in ("this", "that"):
            raise refuse(f"I did not understand which thing {' '.join(node.words)!r} is.")
        if len(node.all("rank=")) > 1:
            raise refuse(f"I did not understand {' '.join(node.words)!r}: rank by one thing at a time.")
        rank = node.tag("rank")
        return _ranked(thing, rank, self._origin(node)) if rank else thing

    def _origin(self, node: Node) -> Thing | None:
        origin = node.first("origin")
        return origin and (self._thing(origin.children[0]) if origin.children else VIEWER)

    def _conditions(self, node: Node) -> tuple[Condition, ...]:
        return tuple(self._condition(child) for child in node.children if child.name in _CONDITIONS)

    def _condition(self, node: Node) -> Condition:
        relation = node.tag("relation") or ""
        _check_unowned(node)
        if room := node.first("room"):
            return Condition("room", room=self._lexicon.room(room.words) or "")
        if excluded := node.first("things"):
            return Condition("besides", (self._thing(excluded),))
        if relation == "clock":
            if (hour := quantities.number(node)) not in range(1, _HOURS + 1):
                raise refuse(f"I did not understand {' '.join(node.words)!r}: the hours go from 1 to 12.")
            return Condition(relation, (VIEWER,), hour=hour)
        inverse = node.name not in _DIRECT
        places = tuple(self._thing(child) for child in node.all("thing" if inverse else "place")) or (VIEWER,)
        if any(place.number == "all" for place in places):
            raise refuse(f"I did not understand {' '.join(node.words)!r}: ask about one of them, or any.")
        if shared := node.first("plain") if relation == "same" else None:
            places = (self._thing(shared), *places)
        length = node.first("length")
        return Condition(relation, places, inverse, metres=quantities.metres(length) if length else 0.0)

    @staticmethod
    def _amount(node: Node | None) -> tuple[str, float] | None:
        if node is None:
            return None
        if len(node.all("is=")) > 1:
            raise refuse(f"I did not understand the amount {' '.join(node.words)!r}.")
        if node.tag("is") == "several":
            return "more", 1
        return node.tag("is") or "exactly", quantities.number(node)


def _check_unowned(node: Node) -> None:
    """Even the only mug in the memory may be somebody else's."""
    if node.tag("number") == "mine":
        raise refuse(
            f"I did not understand {' '.join(node.words)!r}: the memory does not know who owns what. "
            'Say "the", or name a thing by an alias.'
        )


def _with(thing: Thing, conditions: tuple[Condition, ...]) -> Thing:
    return replace(thing, conditions=thing.conditions + conditions)


def _ranked(thing: Thing, rank: str, origin: Thing | None) -> Thing:
    by_distance = rank in ("nearest", "farthest")
    if thing.rank or (origin and not by_distance):
        raise refuse("I did not understand what is to be ranked: rank by one thing at a time.")
    return replace(thing, rank=rank, origin=(origin or VIEWER) if by_distance else None)


def _settle_thing(node: Node, thing: Thing) -> Thing:
    one_place = thing.number == "the" and not any(n.plural or is_uncounted(n.name) for n in thing.nouns)
    if node.tag("needs") == "stock" and thing.nouns and one_place:  # "an inventory of the fridge"
        return Thing(conditions=(Condition("holds", (thing,)),))
    if [noun.name for noun in thing.nouns] == ["container"] and any(c.inverse for c in thing.conditions):
        return replace(thing, nouns=())  # whatever holds the apple is its container
    if [c.relation for c in thing.conditions] == ["besides"]:
        excluded = thing.conditions[0].places[0]
        if excluded.number == "any" or not thing.nouns:  # "anything other than eggs in the fridge"
            bare = Condition("besides", (replace(excluded, conditions=()),))
            return replace(thing, conditions=(*excluded.conditions, bare))
    return thing


def _settle_kind(kind: str, node: Node, thing: Thing) -> str:
    """Some frames ask different things of different phrases: "what is a mug" asks for no list."""
    many = (
        not thing.nouns or thing.number == "all" or any(n.plural or looks_plural(n.name) for n in thing.nouns)
    )
    needs = node.tag("needs")
    if needs == "definite" and node.tag("modal") and thing.number == "any" and not thing.rank:
        return "exists"  # "can you find a mug" wants a yes; "can you find the mug" wants a place
    if needs == "verb" and thing.number == "any" and thing.nouns and not thing.rank:
        return "exists"  # "mug on the table?"
    if needs in ("plural", "singular"):
        return "list" if many else "where"
    if kind == "list" and any(noun.name == "floor" for noun in thing.nouns):
        raise refuse("I did not understand 'floor' here: the memory has no storeys.")
    if needs == "anything" and not many:
        raise refuse("I did not understand 'describe': the memory holds no descriptions.")
    listable = thing.rank or (many and (thing.conditions or thing.number != "any"))
    if needs in ("detail", "verb") and not listable:
        raise refuse("I did not understand what you want to know about it.")
    return "exists" if kind == "claim" else kind
