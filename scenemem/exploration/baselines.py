"""The two policies that the others are measured against."""

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from scenemem.exploration.lattice import Bumps, Lattice, tilt_towards
from scenemem.exploration.settings import PlannerSettings, checked
from scenemem.memory import SceneMemory
from scenemem.model.arrays import Array
from scenemem.sim.actions import EIGHTHS, STOP, TURN, Action, Move
from scenemem.spatial.grid import FREE, UNKNOWN
from scenemem.spatial.maps import Maps

if TYPE_CHECKING:
    from scenemem.sim.environment import Observation

LEAST_FRONTIER = 6  # cells of 5 cm; a shorter one is noise
ARRIVED = 0.6  # metres from a frontier
TRIED = 0.5  # metres about a frontier cell that outlasted a visit, and is not gone to again
OUT_OF_REACH = 1.5  # metres between a frontier and the nearest place to stand
QUARTERS = 3  # turns that complete a sweep with a camera 90 degrees wide


class RandomWalk:
    """Any step and any turn, with equal chance. It never stops."""

    def __init__(self, seed: int = 0) -> None:
        self._rng = np.random.default_rng(seed)

    def __call__(self, memory: SceneMemory, seen: "Observation", steps_left: int) -> Action:
        direction, turn = self._rng.integers((EIGHTHS + 1, EIGHTHS)).tolist()
        return Move(None if direction == EIGHTHS else direction, turn)


class Frontier:
    """Yamauchi's method: go to the nearest border of free and unknown floor, until there is none.

    It sweeps the camera round at the start and at each frontier reached, and faces its frontier on the way.
    It has the same maps, moves and memory of bumps as the planner.
    """

    def __init__(self, settings: PlannerSettings | None = None) -> None:
        self.settings = checked(settings)
        self._bumps, self._turns_due = Bumps(), QUARTERS
        self._tried: list[Array] = []

    def __call__(self, memory: SceneMemory, seen: "Observation", steps_left: int) -> Action:
        agent, settings = seen.agent, self.settings
        self._bumps.note(agent, seen.error is not None)
        if tilt := tilt_towards(agent, settings.pitch):
            return tilt
        if self._turns_due:
            self._turns_due -= 1
            return Move(turn=2)
        maps = memory.maps(settings.radius, settings.height, within=settings.within)
        lattice = Lattice(maps, np.array(agent[:2]), self._bumps)
        nearest = self._nearest(maps, lattice)
        if nearest is None:
            return STOP
        goal, frontier = nearest
        step = lattice.way(goal)[:2][-1]
        if step == goal:
            self._tried.append(frontier)
            self._turns_due = QUARTERS
        dx, dy = frontier - lattice.points[step]
        bearing = None if step == lattice.here else lattice.ways[lattice.here].tolist().index(step)
        return self._bumps.move(agent, bearing, round(math.atan2(dy, dx) / TURN))

    def _nearest(self, maps: Maps, lattice: Lattice) -> tuple[int, Array] | None:
        """The place to go to, and the frontier cell to look at from there."""
        cells = frontier_cells(maps)
        for tried in self._tried:
            cells = cells[np.hypot(*(cells - tried).T) > TRIED]
        if not len(cells):
            return None
        costs = lattice.costs(np.array([lattice.here]))[0]
        gaps, nearest = KDTree(cells).query(lattice.points)
        for limit in (ARRIVED, OUT_OF_REACH):
            totals = np.where(gaps <= limit, costs, np.inf)
            if np.isfinite(totals[goal := int(totals.argmin())]):
                return goal, cells[nearest[goal]]
        return None


def frontier_cells(maps: Maps) -> Array:
    """(n, 2) middles of the free cells that touch unknown ones."""
    values = maps.occupancy.values
    border = (values == FREE) & ndimage.binary_dilation(values == UNKNOWN)
    labels, _ = ndimage.label(border, np.ones((3, 3)))
    return maps.occupancy.to_world(
        np.argwhere(border & (np.bincount(labels.ravel()) >= LEAST_FRONTIER)[labels])
    )
