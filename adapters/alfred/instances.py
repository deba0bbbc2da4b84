"""The objects that could fill each role of a plan, best first, by graph queries."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from scenemem.adapters.alfred.grounding import Role
from scenemem.adapters.alfred.mentions import Landmark
from scenemem.adapters.questions import geometry, wording
from scenemem.adapters.questions.graph import Graph, Item
from scenemem.adapters.questions.lexicon import has_trait, is_kind

Point = tuple[float, float]

SAME_GAP = 0.05  # metres: objects whose gaps to a landmark differ by less are equally near it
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
        misfit = self._misfits(found, self._landmarks[role]) if role in self._landmarks else {}
        goals = self._categories.get("receptacle", ()) if role == "target" else ()

        def rank(item: Item) -> tuple[float, bool, float]:
            arrived = any(holder.category in goals for holder, _ in self._holders[item.id])
            away = math.dist(here or item.box.center[:2], item.box.center[:2]) if item.placed else math.inf
            cramped = role in ("receptacle", "surface") and item.placed and item.shape.area < CRAMPED
            return misfit.get(item.id, 0.0), arrived or cramped, away

        return sorted(found, key=rank)

    def _misfits(self, found: list[Item], landmark: Landmark) -> dict[int, float]:
        marks = [item for item in self._items if item.category in landmark.categories]
        fits = {item.id: self._fit(item, landmark.relation, marks) for item in found}
        if found and not any(holds for holds, _ in fits.values()):
            said = {"at": "in or on", "farthest": "away from"}.get(landmark.relation, landmark.relation)
            self.notes.append(f"I know of no {found[0].category} {said} {wording.counted(1, landmark.name)}")
        best = any(holds for holds, _ in fits.values())
        return {id: math.inf if best and not holds else gap for id, (holds, gap) in fits.items()}

    def _fit(self, item: Item, relation: str, marks: list[Item]) -> tuple[bool, float]:
        """Whether the relation holds, and how far the item is from the nearest of the marks."""
        held = {holder.id for holder, _ in self._holders[item.id]}
        if relation == "at" and any(mark.id in held for mark in marks):
            return True, 0.0
        marks = [mark for mark in marks if mark.placed and mark.id != item.id]
        if not (marks and item.placed):
            return False, math.inf
        gap = min(geometry.gap(item, mark) for mark in marks)
        holds = {
            "at": gap <= SAME_GAP,
            "near": gap <= geometry.NEAR,
            "farthest": True,
            "under": any(geometry.is_above(mark, item) for mark in marks),
            "above": any(geometry.is_above(item, mark) for mark in marks),
        }[relation]
        return holds, round(gap / SAME_GAP) * (-1 if relation == "farthest" else 1)
