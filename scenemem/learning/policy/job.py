"""Imitation, then REINFORCE (section 4 of the paper), for either network."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from scenemem.learning.files import require_writable
from scenemem.learning.policy import reward
from scenemem.learning.policy.episode import Episode, Start
from scenemem.learning.policy.loading import build
from scenemem.learning.policy.senses import graph_fingerprint, predictor
from scenemem.learning.policy.settings import INPUTS, KIND, Recipe
from scenemem.learning.policy.viewpoints import Viewpoints
from scenemem.learning.training import Checkpoint, progress, report, seeded
from scenemem.learning.weights import save_weights
from scenemem.model.arrays import Array
from scenemem.model.errors import InputError
from scenemem.sim.room import Room

UPDATES_A_PART = 10  # of REINFORCE, between checkpoints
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
    epochs, updates = recipe.rounds * recipe.epochs, math.ceil(recipe.episodes / recipe.group)
    parts = math.ceil(updates / UPDATES_A_PART)

    def save(path: Path, **more: Any) -> None:
        save_weights(path, trainer.network, kind=KIND, config=recipe.architecture, provenance=made | more)

    for epoch in range(checkpoint.resume(), epochs + parts):
        rng, turn = seeded(seed, epoch + 1), epoch - epochs
        if turn < 0:
            trainer.gather(epoch // recipe.epochs + 1)
            report(f"imitation {epoch + 1} of {epochs}: loss {trainer.imitate(rng):.3f}")
        else:
            due = min(updates - turn * UPDATES_A_PART, UPDATES_A_PART)
            score, recall, steps = np.mean([trainer.reinforce(rng) for _ in range(due)], axis=0)
            report(
                f"REINFORCE {turn + 1} of {parts}: score {score:.3f}, recall {recall:.3f}, {steps:.0f} steps"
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


class Demonstrations(list[Episode]):
    """The scorer's are part of a checkpoint: earlier networks made them."""

    def state_dict(self) -> dict[str, Any]:
        parts = ("inputs", "choices")
        return {part: [torch.from_numpy(np.array(getattr(each, part))) for each in self] for part in parts}

    def load_state_dict(self, state: Mapping[str, Any], /) -> None:
        pairs = zip(state["inputs"], state["choices"], strict=True)
        self[:] = [Episode(list(inputs.numpy()), list(choices.numpy())) for inputs, choices in pairs]


class Trainer:
    def __init__(self, rooms: Sequence[Room], recipe: Recipe, cache: Path, seed: int) -> None:
        seeded(seed)
        self.network = build(recipe.architecture)
        self._rooms, self._recipe, self._cache, self._seed = rooms, recipe, cache, seed
        second = torch.optim.SGD if recipe.optimizer == "sgd" else torch.optim.Adam
        self._imitation = torch.optim.Adam(self.network.parameters(), recipe.imitation_rate)
        self._reinforcement = second(self.network.parameters(), recipe.learning_rate)
        self.demonstrations = Demonstrations()
        self.parts: dict[str, Any] = {
            "network": self.network,
            "imitation": self._imitation,
            "reinforcement": self._reinforcement,
        }
        if recipe.architecture.model == "scorer":  # the LSTM's do not depend on it, and are made again
            self.parts["demonstrations"] = self.demonstrations

    @cached_property
    def viewpoints(self) -> list[Viewpoints]:
        found = []
        with progress("viewpoints", len(self._rooms)) as advance:
            for room in self._rooms:
                found.append(Viewpoints(room, self._cache))
                advance()
        return found

    def gather(self, rounds: int) -> None:
        """Have the demonstrations of so many rounds."""
        recipe, gathered = self._recipe, self.demonstrations
        numbers = range(len(gathered), math.ceil(recipe.demonstrations * rounds / recipe.rounds))
        rooms = self.viewpoints
        with progress("demonstrations", len(numbers)) as advance:
            for number in numbers:
                rng, room = np.random.default_rng([self._seed, 0, number]), rooms[number % len(rooms)]
                gathered.append(self.network.demonstration(_start(room, rng), recipe.steps, rng))
                advance()

    def imitate(self, rng: np.random.Generator) -> float:
        """One epoch; the mean negative log-likelihood of a demonstrated action."""
        useful, size, losses = [each for each in self.demonstrations if each.choices], self._recipe.batch, []
        if not useful:
            raise InputError("the rooms hold nothing to find, so there is nothing to imitate")
        order = rng.permutation(len(useful)).tolist()
        for first in range(0, len(order), size):
            loss = -self.network.log_likelihoods([useful[i] for i in order[first : first + size]]).mean()
            losses.append(self._descend(self._imitation, loss, LONGEST_GRADIENT))
        return float(np.mean(losses))

    def reinforce(self, rng: np.random.Generator) -> Array:
        """One update from a group of episodes; their mean final score, recall and steps."""
        recipe, rooms = self._recipe, self.viewpoints
        starts = [_start(rooms[number], rng) for number in rng.integers(len(rooms), size=recipe.group)]
        episodes, returns, remaining, outcomes = self.network.play(starts, recipe.steps, rng), [], [], []
        for (room, _), episode in zip(starts, episodes, strict=True):
            shows, decisions = room.sight.shows, len(episode.choices)
            walk = shows, room.edges, episode.path, recipe.reward
            scores = reward.scores(*walk)
            # Stopping earns nothing more.
            returns.append(np.append(reward.returns(scores, recipe.reward.discount), 0.0)[:decisions])
            remaining.append(reward.remaining(*walk)[:decisions])
            found = shows[episode.path].any(axis=0).sum() / max(shows.shape[1], 1)
            outcomes.append((scores[-1], found, len(episode.path) - 1))
        if decided := [episode for episode in episodes if episode.choices]:
            weights = torch.from_numpy(reward.advantages(returns, remaining)).float()
            gain = self.network.log_likelihoods(decided, played=True) @ weights
            self._descend(self._reinforcement, -gain, LONGEST_GRADIENT * len(decided))
        return np.mean(outcomes, axis=0)

    def _descend(self, optimizer: torch.optim.Optimizer, loss: torch.Tensor, longest: float) -> float:
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), longest)
        optimizer.step()
        return loss.item()


def _start(room: Viewpoints, rng: np.random.Generator) -> Start:
    return room, int(rng.integers(len(room)))
