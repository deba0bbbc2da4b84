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
    demonstrations: int = 384
    rounds: int = 6
    """In which they are gathered, each by the network as trained so far. The LSTM needs but one."""
    epochs: int = 16
    """Of imitation after each round, over all demonstrations so far."""
    batch: int = 8
    """Demonstrations an update."""
    imitation_rate: float = 3e-3
    episodes: int = 480
    """Of REINFORCE."""
    group: int = 12
    """Episodes an update. Their gradients are summed, so SGD's rate is that of one episode at a time."""
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: float = 1e-3
    """These two are REINFORCE's."""


PRESETS = {
    "default": Recipe(),
    "paper": Recipe(
        architecture=Architecture(model="lstm", hidden=128),
        demonstrations=8000,
        rounds=1,
        epochs=5,
        batch=32,
        imitation_rate=2e-3,
        episodes=38400,
        group=64,
        optimizer="sgd",
        learning_rate=1e-4,
    ),
}
