"""The objects that could fill each role of a plan, best first, by graph queries."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from scenemem.adapters.alfred.grounding import Role
from scenemem.adapters.alfred.mentions import Landmark
from scenemem.adapters.questions import geometry, wording
from scenemem.adapters.questions.graph import Graph, Item
from scenemem.adapters.questions.lexicon import has_trait, is_kind

Point = tuple[float, float]
Misfit = tuple[bool, float]  # whether a thing is elsewhere, and its gap to the landmark

SAME_GAP = 0.05  # metres: objects whose gaps to a landmark differ by less are equally near it
ELSEWHERE = 5.0  # metres beyond the nearest thing that fits the words; a closer fit is not worth that walk
CRAMPED = 0.12  # square metres: a smaller top is full with a lamp and a clock on it
PORTABLE: tuple[Role, ...] = ("target", "container", "knife")


def has_door(category: str) -> bool:
    """Things go on a dresser, not in it, and a box is taken to stand open."""
    return (
        has_trait(category, "closable")
        and not has_trait(category, "keeps_on_top")
        and not is_kind(category, "box")
    )


class Instances:
    """`categories` has each role's stored categories. `notes` collects what had to be assumed."""

    def __init__(
        self, graph: Graph, categories: Mapping[Role, Sequence[str]], landmarks: Mapping[Role, Landmark]
    ) -> None:
        self._categories, self._landmarks = categories, landmarks
        wanted = {
            c for each in (*categories.values(), *(m.categories for m in landmarks.values())) for c in each
        }
        self._items = graph.present(sorted(wanted)) if wanted else []
        self._holders: dict[int, list[tuple[Item, str]]] = defaultdict(list)
        described = {*PORTABLE, *landmarks} & categories.keys()
        if ids := sorted({item.id for role in described for item in self.of(role)}):
            for row in graph.rows("holders", ids=ids):
                self._holders[row["id"]].append((Item(row["thing"]), row["families"][-1]))
        views = sorted({id for item in self._items if (id := item.properties.get("keyframe")) is not None})
        rows = graph.rows("camera_places", ids=views) if views else []
        self._cameras = {row["id"]: (row["x"], row["y"]) for row in rows}
        self.any_placed = any(item.placed for item in self._items)
        self.notes: list[str] = []

    def of(self, role: Role) -> list[Item]:
        return [item for item in self._items if item.category in self._categories[role]]

    def seen_from(self, item: Item) -> Point | None:
        """Where the camera stood for its best view of the item."""
        return self._cameras.get(item.properties.get("keyframe"))

    def shut_in(self, item: Item) -> Item | None:
        holders = self._holders[item.id]
        return next(
            (holder for holder, family in holders if family == "inside" and has_door(holder.category)), None
        )

    def ranked(self, role: Role, here: Point | None) -> list[Item]:
        """By fit to the command's words, then by distance. What is already in place, or cramped, is last."""
        found = self.of(role)
        misfits = self._misfits(found, self._landmarks[role], here) if role in self._landmarks else {}
        goals = self._categories.get("receptacle", ()) if role == "target" else ()

        def rank(item: Item) -> tuple[Misfit, bool, float]:
            arrived = any(holder.category in goals for holder, _ in self._holders[item.id])
            cramped = role in ("receptacle", "surface") and item.placed and item.shape.area < CRAMPED
            return misfits.get(item.id, (True, math.inf)), arrived or cramped, _away(item, here)

        return sorted(found, key=rank)

    def _misfits(self, found: list[Item], landmark: Landmark, here: Point | None) -> dict[int, Misfit]:
        """For the items of which the relation holds, or for all if it holds of none."""
        marks = [item for item in self._items if item.category in landmark.categories]
        if landmark.relation == "farthest":
            if gaps := {i.id: gap for i in found if (gap := _gap(i, marks)) < math.inf}:
                return {id: (False, -gap) for id, gap in gaps.items()}
        elif gaps := {i.id: g for i in found if (g := self._fit(i, landmark.relation, marks)) is not None}:
            nearby = {item.id for item in _nearby([item for item in found if item.id in gaps], here)}
            return {id: (id not in nearby, gap) for id, gap in gaps.items()}
        if found:
            said = {"at": "in or on", "farthest": "away from"}.get(landmark.relation, landmark.relation)
            self.notes.append(f"I know of no {found[0].category} {said} {wording.counted(1, landmark.name)}")
        marks = _nearby(marks, here)
        return {item.id: (False, _gap(item, marks)) for item in found}

    def _fit(self, item: Item, relation: str, marks: list[Item]) -> float | None:
        """The gap to the nearest of the marks, if the relation holds."""
        held = {holder.id for holder, _ in self._holders[item.id]}
        if relation == "at" and any(mark.id in held for mark in marks):
            return 0.0
        close = [mark for mark in _others(item, marks) if geometry.may_reach(item, mark, geometry.NEAR)]
        holds: Callable[[Item], bool] = {
            "at": lambda mark: geometry.gap(item, mark) <= SAME_GAP,
            "near": lambda mark: geometry.is_near(item, mark),
            "under": lambda mark: geometry.is_above(mark, item),
            "above": lambda mark: geometry.is_above(item, mark),
        }[relation]
        return _gap(item, close) if any(map(holds, close)) else None


def _away(item: Item, here: Point | None) -> float:
    return math.dist(here or item.box.center[:2], item.box.center[:2]) if item.placed else math.inf


def _nearby(items: list[Item], here: Point | None) -> list[Item]:
    """In a house, "the mug next to the toaster" is not the one in another kitchen."""
    horizon = min((_away(item, here) for item in items), default=0.0) + ELSEWHERE
    return [item for item in items if _away(item, here) <= horizon]


def _others(item: Item, marks: list[Item]) -> list[Item]:
    return [mark for mark in marks if item.placed and mark.placed and mark.id != item.id]


def _gap(item: Item, marks: list[Item]) -> float:
    """To the nearest of the marks, in steps of `SAME_GAP`."""
    return min(
        (round(geometry.gap(item, mark) / SAME_GAP) for mark in _others(item, marks)), default=math.inf
    )
