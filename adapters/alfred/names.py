"""What ALFRED's classes are called, and which are taken for each other."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from scenemem.adapters.questions.words import items


@cache
def phrases() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "data" / "phrases.toml").read_text(encoding="utf-8"))


@cache
def names_of(name: str) -> tuple[str, ...]:
    return (name, *items(phrases()["names"].get(name, "")))


@cache
def alike(name: str, how: Literal["alike", "same"] = "alike") -> frozenset[str]:
    groups = map(items, phrases()["classes"][how])
    return frozenset(other for group in groups if name in group for other in group) - {name}
