"""The two networks' sizes, the reward, and the presets."""

from dataclasses import dataclass, field
from typing import Literal

from scenemem.exploration.demonstrator import COUNTED_VIEWS
from scenemem.exploration.loop import STEPS

KIND = "policy"
INPUTS = ("action", "image", "local", "global")


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """Stored with the weights."""

    model: Literal["scorer", "lstm"] = "scorer"
    hidden: int = 32
    inputs: tuple[str, ...] = INPUTS
    """What the LSTM reads."""
    graph_width: int = 0
    """Of the relation predictor's embeddings."""


@dataclass(frozen=True, kw_only=True)
class Reward:
    """Equations 9 to 12."""

    node: float = 0.1
    precision: float = 0.5
    diversity: float = 0.001
    step: float = 0.001
    discount: float = 0.99
    counted_views: int = COUNTED_VIEWS


@dataclass(frozen=True, kw_only=True)
class Recipe:
    architecture: Architecture = field(default_factory=Architecture)
    reward: Reward = field(default_factory=Reward)
    steps: int = STEPS
    demonstrations: int = 2000
    epochs: int = 20
    batch: int = 16
    """Demonstrations."""
    imitation_rate: float = 3e-3
    episodes: int = 4000
    """Of REINFORCE."""
    group: int = 4
    """Episodes from one start; their mean return is the baseline."""
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: float = 1e-3
    """These two are REINFORCE's."""


PRESETS = {
    "default": Recipe(),
    "paper": Recipe(
        architecture=Architecture(model="lstm", hidden=128),
        imitation_rate=1e-3,
        optimizer="sgd",
        learning_rate=1e-4,
    ),
}
