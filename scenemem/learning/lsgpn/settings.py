"""The network's sizes, the training recipe, and the two presets."""

from dataclasses import dataclass, field
from typing import Literal

from scenemem.relations.vocabulary import FAMILY

KIND = "lsgpn"
PREDICATES = ("none", *FAMILY)


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """Stored with the weights. `categories` are those of the training rooms, without spaces."""

    categories: tuple[str, ...] = ()
    predicates: tuple[str, ...] = PREDICATES
    points: int = 8
    """A body."""
    point_widths: tuple[int, ...] = (16, 32)
    width: int = 64
    hidden: int = 128
    layers: int = 5
    measures: bool = True
    """Whether it is given box measures and the rule tables' traits, besides points and categories."""
    always_proposed: float | None = 0.3
    """Metres within which two bodies are proposed whatever the prior says: a label may be wrong."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    architecture: Architecture = field(default_factory=Architecture)
    optimizer: Literal["adamw", "sgd"] = "adamw"
    """AdamW comes with a one-cycle schedule; SGD's rate is constant."""
    learning_rate: float = 4e-3
    weight_decay: float = 0.05
    epochs: int = 16
    batch: int = 32
    """Frames."""
    class_weight: float = 0.5
    box_weight: float = 0.02
    """These two are the lambdas of equation 5."""
    class_beta: float = 0.99
    relation_beta: float = 0.999
    """These two give the effective-number weights."""
    category_dropout: float = 0.1
    """Share of objects whose category is hidden; of those, half lose their traits too."""
    hinted: float = 0.3
    """Share of frames that come with the rules' answer, so that the same weights can correct the rules."""


PRESETS = {
    "default": Recipe(),
    "paper": Recipe(
        architecture=Architecture(
            points=128,
            point_widths=(64, 128, 256),
            width=256,
            hidden=512,
            measures=False,
            always_proposed=None,
        ),
        optimizer="sgd",
        learning_rate=1e-3,
        weight_decay=0.0,
        epochs=100,
        relation_beta=0.99995,
        category_dropout=0.0,
        hinted=0.0,
    ),
}
