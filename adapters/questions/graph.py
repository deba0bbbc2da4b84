"""Reads the graph for one question, by the statements in cypher/questions/."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from scenemem.cypher import statement
from scenemem.fusion.public import BOX_KEYS, RESERVED_KEYS
from scenemem.model.box import Box
from scenemem.model.categories import STRUCTURE_CATEGORIES
from scenemem.model.graph import SceneObject, Status
from scenemem.model.protocols import Body
from scenemem.model.squares import squares_about
from scenemem.relations.shape import Shape

Row = dict[str, Any]

_NO_POINTS = np.empty((0, 3), np.float32)


class Queryable(Protocol):
    @property
    def scene(self) -> str: ...

    def query(self, cypher: str, params: dict[str, Any] | None = None, /) -> list[Row]: ...

    def consistent[T](self, read: Callable[[], T], /) -> T: ...


class Item:
    """An object, floor or wall, from its node's properties."""

    def __init__(self, properties: Mapping[str, Any], status: Status = "present") -> None:
        self.properties, self.status = properties, status
        self.id: int = properties["id"]
        self.category: str = properties["category"]
        self.is_structure = self.category in STRUCTURE_CATEGORIES and "confidence" not in properties
        self.placed = properties.get("x") is not None

    @cached_property
    def box(self) -> Box:
        x, y, z, length, width, height, yaw = (self.properties.get(key) or 0.0 for key in BOX_KEYS)
        return Box((x, y, z), (length, width, height), yaw)

    @cached_property
    def shape(self) -> Shape:
        return Shape(Body(self.id, self.category, self.box, _NO_POINTS, 0.0))

    def scene_object(self) -> SceneObject:
        get = self.properties.get
        return SceneObject(
            id=self.id,
            category=self.category,
            confidence=get("confidence", 1.0),
            votes=dict(zip(get("vote_labels", ()), get("vote_scores", ()), strict=False)),
            center=self.box.center if self.placed else None,
            size=self.box.size if self.placed else None,
            yaw=self.box.yaw,
            observations=get("observations", 0),
            first_seen=get("first_seen", 0.0),
            last_seen=get("last_seen", 0.0),
            status=self.status,
            label=get("label", ""),
            pinned=get("pinned", False),
            properties={key: value for key, value in self.properties.items() if key not in RESERVED_KEYS},
            embedding=tuple(get("embedding", ())) or None,
        )


def distinct(found: Iterable[Item]) -> list[Item]:
    return sorted({item.id: item for item in found}.values(), key=lambda item: item.id)


class Graph:
    """`cypher` and `parameters` are those of the last statement that was not run `aside`."""

    def __init__(self, memory: Queryable) -> None:
        self.memory = memory
        self._rows: dict[str, list[Row]] = {}
        self.cypher = ""
        self.parameters: dict[str, Any] = {}

    def rows(self, name: str, *, aside: bool = False, **parameters: Any) -> list[Row]:
        cypher, key = statement(f"questions/{name}"), f"{name}{parameters!r}"
        if not aside:
            self.cypher, self.parameters = cypher, {"scene": self.memory.scene, **parameters}
        if key not in self._rows:
            self._rows[key] = self.memory.query(cypher, parameters)
        return self._rows[key]

    def items(
        self, name: str, status: Status = "present", *, aside: bool = False, **parameters: Any
    ) -> list[Item]:
        return distinct(Item(row["thing"], status) for row in self.rows(name, aside=aside, **parameters))

    def present(self, categories: Sequence[str] | None) -> list[Item]:
        """The objects and structure of these categories; for None, every object."""
        if categories is None:
            return self.items("all_objects")
        structure = [category for category in categories if category in STRUCTURE_CATEGORIES]
        found = self.items("objects_of_category", categories=list(categories))
        if structure:
            found += self.items("structure_of_category", categories=structure)
        return distinct(found)

    def in_reach(self, x: float, y: float, radius: float, *, aside: bool = False) -> list[Item]:
        """At least the objects that come within `radius` of a place."""
        squares = squares_about(x, y, radius)
        if squares is None:
            return [item for item in self.items("all_objects", aside=aside) if item.placed]
        return self.items("objects_in_reach", aside=aside, squares=squares, x=x, y=y, radius=radius)

    def events(self, kinds: Sequence[str], since: float, categories: Sequence[str] | None) -> list[Row]:
        if categories is None:
            return self.rows("events", kinds=kinds, since=since)
        return self.rows("events_of_category", kinds=kinds, since=since, categories=sorted(set(categories)))

    def absent(self, categories: Sequence[str] | None, *, aside: bool = True) -> list[Item]:
        found = []
        for status in ("held", "gone"):
            if categories is None:
                found += self.items(f"all_{status}", status, aside=aside)
            elif categories:
                found += self.items(f"{status}_of_category", status, aside=aside, categories=list(categories))
        return distinct(found)
