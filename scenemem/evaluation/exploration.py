"""The benchmark of exploration: how much of a room each policy gets into the memory in so many steps."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scenemem.evaluation.exploration_expert import Expert
from scenemem.exploration import policies
from scenemem.exploration.loop import STEPS, explore
from scenemem.exploration.sightlines import FOV, SIZE, Sightlines
from scenemem.memory import IN_MEMORY, SceneMemory
from scenemem.model.arrays import Array
from scenemem.sim import dataset, metrics, truth
from scenemem.sim.actions import Action, AgentPose
from scenemem.sim.environment import Observation
from scenemem.sim.metrics import Counts
from scenemem.sim.raycast_env import RaycastEnvironment
from scenemem.sim.room import Room

POLICIES = (*policies.NAMES, "expert")
RESAMPLES = 2000
TAILS = (2.5, 97.5)  # percent


@dataclass(frozen=True)
class Result:
    """One episode. `found` is the right objects after each step, if that was asked for."""

    room: str
    nodes: Counts
    edges: Counts
    length: float
    steps: int
    blocked: int
    decisions: tuple[float, ...]
    found: tuple[int, ...]
    missed: tuple[str, ...]


class Judge:
    """One room. Every policy gets the same starts, the same seeds and a new memory."""

    def __init__(self, room: Room, *, noise: str = "none", steps: int = STEPS, curve: bool = False) -> None:
        self.room, self._steps, self._curve = room, steps, curve
        self._sight, self._edges = Sightlines.of(room), truth.true_edges(room)
        self._env = RaycastEnvironment(room, SIZE, SIZE, FOV, noise=noise)

    def starts(self, count: int | None, seed: int) -> list[AgentPose]:
        """The paper's starting points, or at most `count` of them."""
        starts = dataset.starting_points(self.room, seed)
        return [AgentPose(*starts[i]) for i in np.random.default_rng(seed).permutation(len(starts))[:count]]

    def run(self, name: str, start: AgentPose, seed: int) -> Result:
        policy = (
            Expert(self._sight, self._lacking) if name == "expert" else policies.make_policy(name, seed=seed)
        )
        decisions, found = [], []

        def timed(memory: SceneMemory, seen: Observation, steps_left: int) -> Action | int:
            before = time.thread_time()
            action = policy(memory, seen, steps_left)
            decisions.append(time.thread_time() - before)
            return action

        def count(taken: int, seen: Observation) -> None:
            if self._curve:
                found.append(self._matching(memory).counts.right)

        with SceneMemory(IN_MEMORY) as memory:
            done = explore(memory, self._env, timed, steps=self._steps, start=start, seed=seed, on_step=count)
            matching = self._matching(memory)
            edges = metrics.compare_edges(memory.snapshot(), matching, self._edges).counts
        found += found[-1:] * (self._steps - done.steps)
        walk = done.length, done.steps, done.blocked
        return Result(
            self.room.name,
            matching.counts,
            edges,
            *walk,
            tuple(decisions),
            tuple(found),
            tuple(matching.missed),
        )

    def _lacking(self, memory: SceneMemory) -> tuple[list[str], set[str]]:
        matching = self._matching(memory)
        edges = metrics.compare_edges(memory.snapshot(), matching, self._edges).missed
        ends = (end for edge in edges for end in (edge.subject, edge.object))
        return matching.missed, {end for end in ends if isinstance(end, str)}

    def _matching(self, memory: SceneMemory) -> metrics.Matching:
        return metrics.match(memory.objects(), self.room.things, self._sight.names)


def evaluate_room(
    judge: Judge,
    names: Sequence[str],
    starts: int | None,
    seed: int,
    on_episode: Callable[[int, int], object] | None = None,
) -> dict[str, list[Result]]:
    results: dict[str, list[Result]] = {name: [] for name in names}
    poses = judge.starts(starts, seed)
    for number, start in enumerate(poses):
        own = int(np.random.default_rng([seed, number, *judge.room.name.encode()]).integers(2**31))
        for name in names:
            results[name].append(judge.run(name, start, own))
            if on_episode:
                on_episode(sum(map(len, results.values())), len(poses) * len(names))
    return results


def figures(results: Sequence[Result], frontier: Sequence[Result] = ()) -> dict[str, Any]:
    """Counts are summed before shares are taken. Each `_ci` is a 95% bootstrap interval over the starts.

    With frontier search's results from the same starts, `missed_vs_frontier` is the ratio of missed objects.
    """
    ones = [1] * len(results)
    shares: dict[str, tuple[Sequence[float], Sequence[float]]] = {}
    for part, counts in (("node", [r.nodes for r in results]), ("edge", [r.edges for r in results])):
        right = [each.right for each in counts]
        shares[f"{part}_recall"] = right, [each.true for each in counts]
        shares[f"{part}_precision"] = right, [each.predicted for each in counts]
    shares["missed"] = [r.nodes.missed for r in results], ones
    shares["path_length"] = [r.length for r in results], ones
    shares["steps"] = [r.steps for r in results], ones
    shares["blocked"] = [r.blocked for r in results], ones
    if frontier:
        shares["missed_vs_frontier"] = shares["missed"][0], [r.nodes.missed for r in frontier]
    report: dict[str, Any] = {"episodes": len(results)}
    for key, (parts, wholes) in shares.items():
        report[key], report[f"{key}_ci"] = ratio(np.array(parts), np.array(wholes))
    times = [1000 * seconds for r in results for seconds in r.decisions]
    report["decision_ms"], report["decision_ms_p95"] = (
        np.percentile(times, (50, 95)).tolist() if times else (None, None)
    )
    if results[0].found:
        true = max(sum(r.nodes.true for r in results), 1)
        report["recall_by_step"] = (np.sum([r.found for r in results], axis=0) / true).tolist()
    return report


def ratio(parts: Array, wholes: Array) -> tuple[float | None, list[float] | None]:
    """A ratio of sums, and its interval. There is no ratio to nothing, and no interval from one start."""
    if not wholes.sum():
        return None, None
    picks = np.random.default_rng(0).integers(len(parts), size=(RESAMPLES, len(parts)))
    above, below = parts[picks].sum(axis=1), wholes[picks].sum(axis=1)
    interval = np.percentile(above[below > 0] / below[below > 0], TAILS).tolist()
    return float(parts.sum() / wholes.sum()), interval if len(parts) > 1 else None
