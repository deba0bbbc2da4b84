"""Look, remember, decide, move."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import TYPE_CHECKING, Literal

from scenemem.exploration.likely import sought_in
from scenemem.exploration.policies import Policy, make_policy
from scenemem.exploration.settings import PlannerSettings
from scenemem.memory import SceneMemory
from scenemem.model.categories import normalize_category
from scenemem.model.errors import InputError
from scenemem.model.graph import SceneObject
from scenemem.sim.actions import STOP, AgentPose

if TYPE_CHECKING:
    from scenemem.sim.environment import Environment, Observation

STEPS = 40  # the paper's limit

Ending = Literal["stopped", "found", "out of steps"]


@dataclass(frozen=True)
class Exploration:
    """`poses` has the start and the end of each step. `blocked` counts the steps that were refused."""

    ending: Ending
    poses: tuple[AgentPose, ...]
    blocked: int
    found: tuple[SceneObject, ...]
    last: "Observation"

    @property
    def steps(self) -> int:
        return len(self.poses) - 1

    @property
    def length(self) -> float:
        """Metres walked."""
        return sum((math.dist(a[:2], b[:2]) for a, b in pairwise(self.poses)), 0.0)


def explore(
    memory: SceneMemory,
    env: "Environment",
    policy: str | os.PathLike[str] | Policy = "default",
    *,
    steps: int = STEPS,
    find: str | None = None,
    start: "AgentPose | Observation | None" = None,
    seed: int = 0,
    settings: PlannerSettings | None = None,
    on_step: Callable[[int, "Observation"], object] | None = None,
) -> Exploration:
    """Let a policy drive an environment, and put every frame in the memory.

    Args:
        policy: `default`, `learned`, `paper`, `frontier`, `random`, a file of weights, or your own.
        find: a category; the episode ends as soon as the memory holds one.
        start: a pose to reset to, by default a random one; or the last observation, to go on with no reset.
        on_step: gets the steps taken and each observation, once that is in the memory.
    """
    for name, number in (("steps", steps), ("seed", seed)):
        if isinstance(number, bool) or not isinstance(number, Integral) or number < 0:
            raise InputError(f"{name} must be a whole number from 0 up, got {number!r}")
    find = None if find is None else normalize_category(find)
    if isinstance(policy, str | os.PathLike):
        policy = make_policy(policy, find=find, seed=seed, settings=settings)
    if not callable(policy):
        raise InputError(f"a policy is a name, a file of weights or a callable, got {policy!r}")
    seen = start if hasattr(start, "frame") else env.reset(seed=seed, options={"start": start})[0]
    return _run(memory, env, policy, seen, steps, find, on_step)  # type: ignore[arg-type]


def _run(
    memory: SceneMemory,
    env: "Environment",
    policy: Policy,
    seen: "Observation",
    steps: int,
    find: str | None,
    on_step: Callable[[int, "Observation"], object] | None,
) -> Exploration:
    poses: list[AgentPose] = []
    blocked, terminated, truncated = 0, False, False
    while True:
        memory.observe(seen.frame, None if memory.segmenter else seen.detections)
        taken = len(poses)
        poses.append(seen.agent)
        if on_step:
            on_step(taken, seen)
        if find and (found := sought_in(memory.objects(), find)):
            return Exploration("found", tuple(poses), blocked, tuple(found), seen)
        if truncated or taken == steps:
            return Exploration("out of steps", tuple(poses), blocked, (), seen)
        action = policy(memory, seen, steps - taken)
        if action is not STOP:  # which the environment need not hear of, so that the caller can go on in it
            seen, _, terminated, truncated, _ = env.step(action)
            blocked += seen.error is not None
        if action is STOP or terminated:
            return Exploration("stopped", tuple(poses), blocked, (), seen)
