"""`ask`: a question in plain English, answered from the graph."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real

from numpy.typing import ArrayLike

from scenemem.adapters.llm import Model, ask_model
from scenemem.adapters.questions import wording
from scenemem.adapters.questions.answer import Answer
from scenemem.adapters.questions.graph import Graph, Queryable
from scenemem.adapters.questions.lexicon import Aliases, lexicon_for
from scenemem.adapters.questions.meaning import Condition, Question, Thing
from scenemem.adapters.questions.parser import parse
from scenemem.adapters.questions.replies import REPLIES
from scenemem.adapters.questions.replies.places import NO_ROOMS
from scenemem.adapters.questions.search import Search
from scenemem.adapters.questions.viewpoint import Viewpoint, read_viewpoint
from scenemem.adapters.questions.vocabulary import Vocabulary, read_vocabulary, remember
from scenemem.model.categories import normalize_category
from scenemem.model.errors import InputError, NotUnderstood
from scenemem.model.frame import Frame

MAX_QUESTION_LENGTH = 500  # characters
_MOST_NOTES = 2


def ask(
    memory: Queryable,
    question: str,
    *,
    viewpoint: Frame | ArrayLike | None = None,
    aliases: Mapping[str, str | Sequence[str]] | None = None,
    now: float | None = None,
    llm: Model | None = None,
) -> Answer:
    """Answer a question such as "How many mugs are on the table?", or raise `NotUnderstood`.

    `viewpoint` is where the question is asked from, for "left of" or "nearest": a frame, a 4x4 camera-to-
    world pose, (x, y, z), or (x, y, z, yaw) with yaw in radians. `aliases` maps your own words to
    categories. `now`, in Unix seconds, is the time that "ten minutes ago" counts from; the default is the
    clock's. `llm`, a chat model, gets what the grammar refuses; its answers are never certain.
    """
    _check(question, now)
    now = time.time() if now is None else float(now)
    view = None if viewpoint is None else read_viewpoint(viewpoint)
    if llm is not None:
        try:
            return ask(memory, question, viewpoint=viewpoint, aliases=aliases, now=now)
        except NotUnderstood:
            context = {"Unix time now": now, "The asker's place": view, "The asker's words": aliases}
        return ask_model(memory, question, llm, context)
    words = _read_aliases(aliases)
    answer, vocabulary = memory.consistent(lambda: _answer(Graph(memory), question, words, view, now))
    remember(memory, vocabulary)
    return answer


def _answer(
    graph: Graph, question: str, aliases: Aliases, view: Viewpoint | None, now: float
) -> tuple[Answer, Vocabulary]:
    vocabulary = read_vocabulary(graph)
    meaning = parse(question, lexicon_for(vocabulary.categories, vocabulary.rooms, aliases), now)
    search = Search(graph, vocabulary, view, now)
    if not vocabulary.categories:
        search.doubts.append("the memory has no objects yet")
    if not vocabulary.room_count and (whole := _without_rooms(meaning)) != meaning:
        search.doubts.append(f"{NO_ROOMS}, so that is for all of it")
        meaning = whole
    if vocabulary.room_count > 1 and meaning.this_room:
        search.doubts.append(f"that is for all {vocabulary.room_count} rooms; name one to narrow it")
    reply = REPLIES[meaning.kind](search, meaning)
    notes = list(dict.fromkeys(search.doubts + ([] if reply.settled else search.gaps)))
    said = [reply.text, *[note for note in notes if note not in reply.text][:_MOST_NOTES]]
    answer = Answer(
        value=reply.value,
        text=" ".join(map(wording.sentence, said)),
        objects=[item.scene_object() for item in reply.items],
        cypher=graph.cypher,
        parameters=graph.parameters,
        certain=not notes and reply.settled is not False,
    )
    return answer, vocabulary


def _check(question: object, now: object) -> None:
    if not isinstance(question, str):
        raise InputError(f"a question must be text, got {type(question).__name__}")
    if len(question) > MAX_QUESTION_LENGTH:
        raise InputError(f"a question may have {MAX_QUESTION_LENGTH} characters, got {len(question)}")
    if now is not None and not (isinstance(now, Real) and math.isfinite(now)):
        raise InputError(f"now must be a finite number of Unix seconds, got {now!r}")


def _read_aliases(aliases: Mapping[str, str | Sequence[str]] | None) -> Aliases:
    if aliases is None:
        return ()
    if not isinstance(aliases, Mapping):
        raise InputError(f"aliases must map words to categories, got {type(aliases).__name__}")
    read = []
    for alias, meant in aliases.items():
        targets = [meant] if isinstance(meant, str) or not isinstance(meant, Iterable) else list(meant)
        if not targets:
            raise InputError(f"the alias {alias!r} names no category")
        read.append((normalize_category(alias), tuple(sorted(map(normalize_category, targets)))))
    return tuple(read)


def _without_rooms(question: Question) -> Question:
    def kept(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        return tuple(
            replace(c, places=tuple(map(strip, c.places))) for c in conditions if c.relation != "room"
        )

    def strip(thing: Thing) -> Thing:
        return replace(thing, conditions=kept(thing.conditions), origin=thing.origin and strip(thing.origin))

    return replace(
        question,
        thing=strip(question.thing),
        other=strip(question.other),
        origin=strip(question.origin),
        claims=kept(question.claims),
    )
