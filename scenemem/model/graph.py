"""What a memory gives back: objects, relations and events."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from scenemem.model.box import Box, Vector

Status = Literal["present", "candidate", "gone", "held"]
EventKind = Literal["first_seen", "appeared", "moved", "relabelled", "merged", "gone"]


@dataclass(frozen=True)
class SceneObject:
    """One thing in the scene. Metres, radians and Unix seconds.

    `center` and `size` are None for a thing that was added without a place. `votes` maps each category to
    its weight, heaviest first; `label` is the category as its source spelt it; `properties` are the user's.
    `seen_from` is the 4x4 pose of a camera that saw it well.
    """

    id: int
    category: str
    confidence: float
    votes: Mapping[str, float]
    center: Vector | None
    size: Vector | None
    yaw: float
    observations: int
    first_seen: float
    last_seen: float
    status: Status = "present"
    label: str = ""
    pinned: bool = False
    properties: Mapping[str, Any] = field(default_factory=dict)
    embedding: tuple[float, ...] | None = field(default=None, repr=False)
    seen_from: tuple[tuple[float, ...], ...] | None = field(default=None, repr=False)

    @property
    def box(self) -> Box | None:
        return None if self.center is None or self.size is None else Box(self.center, self.size, self.yaw)


@dataclass(frozen=True, slots=True)
class Relation:
    """`subject` `predicate` `object`, by id. The predicate is the relationship type in lower case."""

    subject: int
    predicate: str
    object: int
    confidence: float = 1.0


@dataclass(frozen=True, slots=True)
class Event:
    """Something that happened to an object. `before` and `after` are its centre, where it had one.

    `previous_category` is set for `relabelled`, and `other_id`, the id that now leads here, for `merged`.
    `before_time` is when it was last seen at `before`, for `moved` and `gone`.
    """

    id: int
    kind: EventKind
    object_id: int
    category: str
    time: float
    revision: int
    before: Vector | None = None
    after: Vector | None = None
    previous_category: str | None = None
    other_id: int | None = None
    before_time: float | None = None


@dataclass(frozen=True)
class Snapshot:
    """The present objects, the structure and the relations at one revision."""

    revision: int
    objects: tuple[SceneObject, ...]
    structure: tuple[SceneObject, ...]
    relations: tuple[Relation, ...]
