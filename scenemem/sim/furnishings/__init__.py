"""The tables that generated rooms are furnished from: a catalogue, and one file for each kind of room."""

from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec

from scenemem.model.box import Box, Vector
from scenemem.sim.room import Thing


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Member(_Table, frozen=True):
    """A thing, or a row of `count` things `step` apart, in its group. Metres.

    The group's wall runs along x and the room lies towards y. `x` is the thing's middle, `y` its gap from
    the wall, and `z` its bottom: by default its parent's top, or the floor. `size` is width, depth and
    height. It faces the room unless turned by `turn` degrees, counter-clockwise. `parent` is the category
    of the latest member that it is on or in. With `arms`, it is an L with arms of that depth.
    """

    a: str
    x: float = 0.0
    y: float = 0.0
    z: float | None = None
    size: Vector | None = None
    turn: Literal[-90, 0, 90, 180] = 0
    parent: str | None = None
    count: int = 1
    step: Vector = (0.0, 0.0, 0.0)
    arms: float | None = None
    open: bool = False
    chance: float = 1.0


class Group(_Table, frozen=True):
    """Things that are placed as one, with `clear` metres kept free before them.

    In a `corner`, the second wall is at x = 0. `opposite` is across the room from the group before.
    """

    members: tuple[Member, ...]
    where: Literal["wall", "outer wall", "corner", "opposite", "anywhere"] = "wall"
    clear: float = 0.7
    chance: float = 1.0


class Small(_Table, frozen=True):
    """A loose thing, and the categories that it may lie on or in."""

    a: str
    on: tuple[str, ...]


class Furnishing(_Table, frozen=True):
    """One kind of room: ranges of square metres and of things, which `sometimes` fills up to."""

    area: tuple[float, float]
    things: tuple[int, int]
    groups: tuple[Group, ...]
    always: tuple[Small, ...]
    sometimes: tuple[Small, ...]


class Rest(_Table, frozen=True):
    levels: tuple[float, ...] = ()
    inset: Vector = (0.03, 0.03, 0.03)
    roof: bool = False


class Catalogue(_Table, frozen=True):
    openable: frozenset[str]
    moveable: frozenset[str]
    receptacles: frozenset[str]
    fixed: dict[str, Vector]
    pickupable: dict[str, Vector]
    rests: dict[str, Rest]

    def size(self, category: str) -> Vector:
        """Width, depth and height."""
        return self.fixed.get(category) or self.pickupable[category]

    def thing(self, name: str, category: str, box: Box, parent: Thing | None = None) -> Thing:
        """A thing whose front is on the x axis of `box`."""
        return Thing(
            name,
            category,
            box,
            facing=box.yaw,
            parents=() if parent is None else (parent.name,),
            openable=category in self.openable,
            pickupable=category in self.pickupable,
            moveable=category in self.moveable,
            receptacle=category in self.receptacles,
        )


def _read(name: str) -> bytes:
    return files(__name__).joinpath(f"{name.replace(' ', '_')}.toml").read_bytes()


@cache
def catalogue() -> Catalogue:
    return msgspec.toml.decode(_read("catalogue"), type=Catalogue)


@cache
def furnishing(kind: str) -> Furnishing:
    return msgspec.toml.decode(_read(kind), type=Furnishing)
