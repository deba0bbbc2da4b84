"""Which of a memory's categories a noun means."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache

from scenemem.adapters.questions.words import Words, items, singulars, split, table
from scenemem.model.categories import STRUCTURE_CATEGORIES

Aliases = tuple[tuple[str, tuple[str, ...]], ...]


@dataclass(frozen=True)
class Noun:
    """A noun of a question, and the categories in this memory that bear on it.

    `categories` are it or kinds of it. `parts` hold things on its behalf (a sink's basin). `similar` are
    what a coarse detector would call it (cup for mug), and `broader` may or may not be it (table for side
    table).
    """

    name: str
    plural: bool
    categories: tuple[str, ...]
    parts: tuple[str, ...] = ()
    similar: tuple[str, ...] = ()
    broader: tuple[str, ...] = ()


def _key(name: str) -> str:
    return "".join(split(name))


def _forms(words: Words) -> Iterator[Words]:
    """The words as they are, then with their head in the singular."""
    yield words
    head = words.index("of", 1) - 1 if "of" in words[1:] else len(words) - 1
    for singular in singulars(words[head]) if words else ():
        yield (*words[:head], singular, *words[head + 1 :])


def _heads(words: Words) -> list[Words]:
    """Ever shorter names for a compound: `red wine bottle` is a `wine bottle` and a `bottle`."""
    for link in ("of", "with", "for", "in", "on"):
        if link in words[1:]:
            words = words[: words.index(link, 1)]
            return [words[start:] for start in range(len(words))]
    if len(words) > 1 and words[-1].isdigit():
        return [words[start:-1] for start in range(len(words) - 1)]
    return [words[start:] for start in range(1, len(words))]


class _Dictionary:
    """The everyday nouns of data/nouns.toml. A concept is the key of a thing's first name."""

    def __init__(self) -> None:
        data = table("nouns")
        self.concepts = {_key(name): _key(items(line)[0]) for line in data["same"] for name in items(line)}
        self.rooms = {_key(name): items(line)[0] for line in data["rooms"] for name in items(line)}
        lists = [data["other"], data["unlike_head"], *data["kinds"], *data["kinds"].values()]
        lists += [*data["traits"].values(), *data["parts"].values()]
        self.names = [items(line)[0] for line in data["same"]] + [
            name for line in lists for name in items(line)
        ]
        for name in self.names:
            self.concepts.setdefault(_key(name), _key(name))
        self.traits = {trait: self._all(line) for trait, line in data["traits"].items()}
        self.parts = {self.concepts[_key(whole)]: self._all(line) for whole, line in data["parts"].items()}
        self.near = {concept: self._all(line) for line in data["near"] for concept in self._all(line)}
        self.parents: dict[str, set[str]] = defaultdict(set)
        for kind, line in data["kinds"].items():
            for concept in self._all(line):
                self.parents[concept].add(self.concepts[_key(kind)])
        unlike_head = self._all(data["unlike_head"])
        for name in self.names:
            if (concept := self.concepts[_key(name)]) not in unlike_head:
                self.parents[concept].update(filter(None, map(self.find, _heads(split(name)))))

    def _all(self, line: str) -> set[str]:
        return {self.concepts[_key(name)] for name in items(line)}

    def find(self, words: Words) -> str | None:
        return next(filter(None, (self.concepts.get("".join(form)) for form in _forms(words))), None)

    def with_kinds(self, concepts: Iterable[str]) -> frozenset[str]:
        found, waiting = set(), list(concepts)
        while waiting:
            if (concept := waiting.pop()) not in found:
                found.add(concept)
                waiting += self.parents.get(concept, ())
        return frozenset(found)


@cache
def dictionary() -> _Dictionary:
    return _Dictionary()


@lru_cache(maxsize=16384)
def _concepts_of(category: str) -> frozenset[str]:
    """Everything that a category is: itself, and all the kinds above it."""
    words, known = split(category), dictionary()
    if concept := known.find(words):
        return known.with_kinds([concept])
    found = {"".join(form) for form in _forms(words)}
    for head in _heads(words):
        if concept := known.find(head):
            return known.with_kinds([*found, concept])
        found.update("".join(form) for form in _forms(head))
    return frozenset(found)


@cache
def _describing() -> frozenset[str]:
    return frozenset(items(table("words")["describing"]))


def is_same(one: str, other: str) -> bool:
    return _concepts_of(one) == _concepts_of(other)


def has_trait(category: str, trait: str) -> bool:
    return not dictionary().traits[trait].isdisjoint(_concepts_of(category))


def is_kind(category: str, kind: str) -> bool:
    return kind in _concepts_of(category)


def is_uncounted(name: str) -> bool:
    return _key(name) in dictionary().traits["uncounted"]


def room_name(category: str) -> str:
    """One name for each kind of room: `lounge` is `living room`."""
    rooms = dictionary().rooms
    return next(filter(None, (rooms.get("".join(form)) for form in _forms(split(category)))), category)


class Lexicon:
    """The everyday nouns, one memory's own categories and rooms, and the user's aliases."""

    def __init__(self, categories: frozenset[str], rooms: frozenset[str], aliases: Aliases) -> None:
        self._members: dict[str, set[str]] = defaultdict(set)
        self._exactly: dict[str, set[str]] = defaultdict(set)
        for category in categories | STRUCTURE_CATEGORIES:
            self._exactly[dictionary().find(split(category)) or ""].add(category)
            for concept in _concepts_of(category):
                self._members[concept].add(category)
        self._aliases = {_key(alias): targets for alias, targets in aliases}
        self._rooms: Mapping[str, str] = {_key(room): room_name(room) for room in rooms} | dictionary().rooms
        self._tells_near_apart = len(categories.intersection(items(table("nouns")["thor_names"]))) >= 2
        names = [*categories, *rooms, *(alias for alias, _ in aliases)]
        self.longest = max([4, *(len(split(name)) for name in names)])

    def room(self, words: Words) -> str | None:
        return next(filter(None, (self._rooms.get("".join(form)) for form in _forms(words))), None)

    def knows(self, words: Words) -> bool:
        return self._form(words) is not None

    def knows_or_compounds(self, words: Words) -> bool:
        return self.knows(words) or self._head(words) is not None

    def _head(self, words: Words) -> Words | None:
        """The `hook` of `coat hook`: two known nouns make a third, though not if the first is a colour."""
        for cut in range(1, len(words)):
            first = words[:cut]
            if self._form(first) == first and first[0] not in _describing() and self.knows(words[cut:]):
                return words[cut:]
        return None

    def _form(self, words: Words) -> Words | None:
        if len(words) > 1 and words[0] in ("a", "an") and "".join(words) in dictionary().concepts:
            return None  # "a corn" is no acorn
        for form in _forms(words):
            key = "".join(form)
            if key in self._aliases or key in dictionary().concepts or key in self._members:
                return form
        return None

    def noun(self, words: Words) -> Noun:
        if not self.knows(words) and (head := self._head(words)):
            general = self.noun(head)
            name = " ".join([*words[: -len(head)], general.name])
            return Noun(name, general.plural, (), broader=general.categories)
        form = self._form(words) or words
        name, key, known = " ".join(form), "".join(form), dictionary()
        if key in self._aliases:
            meant = [known.find(split(target)) or _key(target) for target in self._aliases[key]]
            return Noun(name, form != words, self._categories(meant, self._members))
        concept = known.concepts.get(key, key)
        return Noun(
            name,
            form != words,
            self._categories([concept], self._members),
            self._categories(known.parts.get(concept, ()), self._members),
            self._categories(() if self._tells_near_apart else known.near.get(concept, ()), self._members),
            self._categories(known.with_kinds([concept]) - {concept}, self._exactly),
        )

    @staticmethod
    def _categories(concepts: Iterable[str], index: Mapping[str, set[str]]) -> tuple[str, ...]:
        return tuple(sorted({category for concept in concepts for category in index.get(concept, ())}))


@lru_cache(maxsize=32)
def lexicon_for(
    categories: frozenset[str], rooms: frozenset[str] = frozenset(), aliases: Aliases = ()
) -> Lexicon:
    return Lexicon(categories, rooms, aliases)
