"""The paper's demonstrations (section 4.1): greedy waypoints, joined by beam search. It knows the truth."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from scenemem.exploration.sightlines import LEAST_PIXELS, Sightlines
from scenemem.memory import SceneMemory
from scenemem.model.arrays import Array
from scenemem.sim.actions import EIGHTHS, STOP, Action

if TYPE_CHECKING:
    from scenemem.sim.environment import Observation

BEAM = 8
COUNTED_VIEWS = 3  # viewpoints of one object that count; with no cap a step always pays, and none stops
SURELY = 2 * LEAST_PIXELS  # since pixels are estimated, a waypoint asks for more where the room offers it


def demonstrate(sight: Sightlines, start: int, steps: int) -> list[int]:
    """The viewpoints of a path from `start`, which is the first."""
    shows = sight.pixels >= np.clip(0.9 * sight.pixels.max(axis=0), LEAST_PIXELS, SURELY)
    path = [start]
    for waypoint in waypoints(sight, shows, start, steps):
        path = _joined(sight, shows, path, waypoint)
    return path


def waypoints(sight: Sightlines, shows: Array, start: int, steps: int) -> list[int]:
    """Again and again: of the nearest viewpoints that show a new object, the one that shows most."""
    chosen, unseen = [start], ~shows[start]
    while (new := shows[:, unseen].sum(axis=1)).any():
        away = np.maximum(sight.steps[chosen[-1] // EIGHTHS], 1).repeat(EIGHTHS)
        nearest = away[new > 0].min()
        if (steps := steps - nearest) < 0:
            break
        chosen.append(int((new * (away == nearest)).argmax()))
        unseen &= ~shows[chosen[-1]]
    return chosen[1:]


def _joined(sight: Sightlines, shows: Array, path: list[int], goal: int) -> list[int]:
    """The path, led on by a shortest way whose views see the objects from the most viewpoints."""
    to_goal, beams = sight.steps[goal // EIGHTHS], [path]
    for left in range(to_goal[path[-1] // EIGHTHS] - 1, 0, -1):
        longer = []
        for beam in beams:
            counts = shows[sorted({*beam, goal})].sum(axis=0)
            places = [p for p in sight.ways[beam[-1] // EIGHTHS].tolist() if p >= 0 and to_goal[p] == left]
            views = (EIGHTHS * np.array(places)[:, None] + np.arange(EIGHTHS)).ravel()
            fresh = shows[views] & ~np.isin(views, beam)[:, None]
            scores = np.minimum(counts + fresh, COUNTED_VIEWS).sum(axis=1)
            longer += [
                (score, [*beam, view]) for score, view in zip(scores.tolist(), views.tolist(), strict=True)
            ]
        beams = [beam for _, beam in sorted(longer, key=lambda each: -each[0])[:BEAM]]
    return [*beams[0], goal]


class Expert:
    """Follows a demonstration, and then stops."""

    def __init__(self, sight: Sightlines) -> None:
        self._sight = sight
        self._moves: list[Action] | None = None

    def __call__(self, memory: SceneMemory, seen: "Observation", steps_left: int) -> Action:
        if self._moves is None:
            path = demonstrate(self._sight, self._sight.viewpoint(seen.agent), steps_left)
            self._moves = [self._sight.move(*pair) for pair in pairwise(path)]
        return self._moves.pop(0) if self._moves else STOP
