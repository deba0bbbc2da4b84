"""The tools that an agent gets. LangChain and MCP serve these same definitions.

A tool is a class: its docstring is what the model reads, and its fields are the arguments.
"""

import inspect
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from scenemem.adapters import guard
from scenemem.adapters.captions.caption import caption
from scenemem.adapters.questions.answer import Answer
from scenemem.adapters.questions.ask import ask
from scenemem.adapters.questions.lexicon import lexicon_for
from scenemem.adapters.questions.words import split
from scenemem.cypher import statement
from scenemem.memory import SceneMemory
from scenemem.model.errors import InputError, NotUnderstood
from scenemem.model.graph import SceneObject
from scenemem.store.schema import quoted

OVERVIEW_WORDS = 300  # enough for all of a full kitchen

Json = dict[str, Any]
Noun = Annotated[str, Meta(min_length=1, description="A thing or a kind of thing, such as 'mug' or 'fruit'.")]
Place = Annotated[str, Meta(min_length=1, description="What the relation is to, such as 'table'.")]
Id = Annotated[int, Meta(ge=0, lt=2**53, description="An object's id, from another tool's result.")]
Relation = Literal["on", "in", "under", "above", "next to", "near", "hanging on", "attached to", "part of"]


class Arguments(msgspec.Struct, forbid_unknown_fields=True):
    """An argument that we do not know is refused: dropping `colour` would give a wrong answer."""

    def run(self, memory: SceneMemory, limits: guard.Limits) -> Json:
        raise NotImplementedError


class Count(Arguments):
    """Count the objects that are there now, optionally only those in a relation to a place.
    If `certain` is false, `text` says what the memory may have missed."""

    category: Noun | None = None
    relation: Relation | None = None
    place: Place | None = None

    def answer(self, memory: SceneMemory) -> Answer:
        if (self.relation is None) != (self.place is None):
            raise InputError("give relation and place together, such as relation='on', place='table'")
        condition = f"{self.relation} the {_bare(self.place)}" if self.place else ""
        return _asked(memory, f"How many {_bare(self.category or 'objects')} are there {condition}")

    def run(self, memory: SceneMemory, limits: guard.Limits) -> Json:
        answer = self.answer(memory)
        return {"count": answer.value, "text": answer.text, "certain": answer.certain}


class Find(Count):
    """List the objects that are there now, with ids, centres and sizes in metres (z is up), optionally only
    those in a relation to a place. Leave out the category to list everything there."""

    def run(self, memory: SceneMemory, limits: guard.Limits) -> Json:
        return _answered(self.answer(memory), limits, "count")


class Where(Arguments):
    """Say what a thing is on, in or next to, with coordinates; if it is gone, where it was last seen."""

    category: Noun

    def run(self, memory: SceneMemory, limits: guard.Limits) -> Json:
        return _answered(_asked(memory, f"Where is the {_bare(self.category)}"), limits, "places")


class Relations(Arguments):
    """List the spatial relations of one object, by id, or of all objects of a category.
    Each reads from subject to object: mug standing_on table."""

    category: Noun | None = None
    id: Id | None = None

    def run(self, memory: SceneMemory, limits: guard.Limits) -> Json:
        if (self.category is None) == (self.id is None):
            raise InputError("give either category or id")
        found = Count(self.category).answer(memory).objects if self.id is None else [_get(memory, self.id)]
        rows = memory.query(statement("tools/relations"), {"ids": [each.id for each in found]})
        return _capped(
            "relations", sorted(rows, key=lambda row: (row["subject_id"], row["object_id"])), limits
        )


class Changes(Arguments):
    """List what has appeared, moved or gone, newest first. Times are Unix seconds."""

    category: Noun | None = None
    seconds: Annotated[float, Meta(gt=0, description="Look back only this many seconds.")] | None = None

    def run(self, memory: SceneMemory, limits: guard.Limits) -> Json:
        values = {
            "categories": self.category and _meant(memory, self.category),
            "since": self.seconds and time.time() - self.seconds,
        }
        rows = memory.query(statement("tools/changes"), values, max_rows=limits.rows + 1)
        events = [{key: _rounded(value) for key, value in row.items() if value is not None} for row in rows]
        return _capped("changes", events, limits)


class Describe(Arguments):
    """With no id, summarise the scene: start here to learn what it holds. With an id, give all that is known
    of that object."""

    id: Id | None = None

    def run(self, memory: SceneMemory, limits: guard.Limits) -> Json:
        if self.id is None:
            return _overview(memory, limits)
        thing = _get(memory, self.id)
        known = {"votes": {name: _rounded(weight) for name, weight in thing.votes.items()}}
        seen = {
            "observations": thing.observations,
            "first_seen": thing.first_seen,
            "last_seen": thing.last_seen,
        }
        return _brief(thing) | known | seen | Relations(id=thing.id).run(memory, limits)


