"""Whether an image captioner's sentence is borne out by the graph.

The sentence is cut into noun phrases at its small words and verbs. A phrase that ends in a word which no
object answers to sinks the sentence, so a thing that nobody has heard of cannot slip through.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from scenemem.adapters.captions.scene import Node, Scene, largest_first
from scenemem.adapters.questions.lexicon import Lexicon, lexicon_for, room_name
from scenemem.adapters.questions.words import Words, items, split, table
from scenemem.model.categories import STRUCTURE_CATEGORIES
from scenemem.spatial.rooms import UNNAMED

_JOINING = """a, an, the, this, that, these, those, there, here, it, its, them, they, which, we, you, can,
see, and, with, of, on, onto, in, inside, into, at, by, to, near, next, beside, close, under, underneath,
below, beneath, above, over, behind, against, along, around, between, atop, is, are, has, have, sits, sit,
stands, lies, lie, hangs, hang, rests, rest, holds, hold, contains, shows, set, full, also, some, several,
many, each, other, up"""
JOINING = frozenset(items(_JOINING))
# Nouns for a part of the view, and not for an object.
VIEWS = frozenset(
    items("top, front, side, middle, center, corner, left, right, view, image, photo, background")
)
DENIALS = frozenset({"no", "not", "without", "nothing", "empty"})
# The relations that a word may stand for, when it alone joins two things.
PLACING = {
    **dict.fromkeys(("on", "atop", "in", "inside"), ("on", "in", "hangs", "part", "attached")),
    **dict.fromkeys(("under", "underneath", "below", "beneath"), ("below",)),
    **dict.fromkeys(("above", "over"), ("above",)),
    **dict.fromkeys(("next", "beside", "near"), ("near",)),
}
_VERB_OR_ADVERB = re.compile(r".{2,}(ing|ed|ly)")
# These look like verbs, but begin the name of a room or a thing.
_NO_VERBS = frozenset({"living", "dining", "shelving", "washing", "cutting", "watering", "potted", "stuffed"})


@dataclass(frozen=True)
class _Phrase:
    before: Words  # the joining words since the phrase before
    words: Words


def aligned(sentence: str, scene: Scene, in_view: Collection[Node], rooms: Collection[str]) -> list[Node]:
    """The objects that a sentence names; none if it names an object, a count, a place or a room wrongly."""
    lexicon = lexicon_for(frozenset(thing.category for thing in in_view), frozenset(rooms))
    named: list[Node] = []
    previous: list[Node] = []
    if not DENIALS.isdisjoint(split(sentence)):
        return []
    for phrase in _phrases(sentence, lexicon):
        noun = next((tail for tail in _tails(phrase.words) if lexicon.room(tail) or lexicon.knows(tail)), ())
        if phrase.words[-1] == UNNAMED and len(noun) < 2:
            previous = []
        elif room := lexicon.room(noun):
            if room not in map(room_name, rooms):
                return []
            previous = []
        elif found := _meant(phrase, noun, lexicon, scene, in_view):
            found = _placed(scene, previous, phrase.before, found)
            if not found:
                return []
            previous = found
            if found[0] not in scene.structure:
                named += found if lexicon.noun(noun).plural else found[:1]
        elif phrase.words[-1] not in VIEWS:
            return []
    return list(dict.fromkeys(named))


def _phrases(sentence: str, lexicon: Lexicon) -> Iterator[_Phrase]:
    before: list[str] = []
    words: list[str] = []
    for word in split(re.sub("[,;:.]", " and ", sentence) + " and"):
        verb = _VERB_OR_ADVERB.fullmatch(word) and not lexicon.knows((word,)) and word not in _NO_VERBS
        if word not in JOINING and not verb:
            words.append(word)
            continue
        if words:
            yield _Phrase(tuple(before), tuple(words))
            before = [] if words[-1] not in VIEWS or lexicon.knows(tuple(words[-2:])) else before
            words = []
        before.append(word)


def _tails(words: Words) -> Iterator[Words]:
    return (words[start:] for start in range(len(words)))


def _meant(
    phrase: _Phrase, noun: Words, lexicon: Lexicon, scene: Scene, in_view: Collection[Node]
) -> list[Node]:
    if not noun:
        return []
    meant = lexicon.noun(noun)
    among = scene.structure if STRUCTURE_CATEGORIES.intersection(meant.categories) else in_view
    found = largest_first(thing for thing in among if thing.category in meant.categories)
    first, numbers = phrase.words[0], items(table("words")["numbers"])
    count = numbers.index(first) if first in numbers else int(first) if first.isdecimal() else None
    if count is None:
        return found
    return found[:count] if len(found) >= count else []


def _placed(scene: Scene, things: list[Node], between: Words, places: list[Node]) -> list[Node]:
    """Those of the `places` for which "`things` `between` it" holds."""
    relations = next((PLACING[word] for word in between if word in PLACING), None)
    if not (things and relations) or not {"and", "with", "it", "them"}.isdisjoint(between):
        return places
    linked = {link.place for thing in things for link in scene.links[thing] if link.relation in relations}
    if "on" in relations:
        linked.update(*map(scene.holders, things))
    return [place for place in places if place in linked]
