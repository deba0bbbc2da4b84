"""Shortest paths over a grid of costs."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.sparse import csgraph, csr_array

from scenemem.model.arrays import Array
from scenemem.model.axes import heading_and_pitch
from scenemem.model.jit import kernel, returns_arrays
from scenemem.spatial.grid import Grid

MOVES = np.array([(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)])
CUT_SLACK = 1.02  # a straight cut may cost this much more than the steps that it replaces
GRAZE = 1e-12  # of a line: so little in a cell is rounding, at a corner


@dataclass(frozen=True, eq=False)
class Path:
    """`points` are (n, 2) corners joined by straight lines, the first at the start. `length` is in metres.

    `pose` is the 4x4 of the camera at the end, looking at the goal.
    """

    points: Array
    length: float
    pose: Array

    @property
    def yaw(self) -> float:
        """The final heading, counter-clockwise from the x axis."""
        return heading_and_pitch(self.pose)[0]

    def __repr__(self) -> str:
        return f"Path({self.length:.2f} m to {self.points[-1].round(2).tolist()}, {len(self.points)} points)"


@lru_cache(maxsize=2)
def _lattice(values: bytes, shape: tuple[int, ...], resolution: float) -> tuple[Array, Array, csr_array]:
    """The passable cells, their numbers in a grid with a border, and the moves between them.

    Making it takes longer than a search, and a plan's searches all have the same costs.
    """
    grid = np.frombuffer(values).reshape(shape)
    passable = np.isfinite(grid)
    cells, costs, width = np.argwhere(passable), grid[passable], shape[1] + 2
    numbers = np.full(np.add(shape, 2), -1, np.int32)
    numbers[1:-1, 1:-1][passable] = np.arange(len(cells))
    ends = numbers.ravel()[((cells + 1) @ (width, 1))[:, None] + MOVES @ (width, 1)]
    possible = ends >= 0
    possible[:, 4:] &= possible[:, :4] & possible[:, [1, 2, 3, 0]]  # no cutting of corners
    weights = (costs[:, None] + costs[ends]) * (np.hypot(*MOVES.T) * resolution / 2)
    starts = np.append(0, np.cumsum(possible.sum(axis=1))).astype(np.int32)
    return cells, numbers, csr_array((weights[possible], ends[possible], starts), shape=(len(cells),) * 2)


@lru_cache(maxsize=4)
def _search(values: bytes, shape: tuple[int, ...], resolution: float, start: int) -> tuple[Array, Array]:
    """Each passable cell's total and the cell before it. A plan tries several goals from one place."""
    return csgraph.dijkstra(_lattice(values, shape, resolution)[2], indices=start, return_predecessors=True)


class Routes:
    """The cheapest ways from one place. `costs` are per metre, infinite where there is no way."""

    def __init__(self, costs: Grid, start: Array) -> None:
        self._costs, self._start = costs, start
        key = costs.values.astype(float, copy=False).tobytes(), costs.shape, costs.resolution
        self._cells, self._numbers, _ = _lattice(*key)
        self.totals = np.full(costs.shape, np.inf)
        if np.isfinite(costs.at(start)):
            self.totals[tuple(self._cells.T)], self._previous = _search(
                *key, self._number(costs.to_cell(start))
            )

    def to(self, end: Array) -> Array:
        """(n, 2) corners of the way to a point whose total is finite."""
        chain = [self._number(self._costs.to_cell(end))]
        while self._previous[chain[-1]] >= 0:
            chain.append(self._previous[chain[-1]])
        cells = self._cells[chain[::-1]]
        points = np.vstack([self._start, self._costs.to_world(cells), end])
        totals = np.pad(self.totals[tuple(cells.T)], 1, mode="edge")
        grid, size = self._costs, self._costs.resolution
        way = points[_corners(grid.values, (points - grid.origin)[:, ::-1] / size, totals / size)]
        return way[np.append(True, np.diff(way, axis=0).any(axis=1))]

    def _number(self, cell: Array) -> int:
        return int(self._numbers[tuple(cell + 1)])


@returns_arrays
@kernel
def _corners(costs: Array, points: Array, totals: Array) -> Array:
    """Which of `points` a straightened way keeps. Lengths are in cells."""
    turns = np.zeros(len(points), np.bool_)
    here, turns[0] = 0, True
    while here < len(points) - 1:
        # The furthest point with a straight line to it, by halving.
        good, bad = here + 1, len(points)
        trial = bad - 1
        while trial > good:
            budget = CUT_SLACK * (totals[trial] - totals[here]) + 1
            straight = _cost_of_line(costs, points[here], points[trial]) <= budget
            good, bad = (trial, bad) if straight else (good, trial)
            trial = (good + bad) // 2
        here, turns[good] = good, True
    return turns


@kernel
def _cost_of_line(costs: Array, start: Array, end: Array) -> float:
    """Exact: the line is cut wherever it passes from one cell to the next."""
    down, across = end[0] - start[0], end[1] - start[1]
    next_row, next_column = _first_cut(start[0], down), _first_cut(start[1], across)
    total = done = 0.0
    while done < 1:
        cut = min(next_row, next_column, 1.0)
        if cut > done + GRAZE:
            middle = (done + cut) / 2
            total += (cut - done) * costs[int(start[0] + middle * down), int(start[1] + middle * across)]
        if cut == next_row:
            next_row += 1 / abs(down)
        if cut == next_column:
            next_column += 1 / abs(across)
        done = cut
    return total * math.hypot(down, across)


@kernel
def _first_cut(start: float, move: float) -> float:
    """The share of a move along one axis at which it leaves its first cell."""
    return (math.floor(start) + (move > 0) - start) / move if move else math.inf
