"""Carries out a plan in a simulated room, knowing only the plan and the memory, and judges the result."""

import math
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from scenemem.adapters.alfred import tasks
from scenemem.adapters.alfred.grounding import Step
from scenemem.adapters.alfred.tasks import Arguments
from scenemem.model.arrays import Array
from scenemem.model.axes import camera_pose, heading_and_pitch
from scenemem.model.graph import SceneObject
from scenemem.sim import grid, metrics, placing
from scenemem.sim.actions import Refused, Verb
from scenemem.sim.household import Household
from scenemem.sim.raycast_env import CAMERA_HEIGHT
from scenemem.sim.render import Renderer
from scenemem.sim.room import Room, Thing, footprint_covers

STATES = {tasks.CLEAN: "clean", tasks.HEAT: "hot", tasks.COOL: "cold"}
CAMERA = (300, 300, 90.0)  # width, height and field of view, as in ALFRED
SAMPLED_EVERY = 0.02  # metres along a path


def collides(room: Room, points: Array, radius: float = grid.AGENT_RADIUS) -> bool:
    """Whether a robot on these corners would touch a wall or the box of a thing."""
    legs = [np.linspace(a, b, math.ceil(math.dist(a, b) / SAMPLED_EVERY) + 1) for a, b in pairwise(points)]
    samples = np.concatenate([points, *legs])
    solids = [*room.fixtures, *(box for wall in room.walls for box in wall.solids(room.ceiling_height))]
    return not grid.clear_of(room.things, samples, radius).all() or any(
        footprint_covers(box, samples, radius).any() for box in solids if box.bottom < grid.AGENT_HEIGHT
    )


class Robot:
    """It follows each path exactly. It can act on the thing at an object's place, if in view and in reach.

    `objects` are the memory's, in which it looks up the tap of a sink. `treated` has each name and state
    that a treatment brought about.
    """

    def __init__(self, room: Room, objects: Sequence[SceneObject], seed: int = 0) -> None:
        self.world = Household(room, np.random.default_rng(seed))
        self.treated: set[tuple[str, str]] = set()
        self._objects = objects
        self._names: dict[int, str] = {}
        self._pose = np.eye(4)

    def do(self, step: Step) -> None:
        """Raises Refused, with the reason, where the step cannot be done."""
        if step.object is None:
            raise Refused(f"no {step.category} was seen")
        if step.action == "go to":
            if step.path is None:
                raise Refused(f"no way to the {step.category} is known")
            self._pose = camera_pose(
                (*step.path.points[-1], CAMERA_HEIGHT), *heading_and_pitch(step.path.pose)
            )
            return
        name = self._name(step.object)
        match step.action:
            case "clean" | "heat" | "cool":
                self._treat(step.action, name, step.object)
            case "toggle":
                self._act("turn on", name)
            case _:
                self._act(step.action, name)

    def _treat(self, action: str, place: str, appliance: SceneObject) -> None:
        if not self.world.held:
            raise Refused("the hand is empty")
        load = self.world.held[0].name
        moves: list[tuple[Verb, str]]
        if action == "clean":
            tap = self._name(self._tap(appliance))
            moves = [("put", place), ("turn on", tap), ("turn off", tap), ("pick up", load)]
        else:
            run: list[tuple[Verb, str]] = (
                [("turn on", place), ("turn off", place)] if action == "heat" else []
            )
            moves = [("open", place), ("put", place), ("close", place), *run]
            moves += [("open", place), ("pick up", load), ("close", place)]
        for verb, name in moves:
            self._act(verb, name)
        self.treated.update((load, state) for state in self.world.states.get(load, ()))

    def _tap(self, sink: SceneObject) -> SceneObject:
        taps = [each for each in self._objects if each.category == "faucet"]
        if not taps:
            raise Refused("no faucet was seen")
        return min(taps, key=lambda tap: math.dist(tap.center or (), sink.center or ()))

    def _name(self, wanted: SceneObject) -> str:
        """The thing of the object's category at its place; once that is sliced, a slice of it."""
        room = self.world.room
        if wanted.id not in self._names:
            matched = metrics.match([wanted], room.things, room.by_name).names
            if not matched:
                raise Refused(f"no {wanted.category} is where the memory has it")
            self._names |= matched
        name = self._names[wanted.id]
        slices = [each for each in room.things if each.name.startswith(f"{name} slice")]
        return (
            min(slices, key=lambda each: math.dist(each.box.center, wanted.center or ())).name
            if slices
            else name
        )

    def _act(self, verb: Verb, name: str) -> None:
        if name not in self.world.room.by_name:
            raise Refused("that is in the hand")
        thing = self.world.room.thing(name)
        if verb in ("open", "close") and (not thing.openable or thing.is_open == (verb == "open")):
            return
        if name not in Renderer(self.world.room, *CAMERA).render(self._pose).pixel_counts():
            raise Refused(f"the {thing.category} is not in view")
        self.world.do(verb, name, self._pose[:3, 3])


def is_done(world: Household, task: Arguments, treated: Collection[tuple[str, str]] = ()) -> bool:
    """ALFRED's goal conditions, on the true room. As there, what was heated still counts in the fridge."""
    category = f"{task.target} sliced" if task.sliced else task.target
    if task.task_type == tasks.LOOK:
        lit = any(
            "on" in world.states.get(t.name, ()) for t in world.room.things if t.category == task.toggle
        )
        return lit and any(thing.category == category for thing in world.held[:1])
    state = STATES.get(task.task_type)
    for place in (thing for thing in world.room.things if thing.category == task.receptacle):
        load = _on(world.room, place)
        if task.container:
            load = [t for host in load if host.category == task.container for t in _on(world.room, host)]
        good = [t for t in load if t.category == category and (not state or (t.name, state) in treated)]
        if len(good) >= (2 if task.task_type == tasks.PLACE_TWO else 1):
            return True
    return False


def _on(room: Room, host: Thing) -> list[Thing]:
    put_there = [thing for thing in room.things if host.name in thing.parents]
    return list({thing.name: thing for thing in put_there + placing.load_of(room, host.name)[1:]}.values())
