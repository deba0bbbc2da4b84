"""ALFRED's classes among the categories of one memory."""

from collections.abc import Iterable
from functools import cache, lru_cache

from scenemem.adapters.alfred import tasks
from scenemem.adapters.alfred.names import names_of
from scenemem.adapters.questions.lexicon import dictionary, lexicon_for
from scenemem.adapters.questions.words import split

FEW_CLASSES, MANY_CLASSES = 6, 14  # ALFRED's barest rooms hold about as many as the second
ENOUGH_OF_A_KIND = 4  # classes of furniture, or of loose things


def _concept(name: str) -> str:
    return dictionary().find(split(name)) or "".join(split(name))


@cache
def _classes() -> dict[str, str]:
    return {_concept(name): name for name in tasks.CLASSES}


class Inventory:
    """`own` has the categories that are a class or a kind of it (`couch` for sofa).

    `stand_ins` has those that may be it (`table` for side table), where there is none of its own.
    """

    def __init__(self, categories: frozenset[str]) -> None:
        self.categories, self.lexicon = categories, lexicon_for(categories)
        self.own: dict[str, tuple[str, ...]] = {}
        self.stand_ins: dict[str, tuple[str, ...]] = {}
        for name in tasks.CLASSES:
            noun = self.lexicon.noun(split(name))
            if own := self._not_others(name, noun.categories):
                self.own[name] = own
                continue
            named = [c for other in names_of(name) for c in self.lexicon.noun(split(other)).categories]
            if stand_ins := self._not_others(name, [*named, *noun.broader]):
                self.stand_ins[name] = stand_ins

    def _not_others(self, name: str, found: Iterable[str]) -> tuple[str, ...]:
        """A butter knife is a knife, but to ALFRED it is a class of its own."""
        return tuple(
            sorted({c for c in found if _classes().get(_concept(c), name) == name} & self.categories)
        )

    def stored(self, name: str) -> tuple[str, ...]:
        return self.own.get(name) or self.stand_ins.get(name, ())

    def slices(self, name: str) -> tuple[str, ...]:
        return tuple(sorted(self.categories & {f"{name} sliced", f"sliced {name}", f"{name} slice"}))

    def fullness(self, *, furniture: bool) -> float:
        """From 0 for a few things to 1 for a whole room's worth: how much it means that a class is absent.

        A list of loose things says nothing of the furniture, nor a list of furniture of what lies on it.
        """
        overall = (len(self.own) - FEW_CLASSES) / (MANY_CLASSES - FEW_CLASSES)
        of_kind = (
            len(self.own.keys() & (tasks.RECEPTACLES if furniture else tasks.TARGETS)) / ENOUGH_OF_A_KIND
        )
        return min(max(overall, 0.0), of_kind, 1.0)


@lru_cache(maxsize=64)
def inventory_of(categories: frozenset[str]) -> Inventory:
    return Inventory(categories)
