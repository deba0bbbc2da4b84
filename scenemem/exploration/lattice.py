"""The places that an agent could reach in steps of 0.25 m, as far as its own maps and bumps tell."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csgraph, csr_array

from scenemem.model.arrays import Array
from scenemem.sim.actions import EIGHTHS, LOOK_DOWN, LOOK_UP, TILT, TURN, AgentPose, Command, Move
from scenemem.sim.grid import STEP
from scenemem.spatial.grid import FREE, UNKNOWN
from scenemem.spatial.maps import Maps

# Steps along x and y, by bearing in eighths of a turn.
OFFSETS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])
# The chance that a step is refused, by the metres of clearance beyond the robot's radius.
RISK_CLEARANCES, RISKS = (-0.1, -0.03, 0.05, 0.15), (0.8, 0.4, 0.1, 0.0)
UNSURE_RISK = 0.3  # where the floor was not seen
SUSPECT_RISK = 0.5  # of each of the three places that may have stopped a diagonal step
RISK_COST = 3.0  # steps that a sure bump is reckoned to cost, with the way round

Place = tuple[float, float]


@dataclass
class Bumps:
    """What an agent has learnt by moving, which maps may not show."""

    passed: list[Place] = field(default_factory=list)
    blocked: list[Place] = field(default_factory=list)
    suspects: list[Place] = field(default_factory=list)
    refused: list[tuple[Place, int]] = field(default_factory=list)
    _last: tuple[AgentPose, int] | None = None

    def move(self, agent: AgentPose, bearing: int | None, heading: int) -> Move:
        """The action that steps and faces as told, in eighths from the x axis. `note` learns how it went."""
        facing = round(agent.heading / TURN)
        self._last = None if bearing is None else (agent, bearing)
        return Move(None if bearing is None else bearing - facing, heading - facing)

    def note(self, agent: AgentPose, failed: bool) -> None:
        self.passed.append((agent.x, agent.y))
        if self._last is None:
            return
        (before, bearing), self._last = self._last, None
        here, (dx, dy) = (before.x, before.y), (STEP * OFFSETS[bearing]).tolist()
        crossed = {(before.x + dx, before.y + dy), (before.x + dx, before.y), (before.x, before.y + dy)} - {
            here
        }
        (self.passed if not failed else self.suspects if bearing % 2 else self.blocked).extend(
            sorted(crossed)
        )
        if failed:
            self.refused.append((here, bearing))


def tilt_towards(agent: AgentPose, pitch: float | None) -> Command | None:
    """The action that brings the camera nearer to a pitch, by default 30 degrees, if one does."""
    wanted = min(max(TILT if pitch is None else pitch, -TILT), 2 * TILT) - agent.pitch
    return None if abs(wanted) <= 0.51 * TILT else LOOK_DOWN if wanted > 0 else LOOK_UP


class Lattice:
    """Places are numbered; `here` is the agent's. Without `bumps`, only those that the maps call feasible.

    `ways[place]` are the places one step away by bearing, or -1, and `risks` the chances of a bump.
    """

    def __init__(self, maps: Maps, position: Array, bumps: Bumps | None = None) -> None:
        west, east, south, north = maps.occupancy.extent
        self._position = position[:2]
        self._low = np.minimum(np.floor(((west, south) - self._position) / STEP).astype(int), 0) - 1
        high = np.maximum(np.ceil(((east, north) - self._position) / STEP).astype(int), 0) + 2
        cells = np.mgrid[self._low[0] : high[0], self._low[1] : high[1]].transpose(1, 2, 0)
        risk = self._risk(maps, self._position + STEP * cells, bumps)
        risk[tuple(-self._low)] = 0.0
        risk[[0, -1]] = risk[:, [0, -1]] = 1.0
        numbers = np.full(risk.shape, -1)
        numbers[risk < 1] = np.arange(np.count_nonzero(risk < 1))
        self.cells = cells[risk < 1]
        self.points = self._position + STEP * self.cells
        self.here = int(numbers[tuple(-self._low)])

        around = tuple((self.cells[:, None] + OFFSETS - self._low).transpose(2, 0, 1))
        safe = 1 - risk[around]
        safe[:, 1::2] *= safe[:, ::2] * safe[:, [2, 4, 6, 0]]  # a diagonal step cuts no corner
        for place, bearing in bumps.refused if bumps else ():
            for number in numbers[self._cells([place], risk.shape)].tolist():
                safe[number, bearing] *= number < 0
        self.ways, self.risks = np.where(safe > 0, numbers[around], -1), 1 - safe
        rows, bearings = np.nonzero(safe > 0)
        costs = 1 + RISK_COST * self.risks[rows, bearings]
        self._graph = csr_array((costs, (rows, self.ways[rows, bearings])), shape=(len(self.cells),) * 2)

    def options(self) -> tuple[list[int | None], Array, Array]:
        """Staying, then each step that may work: bearings, the places reached, and the risks."""
        open_ways = [bearing for bearing in range(EIGHTHS) if self.ways[self.here, bearing] >= 0]
        places = np.append(self.here, self.ways[self.here, open_ways])
        return [None, *open_ways], places, np.append(0.0, self.risks[self.here, open_ways])

    def costs(self, starts: Array) -> Array:
        """(starts, places): the steps of the best way, with more for likely bumps; infinite with none."""
        return csgraph.dijkstra(self._graph, indices=starts)

    def way(self, goal: int) -> list[int]:
        """The places from here to one that can be reached, both included."""
        _, previous = csgraph.dijkstra(self._graph, indices=self.here, return_predecessors=True)
        chain = [goal]
        while chain[-1] != self.here:
            chain.append(int(previous[chain[-1]]))
        return chain[::-1]

    def _risk(self, maps: Maps, points: Array, bumps: Bumps | None) -> Array:
        if bumps is None:
            return np.where(maps.feasible.at(points) == FREE, UNSURE_RISK * maps.assumed.at(points), 1.0)
        risk = np.interp(maps.clearance.at(points) - maps.radius, RISK_CLEARANCES, RISKS, left=1.0)
        state = maps.occupancy.at(points)
        risk = np.where(maps.assumed.at(points), np.maximum(risk, UNSURE_RISK), risk)
        risk[state == UNKNOWN] = 1.0
        suspects = self._cells(bumps.suspects, risk.shape)
        risk[suspects] = np.maximum(risk[suspects], SUSPECT_RISK)
        risk[self._cells(bumps.passed, risk.shape)] = 0.0
        risk[self._cells(bumps.blocked, risk.shape)] = 1.0
        return risk

    def _cells(self, places: Iterable[Place], shape: tuple[int, ...]) -> tuple[Array, ...]:
        cells = np.rint((np.reshape(list(places), (-1, 2)) - self._position) / STEP).astype(int) - self._low
        return tuple(cells[((cells >= 0) & (cells < shape)).all(axis=1)].T)
