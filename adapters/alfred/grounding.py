"""What `ground` gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from scenemem.adapters.questions import wording
from scenemem.model.graph import SceneObject
from scenemem.spatial.paths import Path

Action = Literal["go to", "open", "close", "pick up", "slice", "clean", "heat", "cool", "put", "toggle"]
Role = Literal["target", "receptacle", "container", "toggle", "knife", "surface", "appliance"]

_PHRASES = {"put": "put it in or on", "clean": "clean it in", "heat": "heat it in", "cool": "cool it in"}


@dataclass(frozen=True)
class Step:
    """One sub-goal. For `put`, `clean`, `heat` and `cool`, the object is where that is done to what is held.

    `object` is None if the memory has not seen one. Only `go to` has a `path`, and only if a way is known.
    """

    action: Action
    category: str
    object: SceneObject | None = field(default=None, repr=False)
    path: Path | None = field(default=None, repr=False)

    def __str__(self) -> str:
        which = "not seen" if self.object is None else f"id {self.object.id}"
        way = "" if self.path is None else f", {self.path.length:.1f} m"
        return f"{_PHRASES.get(self.action, self.action)} the {self.category} ({which}{way})"


@dataclass(frozen=True)
class NotSeen:
    """Something that the plan needs and the memory lacks.

    `likely` has the kinds of place where such things are found, likeliest first, and `places` this memory's
    objects of those kinds.
    """

    role: Role
    category: str
    likely: tuple[str, ...] = ()
    places: tuple[SceneObject, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        hint = f"; try the {wording.listed(self.likely, 'or')}" if self.likely else ""
        return f"not seen: {self.category}{hint}"


@dataclass(frozen=True)
class Grounding:
    """ALFRED's arguments as the memory's categories, the objects meant, and the sub-goals in order.

    `objects` maps each role in the plan to its objects: two targets for `pick_two_obj_and_place`, and fewer
    where `not_seen` says so. `confidence` is the parser's probability for all the arguments together.
    `notes` say what was assumed.
    """

    task_type: str
    target: str
    receptacle: str | None
    container: str | None
    toggle: str | None
    sliced: bool
    objects: Mapping[Role, tuple[SceneObject, ...]] = field(repr=False)
    plan: tuple[Step, ...] = field(repr=False)
    not_seen: tuple[NotSeen, ...]
    notes: tuple[str, ...]
    confidence: float

    def __str__(self) -> str:
        named = ((key, getattr(self, key)) for key in ("target", "container", "receptacle", "toggle"))
        arguments = [f"{key} {value}" for key, value in named if value] + ["sliced"] * self.sliced
        lines = [f"{self.task_type}: {', '.join(arguments)}"]
        lines += [f"{number:2}. {step}" for number, step in enumerate(self.plan, 1)]
        return "\n".join([*lines, *map(str, self.not_seen), *(f"note: {note}" for note in self.notes)])
