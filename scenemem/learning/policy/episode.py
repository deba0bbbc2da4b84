"""What the two stages of training ask of a network."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor, nn

from scenemem.learning.policy.settings import Architecture
from scenemem.model.arrays import Array

if TYPE_CHECKING:
    from scenemem.learning.policy.viewpoints import Viewpoints


Start = tuple["Viewpoints", int]
"""A room, and a viewpoint of it."""


@dataclass
class Episode:
    """What was read and chosen at each decision. `path` has the viewpoints, from the start on."""

    inputs: list[Any] = field(default_factory=list)
    choices: list[Any] = field(default_factory=list)
    path: list[int] = field(default_factory=list)


class Learner(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture

    def demonstration(self, start: Start, steps: int, rng: np.random.Generator) -> Episode:
        """What this network reads on a walk, with the demonstrator's choices."""
        raise NotImplementedError

    def play(self, starts: Sequence[Start], steps: int, rng: np.random.Generator) -> list[Episode]:
        """Episodes of sampled choices, one for each step of the path and perhaps one to stop."""
        raise NotImplementedError

    def log_likelihoods(self, episodes: Sequence[Episode], *, played: bool = False) -> Tensor:
        """Of all the episodes' choices, in order. They are demonstrations, or else were `played`."""
        raise NotImplementedError


def sampled(logits: Tensor, rng: np.random.Generator) -> Array:
    """A choice along the last axis."""
    return (logits.numpy() + rng.gumbel(size=logits.shape)).argmax(axis=-1)
