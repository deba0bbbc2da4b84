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
from scenemem.sim.actions import EIGHTHS, STOP, TURN, Action, AgentPose, Move
from scenemem.spatial.grid import FREE, UNKNOWN
from scenemem.spatial.maps import Maps

if TYPE_CHECKING:
    from scenemem.sim.environment import Observation

LEAST_FRONTIER = 6  # cells of 5 cm; a shorter one is noise
ARRIVED = 0.6  # metres from a frontier
TRIED = 0.5  # metres about a frontier cell that outlasted a visit, and is not gone to again
OUT_OF_REACH = 1.5  # metres between a frontier and the nearest place to stand
SWEEP = (2, 2, 2)  # eighths of a turn that complete a look round with a camera 90 degrees wide
LAST_SWEEP = (1,) * (EIGHTHS - 1)  # shows everything twice, as an unsure detector needs
PAN = 3  # eighths of a turn a step: round in under three steps, and every heading in eight
COVERED = 0.5  # metres about a place that was stood on


class RandomWalk:
    """Any step and any turn, with equal chance. It never stops."""

    def __init__(self, seed: int = 0) -> None:
        self._rng = np.random.default_rng(seed)

    def __call__(self, memory: SceneMemory, seen: "Observation", steps_left: int) -> Action:
        direction, turn = self._rng.integers((EIGHTHS + 1, EIGHTHS)).tolist()
        return Move(None if direction == EIGHTHS else direction, turn)


class Frontier:
    """Yamauchi's method: go to the nearest border of free and unknown floor, until there is none.

    It looks round at the start and before it stops, pans the camera as it walks, and faces each frontier
    that it reaches. A floor is mapped from further off than small things show, so if the room holds anything
    it then walks to where it has not yet been. It has the planner's maps, moves and memory of bumps.
    """

    def __init__(self, settings: PlannerSettings | None = None) -> None:
        self.settings = checked(settings)
        self._bumps, self._first_turns, self._last_turns = Bumps(), list(SWEEP), list(LAST_SWEEP)
        self._tried: list[Array] = []
        self._goal: Array | None = None

    def __call__(self, memory: SceneMemory, seen: "Observation", steps_left: int) -> Action:
        agent, settings = seen.agent, self.settings
        self._bumps.note(agent, seen.error is not None)
        if tilt := tilt_towards(agent, settings.pitch):
            return tilt
        if self._first_turns:
            return Move(turn=self._first_turns.pop())
        maps = memory.maps(settings.radius, settings.height, within=settings.within)
        lattice = Lattice(maps, np.array(agent[:2]), self._bumps)
        nearest = self._nearest(maps, lattice)
        if nearest is None:
            if memory.objects() and (unvisited := self._unvisited(lattice)) is not None:
                return self._walk(agent, lattice, lattice.way(unvisited))
            return Move(turn=self._last_turns.pop()) if self._last_turns else STOP
        goal, frontier = nearest
        if len(way := lattice.way(goal)) > 2:
            return self._walk(agent, lattice, way)
        self._tried.append(frontier)
        dx, dy = frontier - lattice.points[goal]
        return self._walk(agent, lattice, way, round(math.atan2(dy, dx) / TURN))

    def _unvisited(self, lattice: Lattice) -> int | None:
        """The place furthest from the walk so far. It stays the goal until it is reached."""
        reachable = np.isfinite(lattice.costs(np.array([lattice.here]))[0])
        gaps = KDTree(self._bumps.passed + self._bumps.blocked).query(lattice.points)[0] * reachable
        if gaps.max() <= COVERED:
            return None
        goal = None if self._goal is None else int(np.hypot(*(lattice.points - self._goal).T).argmin())
        if goal is None or gaps[goal] <= COVERED:
            goal = int(gaps.argmax())
        self._goal = lattice.points[goal]
        return goal

    def _walk(self, agent: AgentPose, lattice: Lattice, way: list[int], heading: int | None = None) -> Move:
        bearing = lattice.ways[lattice.here].tolist().index(way[1]) if len(way) > 1 else None
        return self._bumps.move(
            agent, bearing, round(agent.heading / TURN) + PAN if heading is None else heading
        )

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
