"""Imitation, then REINFORCE (section 4 of the paper), for either network."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from scenemem.exploration.demonstrator import demonstrate
from scenemem.learning.files import require_writable
from scenemem.learning.policy import reward
from scenemem.learning.policy.episode import Episode
from scenemem.learning.policy.loading import build
from scenemem.learning.policy.senses import graph_fingerprint, predictor
from scenemem.learning.policy.settings import INPUTS, KIND, Recipe
from scenemem.learning.policy.viewpoints import Viewpoints
from scenemem.learning.training import Checkpoint, progress, report, seeded
from scenemem.learning.weights import save_weights
from scenemem.model.arrays import Array
from scenemem.model.errors import InputError
from scenemem.sim.room import Room

GROUPS_A_ROUND = 10  # updates between checkpoints
LONGEST_GRADIENT = 5.0


def train_policy(
    rooms: Sequence[Room],
    out: Path,
    recipe: Recipe,
    *,
    cache: Path,
    seed: int = 0,
    imitated: Path | None = None,
    notes: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Write the weights and return their provenance. `imitated` gets those from before REINFORCE."""
    recipe = _completed(recipe, rooms)
    for path in filter(None, (out, imitated)):
        require_writable(path)
    made = {**(notes or {}), "rooms": [room.name for room in rooms], "seed": seed}
    made |= {"recipe": dataclasses.asdict(recipe)}
    if recipe.architecture.graph_width > 1:
        made["lsgpn"] = graph_fingerprint()
    trainer = Trainer(rooms, recipe, cache, seed)
    checkpoint = Checkpoint(out.with_name(f"{out.name}.checkpoint"), made, **trainer.parts)
    rounds = math.ceil(recipe.episodes / (recipe.group * GROUPS_A_ROUND))

    def save(path: Path, **more: Any) -> None:
        save_weights(path, trainer.network, kind=KIND, config=recipe.architecture, provenance=made | more)

    for epoch in range(checkpoint.resume(), recipe.epochs + rounds):
        rng, turn = seeded(seed, epoch + 1), epoch - recipe.epochs
        if turn < 0:
            report(f"imitation {epoch + 1} of {recipe.epochs}: loss {trainer.imitate(rng):.3f}")
        else:
            groups = min(math.ceil(recipe.episodes / recipe.group) - turn * GROUPS_A_ROUND, GROUPS_A_ROUND)
            score, recall, steps = np.mean([trainer.reinforce(rng) for _ in range(groups)], axis=0)
            report(
                f"REINFORCE {turn + 1} of {rounds}: score {score:.3f}, recall {recall:.3f}, {steps:.0f} steps"
            )
        if turn == -1 and imitated:
            save(imitated, stage="imitation only")
        checkpoint.save(epoch + 1)
    save(out)
    checkpoint.discard()
    return made


def _completed(recipe: Recipe, rooms: Sequence[Room]) -> Recipe:
    inputs = recipe.architecture.inputs
    if not rooms:
        raise InputError("there is no room to train in")
    if not inputs or set(inputs) - set(INPUTS):
        raise InputError(
            f"inputs must be one or more of {', '.join(INPUTS)}, got {', '.join(inputs) or 'none'}"
        )
    if recipe.architecture.model != "lstm":
        return recipe
    width = predictor().network.architecture.width if {"local", "global"} & set(inputs) else 1
    return dataclasses.replace(
        recipe, architecture=dataclasses.replace(recipe.architecture, graph_width=width)
    )


class Trainer:
    def __init__(self, rooms: Sequence[Room], recipe: Recipe, cache: Path, seed: int) -> None:
        seeded(seed)
        self.network = build(recipe.architecture)
        self._rooms, self._recipe, self._cache, self._seed = rooms, recipe, cache, seed
        second = torch.optim.SGD if recipe.optimizer == "sgd" else torch.optim.Adam
        self._imitation = torch.optim.Adam(self.network.parameters(), recipe.imitation_rate)
        self._reinforcement = second(self.network.parameters(), recipe.learning_rate)
        self.parts: dict[str, Any] = {
            "network": self.network,
            "imitation": self._imitation,
            "reinforcement": self._reinforcement,
        }

    @cached_property
    def viewpoints(self) -> list[Viewpoints]:
        found = []
        with progress("viewpoints", len(self._rooms)) as advance:
            for room in self._rooms:
                found.append(Viewpoints(room, self._cache))
                advance()
        return found

    @cached_property
    def demonstrations(self) -> list[Episode]:
        rng, recipe, rooms, episodes = np.random.default_rng(self._seed), self._recipe, self.viewpoints, []
        with progress("demonstrations", recipe.demonstrations) as advance:
            for number in range(recipe.demonstrations):
                room = rooms[number % len(rooms)]
                path = demonstrate(room.sight, int(rng.integers(len(room))), recipe.steps)
                episodes.append(self.network.follow(room, path, recipe.steps))
                advance()
        if not any(episode.choices for episode in episodes):
            raise InputError("the rooms hold nothing to find, so there is nothing to imitate")
        return [episode for episode in episodes if episode.choices]

    def imitate(self, rng: np.random.Generator) -> float:
        """One epoch; the mean negative log-likelihood of a demonstrated action."""
        order, size, losses = rng.permutation(len(self.demonstrations)).tolist(), self._recipe.batch, []
        for first in range(0, len(order), size):
            batch = [self.demonstrations[index] for index in order[first : first + size]]
            losses.append(self._descend(self._imitation, -self.network.log_likelihoods(batch).mean()))
        return float(np.mean(losses))

    def reinforce(self, rng: np.random.Generator) -> Array:
        """One update from a group of episodes; their mean final score, recall and steps."""
        recipe, room = self._recipe, self.viewpoints[rng.integers(len(self.viewpoints))]
        start, shows = int(rng.integers(len(room))), room.sight.shows
        episodes = [self.network.play(room, start, recipe.steps, rng) for _ in range(recipe.group)]
        scores = [reward.scores(shows, room.edges, episode.path, recipe.reward) for episode in episodes]
        returns = np.zeros((len(episodes), recipe.steps))  # stopping earns nothing more
        for row, each in zip(returns, scores, strict=True):
            row[: len(each) - 1] = reward.returns(each, recipe.reward.discount)
        advantages = returns - returns.mean(axis=0)
        weights = np.concatenate([row[: len(e.choices)] for row, e in zip(advantages, episodes, strict=True)])
        if len(weights):
            gain = self.network.log_likelihoods(episodes) @ torch.from_numpy(weights).float()
            self._descend(self._reinforcement, -gain / len(episodes))
        found = [shows[episode.path].any(axis=0).sum() / max(shows.shape[1], 1) for episode in episodes]
        return np.mean([[s[-1] for s in scores], found, [len(e.path) - 1 for e in episodes]], axis=1)

    def _descend(self, optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> float:
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), LONGEST_GRADIENT)
        optimizer.step()
        return loss.item()
