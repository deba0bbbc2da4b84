"""`ground`: a command in plain English, as a task, objects of the memory and a plan."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from scenemem.adapters.alfred import tasks
from scenemem.adapters.alfred.approach import approach
from scenemem.adapters.alfred.grounding import Grounding, NotSeen, Role
from scenemem.adapters.alfred.instances import Instances, Point
from scenemem.adapters.alfred.inventory import Inventory, inventory_of
from scenemem.adapters.alfred.mentions import Mentions, read_mentions
from scenemem.adapters.alfred.names import names_of
from scenemem.adapters.alfred.network import Network, shipped
from scenemem.adapters.alfred.parser import parse
from scenemem.adapters.alfred.plan import TREATMENTS, Planner
from scenemem.adapters.alfred.tasks import Arguments
from scenemem.adapters.questions.graph import Graph, Item
from scenemem.adapters.questions.viewpoint import read_viewpoint
from scenemem.adapters.questions.vocabulary import read_vocabulary, remember
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.spatial.maps import Maps
from scenemem.spatial.paths import Path

if TYPE_CHECKING:
    from scenemem.memory import SceneMemory

MAX_LENGTH = 500  # characters, of the command and of each step
MAX_STEPS = 30  # ALFRED's longest episodes have 19
MOST_LIKELY = 3  # kinds of place to look in
KNIVES = ("knife", "butter knife")
SURFACES = ("counter top", "dining table", "side table", "coffee table", "desk")  # to put the knife down on

_maps: "WeakKeyDictionary[SceneMemory, tuple[int, Maps]]" = WeakKeyDictionary()


def ground(
    memory: "SceneMemory",
    command: str,
    *,
    steps: Sequence[str] | None = None,
    start: Frame | ArrayLike | None = None,
    maps: Maps | None = None,
    parser: Network | None = None,
) -> Grounding:
    """Ground a command such as "Put a clean mug on the desk", or raise `NotUnderstood`.

    `steps` are step-by-step instructions for the same task. `start` is where the robot stands: (x, y), a
    frame or a 4x4 camera-to-world pose; by default, where the last frame was taken. `maps` are those
    for your robot's size, from `memory.maps(radius, height)`. `parser` is a `Network` that you trained.
    """
    steps, here = _checked(command, steps), None if start is None else _point(start)
    network = parser or shipped()
    task = memory.consistent(lambda: _Task(Graph(memory), network, command, steps))
    remember(memory, task.vocabulary)
    arguments, names = task.arguments, {role: needed[0] for role, needed in task.needs.items()}
    planner = _planner(task.instances, names, here, cache(lambda: maps or _current_maps(memory)))
    planner.plan(arguments.task_type, slicing=task.slicing, in_hand=task.in_hand)
    called = {
        role: _stored_name(name, task.stored[role], planner.chosen[role])
        for role, name in task.classes.items()
    }
    return Grounding(
        task_type=arguments.task_type,
        target=called["target"],
        receptacle=called.get("receptacle"),
        container=called.get("container"),
        toggle=called.get("toggle"),
        sliced=arguments.sliced,
        objects={role: tuple(item.scene_object() for item in planner.chosen[role]) for role in task.needs},
        plan=tuple(planner.steps),
        not_seen=tuple(
            _not_seen(role, names[role], task.graph, task.inventory, network)
            for role in dict.fromkeys(planner.lacking)
        ),
        notes=tuple(dict.fromkeys(_assumptions(task.classes, called, task.mentions) + task.instances.notes)),
        confidence=task.confidence,
    )


class _Task:
    """What a command asks for, and the objects that could serve, all read at one revision."""

    def __init__(self, graph: Graph, network: Network, command: str, steps: Sequence[str]) -> None:
        self.graph, self.vocabulary = graph, read_vocabulary(graph)
        self.inventory = inventory = inventory_of(self.vocabulary.categories)
        self.arguments, self.confidence = arguments, _ = parse(network, command, steps, inventory)
        roles: tuple[Role, ...] = ("target", "receptacle", "container", "toggle")
        self.classes = {role: name for role in roles if (name := getattr(arguments, role))}
        sentences = [network.vocabulary.mended(text) for text in (command, *steps)]
        self.mentions = read_mentions(sentences, self.classes, inventory)
        slices = inventory.slices(arguments.target) if arguments.sliced else ()
        slices = slices if slices and graph.present(slices) else ()
        self.slicing = arguments.sliced and not slices
        self.needs = _needs(arguments, self.classes, self.slicing)
        self.stored = {
            role: [c for name in names for c in inventory.stored(name)] for role, names in self.needs.items()
        }
        targets = list(slices) or self.stored["target"]
        self.instances = Instances(graph, self.stored | {"target": targets}, self.mentions.landmarks)
        self.in_hand = None if self.slicing or self.instances.of("target") else _in_hand(graph, targets)


def _checked(command: object, steps: object) -> tuple[str, ...]:
    if not isinstance(steps, list | tuple | None):
        raise InputError(f"steps must be a list of sentences, got {type(steps).__name__}")
    steps = tuple(steps or ())
    if len(steps) > MAX_STEPS:
        raise InputError(f"a command may have {MAX_STEPS} steps, got {len(steps)}")
    for what, text in (("a command", command), *(("a step", step) for step in steps)):
        if not isinstance(text, str):
            raise InputError(f"{what} must be text, got {type(text).__name__}")
        if len(text) > MAX_LENGTH:
            raise InputError(f"{what} may have {MAX_LENGTH} characters, got {len(text)}")
    return tuple(step for step in steps if step.strip())


def _point(start: Frame | ArrayLike) -> Point:
    try:
        given = np.asarray(start.pose if isinstance(start, Frame) else start)
        x, y, _ = read_viewpoint(np.append(given, 0.0) if given.shape == (2,) else given).position
    except ValueError as error:
        raise InputError(
            f"start must be a finite (x, y), a Frame or a 4x4 camera-to-world pose, got {start!r:.80}"
        ) from error
    return x, y


def _planner(
    instances: Instances, names: Mapping[Role, str], start: Point | None, maps: Callable[[], Maps]
) -> Planner:
    """Maps are made only if some object has a place."""
    if start is None and instances.any_placed and (pose := maps().pose) is not None:
        start = _point(pose)

    @cache
    def find_path(here: Point, item: Item) -> Path | None:
        door = instances.shut_in(item)
        outer = door.scene_object() if door else None
        return approach(maps(), here, item.scene_object(), instances.seen_from(item), outer)

    return Planner(instances, names, start, find_path)


def _current_maps(memory: "SceneMemory") -> Maps:
    """Working out the grids takes longer than all the rest, so they are kept until the memory changes."""
    revision, known = memory.revision, _maps.get(memory)
    if known is None or known[0] != revision:
        known = _maps[memory] = revision, memory.maps()
    return known[1]


def _needs(arguments: Arguments, classes: Mapping[Role, str], slicing: bool) -> dict[Role, tuple[str, ...]]:
    """The classes that can fill each role of the plan."""
    needs: dict[Role, tuple[str, ...]] = {role: (name,) for role, name in classes.items()}
    if slicing:
        needs |= {"knife": KNIVES, "surface": SURFACES}
    if arguments.task_type in TREATMENTS:
        needs["appliance"] = TREATMENTS[arguments.task_type][1:]
    return needs


def _in_hand(graph: Graph, categories: Sequence[str]) -> Item | None:
    return next(iter(graph.items("held_of_category", "held", categories=list(categories))), None)


def _stored_name(name: str, stored: Sequence[str], chosen: Sequence[Item]) -> str:
    return (
        name if name in stored else next((item.category for item in chosen if item.category in stored), name)
    )


def _assumptions(classes: Mapping[Role, str], called: Mapping[Role, str], mentions: Mentions) -> list[str]:
    notes = []
    for role, name in classes.items():
        word = mentions.words.get(role)
        if word is None:
            notes.append(f"the {called[role]} is a guess: the command does not name it")
        elif word not in (*names_of(name), name.split()[-1], called[role]):
            notes.append(f"I took {word!r} to mean the {called[role]}")
    return notes


def _not_seen(role: Role, name: str, graph: Graph, inventory: Inventory, network: Network) -> NotSeen:
    if name not in tasks.TARGETS:
        return NotSeen(role, name)
    counts = network.found_at[tasks.TARGETS.index(name)]
    usual = [tasks.RECEPTACLES[index] for index in np.argsort(-counts, kind="stable") if counts[index]]
    here = list(dict.fromkeys(category for each in usual for category in inventory.stored(each)))[
        :MOST_LIKELY
    ]
    places = sorted(
        graph.present(here), key=lambda p: (bool(p.properties.get("seen_inside")), here.index(p.category))
    )
    return NotSeen(
        role, name, tuple(here or usual[:MOST_LIKELY]), tuple(place.scene_object() for place in places)
    )
