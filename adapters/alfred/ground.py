"""`ground`: a command in plain English, as a task, objects of the memory and a plan."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from scenemem.memory import SceneMemory

MAX_LENGTH = 500  # characters, of the command and of each step
MAX_STEPS = 30  # ALFRED's longest episodes have 19
MOST_LIKELY = 3  # kinds of place to look in
KNIVES = ("knife", "butter knife")
SURFACES = ("counter top", "dining table", "side table", "coffee table", "desk")  # to put the knife down on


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
    network, graph = parser or shipped(), Graph(memory)
    vocabulary = memory.consistent(lambda: read_vocabulary(Graph(memory)))
    remember(memory, vocabulary)
    inventory = inventory_of(vocabulary.categories)
    arguments, confidence = parse(network, command, steps, inventory)
    roles: tuple[Role, ...] = ("target", "receptacle", "container", "toggle")
    classes = {role: name for role in roles if (name := getattr(arguments, role))}
    mentions = read_mentions(
        [network.vocabulary.mended(text) for text in (command, *steps)], classes, inventory
    )
    slices = inventory.slices(arguments.target) if arguments.sliced else ()
    slices = slices if slices and graph.present(slices) else ()
    slicing = arguments.sliced and not slices
    needs = _needs(arguments, classes, slicing)
    stored = {role: [c for name in names for c in inventory.stored(name)] for role, names in needs.items()}
    instances = Instances(graph, stored | ({"target": list(slices)} if slices else {}), mentions.landmarks)
    in_hand = None if slicing or instances.of("target") else _in_hand(graph, slices or stored["target"])
    names = {role: needed[0] for role, needed in needs.items()}
    planner = _planner(instances, names, here, cache(lambda: maps or memory.maps()))
    planner.plan(arguments.task_type, slicing=slicing, in_hand=in_hand)
    called = {role: _stored_name(name, stored[role], planner.chosen[role]) for role, name in classes.items()}
    return Grounding(
        task_type=arguments.task_type,
        target=called["target"],
        receptacle=called.get("receptacle"),
        container=called.get("container"),
        toggle=called.get("toggle"),
        sliced=arguments.sliced,
        objects={role: tuple(item.scene_object() for item in planner.chosen[role]) for role in needs},
        plan=tuple(planner.steps),
        not_seen=tuple(
            _not_seen(role, names[role], graph, inventory, network) for role in dict.fromkeys(planner.lacking)
        ),
        notes=tuple(dict.fromkeys(_assumptions(classes, called, mentions) + instances.notes)),
        confidence=confidence,
    )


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
    return Planner(
        instances, names, start, cache(lambda here, item: approach(maps(), here, item.scene_object()))
    )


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
