"""A learned scorer of all the viewpoints that are one step away."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from scenemem.exploration.demonstrator import advice
from scenemem.exploration.gain import KINDS
from scenemem.exploration.lattice import OFFSETS, Bumps
from scenemem.exploration.loop import STEPS, explore
from scenemem.exploration.outlook import Outlook
from scenemem.exploration.planner import NextBestView
from scenemem.exploration.settings import PlannerSettings
from scenemem.learning.policy.episode import Episode, Learner, Start, sampled
from scenemem.learning.policy.settings import Architecture
from scenemem.memory import IN_MEMORY, SceneMemory
from scenemem.model.arrays import Array
from scenemem.model.local_graph import LocalGraph
from scenemem.sim.actions import EIGHTHS, TURN, AgentPose
from scenemem.sim.grid import STEP

if TYPE_CHECKING:
    from scenemem.learning.policy.viewpoints import Viewpoints

CANDIDATES = (1 + EIGHTHS) * EIGHTHS  # staying or a step, then a heading
PATIENCES = (0.7, 0.9, 0.97)
FEATURES = 3 * KINDS + len(PATIENCES) + 14
SMALL = 0.05  # worth; logarithms of less are about flat
SHARPNESS = 4.0  # of the logits that training samples from, so that it walks much as the best choices would
IMPOSSIBLE = -1e4  # as a logit


def features(outlook: Outlook, agent: AgentPose, bumps: Bumps) -> Array:
    """(CANDIDATES, FEATURES), none of which depends on how the world's axes lie.

    The first is 1 for a candidate that exists. The planner's scores are not among them.
    """
    options = len(outlook.bearings)
    totals, views = outlook.totals[:options], outlook.views[:options]
    columns = [
        1.0,
        *np.log1p(views / SMALL).transpose(2, 0, 1) / 2,
        *2 * views.transpose(2, 0, 1) / (totals.max() + SMALL),
        totals / (totals.max(axis=1, keepdims=True) + SMALL),
        np.cos(np.arange(EIGHTHS) * TURN - agent.heading),
        *(column[:, None] for column in (*_prospects(outlook), *_footing(outlook, bumps))),
        np.log1p(outlook.around.max() / SMALL) / 4,
        totals.max() / (outlook.totals.max() + SMALL),
        min(outlook.steps_left / STEPS, 1.0),
    ]
    rows = np.zeros((1 + EIGHTHS, EIGHTHS, FEATURES), np.float32)
    for number, column in enumerate(columns):
        rows[:options, :, number] = column
    return rows.reshape(CANDIDATES, FEATURES)


def _prospects(outlook: Outlook) -> list[Array]:
    """For each option, how much nearer it brings what is left to see: about 1 for a step straight at it."""
    around, usual = outlook.around, PATIENCES[1]
    asked = [(around, patience) for patience in PATIENCES] + [(outlook.totals.max(axis=1), usual)]
    asked += [(worth, usual) for worth in outlook.views.max(axis=1).T]
    pulls = [outlook.pull(worth, patience) / (1 - patience) for worth, patience in asked]
    scales = [outlook.pull(worth, patience)[0] + SMALL for worth, patience in asked]
    nearer = np.nan_to_num(outlook.costs[0] - outlook.costs, posinf=0, neginf=0).clip(-1, 1)
    crowd = nearer @ around**2 / (around @ around + SMALL**2)
    own = (around[: len(nearer)] - around[0]) / (around.max() + SMALL)
    return [
        *((pull - pull[0]).clip(-2 * s, 2 * s) / s for pull, s in zip(pulls, scales, strict=True)),
        crowd,
        4 * own,
    ]


def _footing(outlook: Outlook, bumps: Bumps) -> list[Array]:
    """For each option: the risk of a bump, the kind of step, and how it lies to the walk so far."""
    steps = np.array([(0, 0) if bearing is None else OFFSETS[bearing] for bearing in outlook.bearings])
    behind = np.array(bumps.passed) - outlook.eyes[0, :2]
    visits = (np.abs(behind - STEP * steps[:, None]).max(axis=2) < STEP / 2).sum(axis=1)
    lately = behind[-12:].mean(axis=0)
    onward = -steps @ lately / (math.hypot(*lately) + STEP)
    axes = np.abs(steps).sum(axis=1)
    return [2 * outlook.risks, axes == 0, axes == 2, np.log1p(visits), onward]


class Scorer(Learner):
    """An episode's choices are (CANDIDATES,) booleans: the demonstrator may like several as well."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        hidden = architecture.hidden
        self.direct = nn.Linear(FEATURES, 1)
        self.deep = nn.Sequential(nn.Linear(FEATURES, hidden), nn.Tanh(), nn.Linear(hidden, 1))

    def forward(self, rows: Tensor) -> Tensor:
        return (self.direct(rows) + self.deep(rows)).squeeze(-1).masked_fill(rows[..., 0] == 0, IMPOSSIBLE)

    def log_likelihoods(self, episodes: Sequence[Episode], *, played: bool = False) -> Tensor:
        rows = torch.from_numpy(np.concatenate([episode.inputs for episode in episodes]))
        chosen = torch.from_numpy(np.concatenate([episode.choices for episode in episodes]))
        logits = self(rows) * (SHARPNESS if played else 1.0)
        return logits.log_softmax(dim=1).masked_fill(~chosen, IMPOSSIBLE).logsumexp(dim=1)

    def demonstration(self, start: Start, steps: int, rng: np.random.Generator) -> Episode:
        """The network walks, and the demonstrator says what it would do at each step (DAgger).

        The demonstrator's own walks are over in ten steps, and never show how to get out of a mistake.
        """
        return _Advised(self, start, rng).walk(steps)

    def play(self, starts: Sequence[Start], steps: int, rng: np.random.Generator) -> list[Episode]:
        return [_Practice(self, start, rng).walk(steps) for start in starts]


