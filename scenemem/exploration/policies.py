"""What a policy is, and those that have a name."""

import os
from typing import TYPE_CHECKING, Protocol

from scenemem.exploration.baselines import Frontier, RandomWalk
from scenemem.exploration.planner import NextBestView
from scenemem.exploration.settings import PlannerSettings
from scenemem.memory import SceneMemory
from scenemem.model.errors import InputError, require
from scenemem.sim.actions import Action

if TYPE_CHECKING:
    from scenemem.sim.environment import Observation

NAMES = ("default", "learned", "paper", "frontier", "random")
WEIGHTS_SUFFIX = ".safetensors"


class Policy(Protocol):
    """The next action, once the memory has taken in `seen`. It may keep state: one for each episode."""

    def __call__(self, memory: SceneMemory, seen: "Observation", steps_left: int, /) -> Action | int: ...


def make_policy(
    name: str | os.PathLike[str],
    *,
    find: str | None = None,
    seed: int = 0,
    settings: PlannerSettings | None = None,
) -> Policy:
    """One of `NAMES`, or the weights that `scenemem train policy` wrote."""
    name = os.fspath(name)
    if name == "default":
        return NextBestView(settings, find)
    if name == "frontier":
        return Frontier(settings)
    if name == "random":
        return RandomWalk(seed)
    if name not in NAMES and not name.endswith(WEIGHTS_SUFFIX):
        raise InputError(
            f"unknown policy {name!r}; choose from {', '.join(NAMES)}, or a {WEIGHTS_SUFFIX} file"
        )
    return require("scenemem.learning.policy.loading", "learn").load_policy(name, find, seed, settings)
