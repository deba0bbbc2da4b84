"""Tours a room, grounds ALFRED's commands in that memory, and runs the plans."""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, zip_longest
from typing import Any

import numpy as np

from scenemem.adapters.alfred import tasks
from scenemem.adapters.alfred.dataset import Example
from scenemem.adapters.alfred.ground import KNIVES, ground
from scenemem.adapters.alfred.network import Network
from scenemem.adapters.alfred.plan import TREATMENTS
from scenemem.adapters.alfred.tasks import Arguments
from scenemem.evaluation.alfred_inside import look_inside, shut_away
from scenemem.evaluation.alfred_robot import Robot, collides, is_done
from scenemem.evaluation.trial import Conditions, Trial
from scenemem.model.arrays import Array
from scenemem.model.errors import NotUnderstood
from scenemem.sim import grid
from scenemem.sim.actions import Refused
from scenemem.sim.household import Household
from scenemem.sim.metrics import share
from scenemem.sim.room import Room
from scenemem.spatial.maps import Maps


@dataclass(frozen=True)
class Attempt:
    """`failure` is None if the goal was reached. A command that was not `parsed` right is not run."""

    room: str
    command: str
    parsed: bool
    failure: str | None = None
    paths: int = 0
    collisions: int = 0
    all_seen: bool = True
    shut: bool = False
    seconds: float = 0.0  # of this process's CPU that `ground` took


def possible(
    room: Room, examples: Sequence[Example], count: int, seed: int = 0, *, shut: bool = False
) -> list[Example]:
    """Up to `count` commands, of each task in turn, that are not done yet and whose things are not shut away.

    With `shut`, those that cannot be done without a target that is shut away.
    The choice looks at the true room and never at a memory, so what a tour misses counts against the plans.
    """
    hidden = shut_away(room)
    there = Counter(thing.category for thing in room.things if thing.name not in hidden)
    world, by_task, rng = Household(room, np.random.default_rng(seed)), defaultdict(list), random.Random(seed)
    distinct = {example.arguments: example for example in rng.sample(examples, len(examples))}
    for task, example in distinct.items():
        if not task:
            continue
        within = Counter(task.target for name in hidden if room.thing(name).category == task.target)
        if _has_all(there + within, task) and _has_all(there, task) != shut:
            by_task[task.task_type].append((task, example))
    in_turn = (pair for pairs in zip_longest(*by_task.values()) for pair in pairs if pair)
    return list(islice((example for task, example in in_turn if not is_done(world, task)), count))


def _has_all(there: Counter[str], task: Arguments) -> bool:
    needed = [
        task.target,
        task.receptacle,
        task.container,
        task.toggle,
        *TREATMENTS.get(task.task_type, ())[1:],
    ]
    needed += [task.target] * (task.task_type == tasks.PLACE_TWO and not task.sliced)
    return Counter(filter(None, needed)) <= there and (not task.sliced or any(there[k] for k in KNIVES))


def attempt_room(
    room: Room,
    examples: Sequence[Example],
    conditions: Conditions,
    network: Network,
    on_frame: Callable[[int, int], object] | None = None,
    shut: Sequence[Example] = (),
) -> list[Attempt]:
    """Each command, from its goal alone, starts in the room as it was toured and at the tour's last stop.

    The commands in `shut` come last, once the memory has been shown what lies behind the doors.
    """
    with Trial(room, conditions, on_frame=on_frame) as trial:
        trial.tour()
        # AI2-THOR lets an agent stand nearer to some boxes than its radius. That is no place to start.
        clear = [pose for pose in trial.poses if not collides(room, pose[None, :2, 3])] or trial.poses
        attempts = _attempts(trial, clear[-1], examples, network)
        if shut:
            look_inside(trial)
            attempts += [replace(each, shut=True) for each in _attempts(trial, clear[-1], shut, network)]
        return attempts


def _attempts(trial: Trial, start: Array, examples: Sequence[Example], network: Network) -> list[Attempt]:
    maps = trial.memory.maps(grid.AGENT_RADIUS, grid.AGENT_HEIGHT)
    return [_attempt(trial, maps, start, example, network) for example in examples]


def _attempt(trial: Trial, maps: Maps, start: Array, example: Example, network: Network) -> Attempt:
    room, began = trial.room, time.process_time()
    try:
        got = ground(trial.memory, example.goal, start=start, maps=maps, parser=network)
    except NotUnderstood:
        return Attempt(room.name, example.goal, parsed=False)
    seconds = time.process_time() - began
    task = Arguments(got.task_type, got.target, got.receptacle, got.container, got.toggle, got.sliced)
    if task != example.arguments:
        return Attempt(room.name, example.goal, parsed=False)
    robot = Robot(room, trial.memory.objects(), trial.conditions.seed)
    hits = [collides(room, step.path.points) for step in got.plan if step.path]
    try:
        for step in got.plan:
            robot.do(step)
        done = is_done(robot.world, task, robot.treated)
        failure = "a path collides" if any(hits) else None if done else "the goal is not met"
    except Refused as refusal:
        failure = str(refusal)
    return Attempt(
        room.name, example.goal, True, failure, len(hits), sum(hits), not got.not_seen, seconds=seconds
    )


def plan_figures(attempts: Sequence[Attempt]) -> dict[str, Any]:
    run = [attempt for attempt in attempts if attempt.parsed]
    failed = [attempt for attempt in run if attempt.failure]
    return {
        "commands": len(attempts),
        "parsed_right": len(run),
        "reached": len(run) - len(failed),
        "success": share(len(run) - len(failed), len(run)),
        "not_seen": sum(not attempt.all_seen for attempt in run),
        "paths": sum(attempt.paths for attempt in run),
        "collisions": sum(attempt.collisions for attempt in run),
        "milliseconds": 1000 * float(np.median([attempt.seconds for attempt in run])) if run else None,
        "failures": [{"room": each.room, "command": each.command, "why": each.failure} for each in failed],
    }