class LearnedPolicy(NextBestView):
    """Takes the candidate that the scorer likes best. It stops when the planner would."""

    def __init__(
        self, network: Scorer, settings: PlannerSettings | None = None, find: str | None = None
    ) -> None:
        super().__init__(settings, find)
        self._network = network

    @torch.inference_mode()
    def choose(self, outlook: Outlook, agent: AgentPose) -> tuple[int | None, int]:
        rows = features(outlook, agent, self.bumps)
        return outlook.step(self._pick(rows, self._network(torch.from_numpy(rows)), outlook, agent))

    def _pick(self, rows: Array, logits: Tensor, outlook: Outlook, agent: AgentPose) -> int:
        return int(logits.argmax())


class _Practice(LearnedPolicy):
    """Samples its choices, and records them."""

    def __init__(self, network: Scorer, start: Start, rng: np.random.Generator) -> None:
        super().__init__(network)
        self._room: Viewpoints = start[0]
        self._episode, self._rng = Episode(path=[start[1]]), rng

    def walk(self, steps: int) -> Episode:
        sight, path = self._room.sight, self._episode.path
        # Nothing here reads relations, and the rules would take a sixth of the time.
        with SceneMemory(IN_MEMORY, relations=lambda _: LocalGraph([]), check_frames=False) as memory:
            explore(
                memory,
                self._room.environment,
                self,
                steps=steps,
                start=sight.pose(path.pop()),
                on_step=lambda _, seen: path.append(sight.viewpoint(seen.agent)),
            )
        return self._episode

    def _pick(self, rows: Array, logits: Tensor, outlook: Outlook, agent: AgentPose) -> int:
        choice = int(sampled(SHARPNESS * logits, self._rng))
        if (chosen := self._recorded(choice, outlook)).any():
            self._episode.inputs.append(rows)
            self._episode.choices.append(chosen)
        return choice

    def _recorded(self, choice: int, outlook: Outlook) -> Array:
        return np.arange(CANDIDATES) == choice


class _Advised(_Practice):
    """Records the demonstrator's choices instead. One that the maps do not yet allow teaches nothing."""

    def _recorded(self, choice: int, outlook: Outlook) -> Array:
        sight, path = self._room.sight, self._episode.path
        places = sight.ways[path[-1] // EIGHTHS, [-1 if each is None else each for each in outlook.bearings]]
        advised = np.isin(EIGHTHS * places[:, None] + np.arange(EIGHTHS), advice(sight, path)).ravel()
        return np.pad(advised, (0, CANDIDATES - len(advised)))