class Ask(Arguments):
    """Answer one plain English question about the scene, such as 'What is nearest to the sofa?' or 'Is the
    mug on the table?'. It refuses what it cannot answer from the memory."""

    question: str
    viewpoint: (
        Annotated[
            list[float], Meta(description="[x, y, z, yaw] of the asker, for 'left of' and 'nearest to me'.")
        ]
        | None
    ) = None

    def run(self, memory: SceneMemory, limits: guard.Limits) -> Json:
        return _answered(ask(memory, self.question, viewpoint=self.viewpoint), limits, "value")


class Cypher(Arguments):
    """Run one read-only Cypher query on the scene graph, for what the other tools cannot do. Procedures and
    APOC are not available."""

    query: str

    def run(self, memory: SceneMemory, limits: guard.Limits) -> Json:
        result = guard.run(memory, self.query, limits=limits)
        return {"rows": result.rows, "truncated": result.truncated}


@dataclass(frozen=True)
class Tool:
    """One tool on one memory. Calling it gives JSON values, or raises a `SceneMemoryError`."""

    name: str
    description: str
    arguments: type[Arguments]
    memory: SceneMemory
    limits: guard.Limits

    @property
    def input_schema(self) -> Json:
        _, definitions = msgspec.json.schema_components([self.arguments])
        schema = definitions[self.arguments.__name__]
        return {key: value for key, value in schema.items() if key not in ("title", "description")}

    def __call__(self, arguments: Mapping[str, Any] | None = None) -> Json:
        try:
            # Not strict, since models often quote numbers.
            given = msgspec.convert(arguments or {}, self.arguments, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(
                f"{error}; {self.name} takes {', '.join(self.arguments.__struct_fields__)}"
            ) from None
        return msgspec.json.decode(msgspec.json.encode(given.run(self.memory, self.limits), enc_hook=str))


def scene_tools(memory: SceneMemory, limits: guard.Limits = guard.DEFAULT_LIMITS) -> dict[str, Tool]:
    tools = {}
    for arguments in (Find, Count, Where, Relations, Changes, Describe, Ask, Cypher):
        name, description = arguments.__name__.lower(), " ".join((inspect.getdoc(arguments) or "").split())
        if arguments is Cypher:
            description += f" It gives at most {limits.rows} rows.\n{memory.schema}"
        tools[name] = Tool(name, description, arguments, memory, limits)
    return tools


def _bare(noun: str) -> str:
    return noun.strip().lower().removeprefix("the ").removeprefix("a ").removeprefix("an ")


def _asked(memory: SceneMemory, question: str) -> Answer:
    """Through `ask`, so that synonyms, kinds and doubts are the same in every tool."""
    try:
        return ask(memory, question)
    except NotUnderstood as error:
        raise NotUnderstood(f"{error} The scene has {quoted(_categories(memory))}.") from None


def _categories(memory: SceneMemory) -> list[str]:
    return [each.category for each in memory.objects()]


def _meant(memory: SceneMemory, noun: str) -> list[str]:
    """The categories in the scene's history that a noun covers."""
    known = frozenset(row["category"] for row in memory.query(statement("tools/event_categories")))
    lexicon, words = lexicon_for(known), split(_bare(noun))
    if not lexicon.knows(words):
        raise NotUnderstood(f"I did not understand {noun!r}. The scene has had {quoted(known)}.")
    meant = lexicon.noun(words)
    return list(meant.categories or meant.similar)


def _get(memory: SceneMemory, id: int) -> SceneObject:
    if (thing := memory.get(id)) is None:
        raise InputError(f"the scene has no object with id {id}")
    return thing


def _overview(memory: SceneMemory, limits: guard.Limits) -> Json:
    names = _categories(memory)
    commonest = dict(Counter(sorted(names)).most_common(limits.rows))
    return {
        "caption": caption(memory, max_words=OVERVIEW_WORDS),
        "objects": len(names),
        "categories": commonest,
        "truncated": len(set(names)) > limits.rows,
    }


def _answered(answer: Answer, limits: guard.Limits, value: str) -> Json:
    said = {value: answer.value, "text": answer.text, "certain": answer.certain}
    return said | _capped("objects", [_brief(each) for each in answer.objects], limits)


def _capped(name: str, items: list[Any], limits: guard.Limits) -> Json:
    return {name: items[: limits.rows], "truncated": len(items) > limits.rows}


def _brief(thing: SceneObject) -> Json:
    keys = ("id", "category", "status", "center", "size", "confidence")
    brief = {key: _rounded(getattr(thing, key)) for key in keys}
    return brief | ({"properties": dict(thing.properties)} if thing.properties else {})


def _rounded(value: Any) -> Any:
    """To millimetres: more digits are noise, and cost tokens."""
    if isinstance(value, tuple | list):
        return [_rounded(each) for each in value]
    return round(value, 3) if isinstance(value, float) else value
