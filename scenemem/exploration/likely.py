"""Where a kind of thing is usually kept."""

import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from scenemem.model.graph import SceneObject


def is_a(category: str, name: str) -> bool:
    """A `wine bottle` is a `bottle`, and a `counter top` a `countertop`."""
    words, name = category.split(), name.replace(" ", "")
    return any("".join(words[start:]) == name for start in range(len(words)))


def sought_in(objects: Iterable[SceneObject], find: str) -> list[SceneObject]:
    return [each for each in objects if is_a(each.category, find)]


@cache
def holders_of(category: str) -> tuple[str, ...]:
    """The likeliest first; none for a category that the table does not know."""
    text = files(__package__).joinpath("likely.toml").read_text(encoding="utf-8")
    fits = [
        (name, row)
        for row in tomllib.loads(text)["usually"]
        for name in row["things"]
        if is_a(category, name)
    ]
    return tuple(max(fits, key=lambda fit: len(fit[0]))[1]["at"]) if fits else ()
