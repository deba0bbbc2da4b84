"""Trained policies from their files."""

from pathlib import Path

from scenemem.exploration.policies import Policy
from scenemem.exploration.settings import PlannerSettings
from scenemem.learning.policy.episode import Learner
from scenemem.learning.policy.lstm import Lstm, PaperPolicy
from scenemem.learning.policy.scorer import LearnedPolicy, Scorer
from scenemem.learning.policy.settings import KIND, Architecture
from scenemem.learning.weights import SHIPPED, load_weights

SHIPPED_WEIGHTS = {"learned": SHIPPED / "policy.safetensors", "paper": SHIPPED / "paper_policy.safetensors"}


def build(architecture: Architecture) -> Learner:
    return Lstm(architecture) if architecture.model == "lstm" else Scorer(architecture)


def load_policy(name: str, find: str | None, seed: int, settings: PlannerSettings | None) -> Policy:
    network = load_weights(SHIPPED_WEIGHTS.get(name, Path(name)), kind=KIND, config=Architecture, build=build)
    if isinstance(network, Scorer):
        return LearnedPolicy(network, settings, find)
    assert isinstance(network, Lstm)
    return PaperPolicy(network, seed)
