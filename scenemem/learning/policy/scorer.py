"""A learned scorer of the viewpoints that are one step away. It reads what the planner reads."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from scenemem.exploration.gain import KINDS
from scenemem.exploration.loop import STEPS, explore
from scenemem.exploration.outlook import Outlook
from scenemem.exploration.planner import NextBestView
from scenemem.exploration.settings import PlannerSettings
from scenemem.learning.policy.episode import Episode, Learner, sampled
from scenemem.learning.policy.settings import Architecture
from scenemem.memory import IN_MEMORY, SceneMemory
from scenemem.model.arrays import Array
from scenemem.sim.actions import EIGHTHS, TURN, AgentPose

if TYPE_CHECKING:
    from scenemem.learning.policy.viewpoints import Viewpoints

PATIENCES = (0.7, 0.9, 0.97)
FEATURES = 2 * KINDS + len(PATIENCES) + 9
SHORTLIST = 4  # of the planner's best; a briefly trained scorer misses more when it may choose among all 72
SMALL = 0.05  # worth; logarithms of less are about flat
CONTRAST = 5.0  # a step changes a pull by a tenth or so


def features(outlook: Outlook, agent: AgentPose) -> Array:
    """(options * 8, FEATURES), none of which depends on how the world's axes lie."""
    options, patience = len(outlook.bearings), outlook.settings.patience
    totals, scores = outlook.totals[:options], outlook.scores
    pulls = [outlook.pull(outlook.around, each) for each in PATIENCES]
    pulls += [outlook.pull(outlook.views[..., kind].max(axis=1), patience) for kind in range(KINDS)]
    by_option = [CONTRAST * (pull - pull[0]) / (pull[0] + SMALL) for pull in pulls]
    by_option += [outlook.risks, np.array([bearing is None for bearing in outlook.bearings])]
    by_option += [np.array([(bearing or 0) % 2 for bearing in outlook.bearings])]
    columns = [
        *np.log1p(outlook.views[:options] / SMALL).transpose(2, 0, 1) / 2,
        *(column[:, None] for column in by_option),
        totals / (totals.max() + SMALL),
        totals / (totals.max(axis=1, keepdims=True) + SMALL),
        (scores - scores.mean()) / (scores.std() + SMALL) / 2,
        np.log1p(outlook.around.max() / SMALL) / 4,
        min(outlook.steps_left / STEPS, 1.0),
        np.cos(np.arange(EIGHTHS) * TURN - agent.heading),
    ]
    return np.stack(np.broadcast_arrays(*columns), axis=-1).reshape(-1, FEATURES).astype(np.float32)


class Scorer(Learner):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        hidden = architecture.hidden
        self.direct = nn.Linear(FEATURES, 1)
        self.deep = nn.Sequential(nn.Linear(FEATURES, hidden), nn.Tanh(), nn.Linear(hidden, 1))

    def forward(self, rows: Tensor) -> Tensor:
        return (self.direct(rows) + self.deep(rows)).squeeze(-1)

    def log_likelihoods(self, episodes: Sequence[Episode]) -> Tensor:
        sets = [rows for episode in episodes for rows in episode.inputs]
        scores = self(torch.from_numpy(np.concatenate(sets))).split([len(rows) for rows in sets])
        logits = pad_sequence(list(scores), batch_first=True, padding_value=-torch.inf)
        chosen = torch.tensor([choice for episode in episodes for choice in episode.choices])
        return -nn.functional.cross_entropy(logits, chosen, reduction="none")

    def follow(self, room: "Viewpoints", path: Sequence[int], steps: int) -> Episode:
        return _recorded(room, _Follower(self, room, path[1:], steps), path[0], len(path) - 1)

    def play(self, room: "Viewpoints", start: int, steps: int, rng: np.random.Generator) -> Episode:
        return _recorded(room, LearnedPolicy(self, rng=rng), start, steps)


class LearnedPolicy(NextBestView):
    """The scorer picks from the planner's shortlist: the best, or with `rng` a sample."""

    def __init__(
        self,
        network: Scorer,
        settings: PlannerSettings | None = None,
        find: str | None = None,
        rng: np.random.Generator | None = None,
    ) -> None:
        super().__init__(settings, find)
        self.episode, self._network, self._rng = Episode(), network, rng

    @torch.inference_mode()
    def choose(self, outlook: Outlook, agent: AgentPose) -> tuple[int | None, int]:
        shortlist = np.argsort(-outlook.scores, axis=None, kind="stable")[:SHORTLIST].tolist()
        rows = features(outlook, agent)[shortlist]
        logits = self._network(torch.from_numpy(rows))
        if self._rng is None:
            return outlook.step(shortlist[int(logits.argmax())])
        self.episode.inputs.append(rows)
        self.episode.choices.append(sampled(logits, self._rng))
        return outlook.step(shortlist[self.episode.choices[-1]])


class _Follower(LearnedPolicy):
    """Walks a demonstration. A step that the maps do not yet allow is taken, but teaches nothing."""

    def __init__(self, network: Scorer, room: "Viewpoints", path: Iterable[int], steps: int) -> None:
        super().__init__(network)
        self._sight, self._path, self._steps = room.sight, iter(path), steps

    def choose(self, outlook: Outlook, agent: AgentPose) -> tuple[int | None, int]:
        # The demonstration's own length would give the truth away.
        outlook.steps_left, self._steps = self._steps, self._steps - 1
        here = self._sight.viewpoint(agent)
        move = self._sight.move(here, there := next(self._path))
        bearing = None if move.direction is None else (here + move.direction) % EIGHTHS
        if bearing in outlook.bearings:
            self.episode.inputs.append(features(outlook, agent))
            self.episode.choices.append(outlook.bearings.index(bearing) * EIGHTHS + there % EIGHTHS)
        return bearing, there % EIGHTHS


def _recorded(room: "Viewpoints", policy: LearnedPolicy, start: int, steps: int) -> Episode:
    with SceneMemory(IN_MEMORY, check_frames=False) as memory:
        poses = explore(memory, room.environment, policy, steps=steps, start=room.sight.pose(start)).poses
    policy.episode.path = [room.sight.viewpoint(pose) for pose in poses]
    return policy.episode
