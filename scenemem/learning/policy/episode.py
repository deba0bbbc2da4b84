"""What the two stages of training ask of a network."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor, nn

from scenemem.learning.policy.settings import Architecture

if TYPE_CHECKING:
    from scenemem.learning.policy.viewpoints import Viewpoints


@dataclass
class Episode:
    """What was read and chosen at each decision. `path` has the viewpoints, from the start on."""

    inputs: list[Any] = field(default_factory=list)
    choices: list[int] = field(default_factory=list)
    path: list[int] = field(default_factory=list)


class Learner(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture

    def follow(self, room: "Viewpoints", path: Sequence[int], steps: int) -> Episode:
        """A demonstration as this network would have met it."""
        raise NotImplementedError

    def play(self, room: "Viewpoints", start: int, steps: int, rng: np.random.Generator) -> Episode:
        """An episode of sampled choices, one for each step of the path and perhaps one to stop."""
        raise NotImplementedError

    def log_likelihoods(self, episodes: Sequence[Episode]) -> Tensor:
        """Of all the episodes' choices, in order."""
        raise NotImplementedError


def sampled(logits: Tensor, rng: np.random.Generator) -> int:
    return int((logits.numpy() + rng.gumbel(size=len(logits))).argmax())
