"""The sub-goals of each task, with an object and a path for each."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from scenemem.adapters.alfred import tasks
from scenemem.adapters.alfred.grounding import Action, Role, Step
from scenemem.adapters.alfred.instances import Instances, Point, has_door
from scenemem.adapters.questions.graph import Item
from scenemem.spatial.paths import Path

TREATMENTS: dict[str, tuple[Action, str]] = {
    tasks.CLEAN: ("clean", "sink basin"),
    tasks.HEAT: ("heat", "microwave"),
    tasks.COOL: ("cool", "fridge"),
}
MOST_TRIED = 4  # objects for one role, in search of one that can be reached

FindPath = Callable[[Point, Item], Path | None]


class Planner:
    """`names` has each role's category, for steps whose object has not been seen."""

    def __init__(
        self, instances: Instances, names: Mapping[Role, str], start: Point | None, find_path: FindPath
    ) -> None:
        self._instances, self._names, self._here, self._find_path = instances, names, start, find_path
        self.steps: list[Step] = []
        self.chosen: dict[Role, list[Item]] = defaultdict(list)
        self.lacking: list[Role] = []

    def plan(self, task: str, *, slicing: bool, in_hand: Item | None) -> None:
        if in_hand:
            self.chosen["target"].append(in_hand)
        elif slicing:
            self._slice()
        else:
            self._do("target", self._go_to_new("target"), "pick up")
        if task in TREATMENTS:
            self._add(TREATMENTS[task][0], "appliance", self._go_to_new("appliance"))
        if task == tasks.STACK:
            self._do("container", self._go_to_new("container"), "put", "pick up")
        if task == tasks.LOOK:
            self._add("toggle", "toggle", self._go_to_new("toggle"))
            return
        place = self._go_to_new("receptacle")
        self._put("receptacle", place)
        if task == tasks.PLACE_TWO:
            first = next(iter(self.chosen["target"]), None)
            self._do(
                "target", self._go_to("target", first) if slicing else self._go_to_new("target"), "pick up"
            )
            self._put("receptacle", self._go_to("receptacle", place))

    def _slice(self) -> None:
        self._do("knife", self._go_to_new("knife"), "pick up")
        whole = self._go_to_new("target")
        self._do("target", whole, "slice")
        self._put("surface", self._go_to_new("surface"))
        self._do("target", self._go_to("target", whole), "pick up")

    def _go_to_new(self, role: Role) -> Item | None:
        """The best object for the role that the plan has not used, and that can be reached if any can."""
        used = {item.id for each, items in self.chosen.items() if each in (role, "target") for item in items}
        ranked = [item for item in self._instances.ranked(role, self._here) if item.id not in used]
        if not ranked:
            self.lacking.append(role)
            return self._go_to(role, None)
        item = next((item for item in ranked[:MOST_TRIED] if self._path(item)), ranked[0])
        self.chosen[role].append(item)
        return self._go_to(role, item)

    def _path(self, item: Item) -> Path | None:
        return self._find_path(self._here, item) if self._here and item.placed else None

    def _go_to(self, role: Role, item: Item | None) -> Item | None:
        if item is None:
            self._add("go to", role, None)
            return None
        goal, path = self._instances.shut_in(item) or item, self._path(item)
        self.steps.append(Step("go to", goal.category, goal.scene_object(), path))
        if path:
            self._here = float(path.points[-1][0]), float(path.points[-1][1])
        return item

    def _do(self, role: Role, item: Item | None, *actions: Action) -> None:
        door = item and self._instances.shut_in(item)
        if door:
            self._add("open", role, door)
        for action in actions:
            self._add(action, role, item)
        if door:
            self._add("close", role, door)

    def _put(self, role: Role, place: Item | None) -> None:
        shut = has_door(place.category if place else self._names[role])
        actions: tuple[Action, ...] = ("open", "put", "close") if shut else ("put",)
        self._do(role, place, *actions)

    def _add(self, action: Action, role: Role, item: Item | None) -> None:
        self.steps.append(
            Step(action, item.category, item.scene_object()) if item else Step(action, self._names[role])
        )
