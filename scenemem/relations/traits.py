"""What the tables in `tables/` say about a category."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from scenemem.model.categories import STRUCTURE_CATEGORIES

_PLACEMENTS = ("standing_on", "sitting_on", "lying_on")


@dataclass(frozen=True, slots=True)
class Traits:
    """`names` are the tables' names that fit the category, the closest first; none if it is unknown."""

    names: tuple[str, ...]
    structure: bool
    large: bool | None  # the paper's group A; None leaves it to the size
    furniture: bool
    fixture: bool
    deep: bool
    unit: bool
    carrier: bool
    topless: bool
    board: bool
    legged: bool
    soft: bool
    vessel: bool
    enclosure: bool
    placement: str | None
    on_wall: str | None
    on_ceiling: str | None
    hosts: Mapping[str, tuple[str, int]]  # a name it may belong to -> predicate, place in the priority list


@lru_cache(maxsize=4096)
def traits_of(category: str) -> Traits:
    names = tuple(name for name in _readings(category) if name in _known_names())
    name = names[0] if names else ""
    groups, placement, hanging, containers = map(_table, ("groups", "placement", "hanging", "containers"))
    rests = _heading(name, {key: placement[key] for key in _PLACEMENTS})
    furniture = name in groups["furniture"]
    return Traits(
        names=names,
        structure=category in STRUCTURE_CATEGORIES,
        large=True if furniture or name in groups["large"] else False if rests else None,
        furniture=furniture,
        fixture=name in hanging["fixtures"],
        deep=name in hanging["deep"],
        unit=name in groups["units"],
        carrier=name in groups["carriers"],
        topless=name in groups["topless"],
        board=name in groups["boards"],
        legged=name in groups["legged"],
        soft=name in placement["soft"],
        vessel=name in containers["vessels"],
        enclosure=name in containers["enclosures"],
        placement=rests,
        on_wall=_heading(name, hanging["wall"]),
        on_ceiling=_heading(name, hanging["ceiling"]),
        hosts=_hosts(name),
    )


def _readings(category: str) -> Iterator[str]:
    """The whole name, then its ever shorter endings, each also as a singular."""
    words = category.split()
    for start in range(len(words)):
        name = "".join(words[start:])
        yield name
        if name.endswith("ves"):
            yield name[:-3] + "f"
            yield name[:-3] + "fe"
        if name.endswith("es"):
            yield name[:-2]
        if name.endswith("s"):
            yield name[:-1]


def _heading(name: str, lists: Mapping[str, list[str]]) -> str | None:
    return next((heading for heading, names in lists.items() if name in names), None)


def _host_tables() -> dict[str, Mapping[str, list[str]]]:
    return _table("parts") | {key: _table("hanging")[key] for key in ("hanging_on", "embedded_on")}


def _hosts(name: str) -> dict[str, tuple[str, int]]:
    listed = [
        (host, predicate) for predicate, table in _host_tables().items() for host in table.get(name, ())
    ]
    return {host: (predicate, place) for place, (host, predicate) in enumerate(listed)}


@cache
def _table(name: str) -> dict[str, Any]:
    text = files(__package__).joinpath(f"tables/{name}.toml").read_text(encoding="utf-8")
    return _without_spaces(tomllib.loads(text))


def _without_spaces(value: Any) -> Any:
    """Sources disagree on `countertop` and `counter top`."""
    if isinstance(value, dict):
        return {_without_spaces(key): _without_spaces(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_spaces(item) for item in value]
    return value.replace(" ", "")


@cache
def _known_names() -> frozenset[str]:
    tables = map(_table, ("groups", "placement", "hanging", "containers", "parts"))
    return frozenset(_listed(tables)).union(*_host_tables().values())


def _listed(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, str):
            yield value
        else:
            yield from _listed(value.values() if isinstance(value, dict) else value)
