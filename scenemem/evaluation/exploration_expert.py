"""The ceiling of the benchmark: a policy that knows the room, and what the memory still lacks of it."""

from collections.abc import Callable, Collection

import numpy as np

from scenemem.exploration.demonstrator import SURELY, closer, enough_pixels, nearest_best
from scenemem.exploration.lattice import tilt_towards
from scenemem.exploration.sightlines import LEAST_PIXELS, PITCHES, Sightlines
from scenemem.memory import SceneMemory
from scenemem.model.arrays import Array
from scenemem.sim.actions import EIGHTHS, STOP, TILT, Action
from scenemem.sim.environment import Observation

BETTER = 2.0  # times the pixels of the look that failed
TRIES = (8, 2)  # rounds of looks at a thing that is missing, and at one that only lacks an edge

Lacking = Callable[[SceneMemory], tuple[Collection[str], Collection[str]]]
"""The things that a memory has missed, and the ends of the edges that it has missed."""


class Expert:
    """The demonstrator's greedy waypoints, at any tilt, until the memory has everything.

    A glimpse does not always make an object. So after each round of looks it checks the memory, and goes
    back for a closer or another view: of missing things first, and then for the sake of missing edges.
    """

    def __init__(self, sight: Sightlines, lacking: Lacking) -> None:
        assert sight.tilted is not None
        self._sight, self._lacking, things = sight, lacking, len(sight.names)
        self._untried = sight.tilted.copy()
        self._best, self._tries = np.zeros(things), np.zeros((len(TRIES), things), int)
        self._wanted, self._enough = np.zeros(things, bool), np.zeros(things)

    def __call__(self, memory: SceneMemory, seen: Observation, steps_left: int) -> Action:
        sight, here = self._sight, self._sight.viewpoint(seen.agent)
        tilts = np.rint(np.abs(np.array(PITCHES) - seen.agent.pitch) / TILT).astype(int)
        pitch, place = int(tilts.argmin()), here // EIGHTHS
        self._note(pitch, here)
        if not self._new().any():
            self._review(memory)
        if not (new := self._new()).any():
            return STOP
        away = np.maximum(sight.steps[place], 1).repeat(EIGHTHS) + tilts[:, None]
        away[:, here] = tilts
        goal_pitch, goal = divmod(int(nearest_best(new.ravel(), away.ravel())[0][0]), new.shape[1])
        to_goal = sight.steps[goal // EIGHTHS]
        if to_goal[place] > 1:
            ways = sight.ways[place][sight.ways[place] >= 0]
            views = (EIGHTHS * ways[to_goal[ways] < to_goal[place], None] + np.arange(EIGHTHS)).ravel()
            return sight.move(here, int(views[closer(self._untried[pitch, views], self._best).argmax()]))
        return tilt_towards(seen.agent, PITCHES[goal_pitch]) or sight.move(here, goal)

    def _note(self, pitch: int, viewpoint: int) -> None:
        pixels = self._untried[pitch, viewpoint]
        self._best, self._wanted = np.maximum(self._best, pixels), self._wanted & (pixels < self._enough)
        self._untried[pitch, viewpoint] = 0

    def _new(self) -> Array:
        """(pitches, viewpoints): the wanted things that each shows well enough."""
        return (self._untried[..., self._wanted] >= self._enough[self._wanted]).sum(axis=2)

    def _review(self, memory: SceneMemory) -> None:
        untried = self._untried.reshape(-1, len(self._best)) if len(self._best) else np.zeros((1, 0))
        most = untried.max(axis=0)
        # Estimates are rough, so a view that seems too poor is still tried.
        self._enough = np.minimum(enough_pixels(untried, np.maximum(BETTER * self._best, SURELY)), most)
        for names, tries, limit in zip(self._lacking(memory), self._tries, TRIES, strict=True):
            self._wanted = (
                np.isin(self._sight.names, list(names)) & (tries < limit) & (most >= LEAST_PIXELS / 2)
            )
            if self._wanted.any():
                tries += self._wanted
                return
