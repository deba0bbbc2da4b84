"""The sizes of the network, and how it is trained."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

KIND = "nodis"
UNKNOWN = 0  # the class of a label outside the vocabulary; predicate 0 likewise means no relation
MAX_BOXES = 50  # as in the paper; they make 2,450 pairs
FASTER_RCNN = "fasterrcnn_resnet50_fpn"

Preprocessor = Literal["fc", "gcnn", "lstm"]


@dataclass(frozen=True, kw_only=True)
class Architecture:
    """`classes` and `predicates` are numbered from 1. With no `backbone`, it reads boxes and labels only."""

    classes: tuple[str, ...] = ()
    predicates: tuple[str, ...] = ()
    backbone: str | None = "timm/resnet18.a1_in1k"
    backbone_channels: int = 256  # of its feature map; training fills this in
    image_size: int = 192  # pixels on each side
    channels: int = 32  # of region features
    grid: int = 3  # cells on each side of an object's features
    semantic: int = 48
    position: int = 16
    visual: int = 96
    mask_channels: int = 8
    width: int = 96  # of both ODEs; each direction of their LSTMs has half
    preprocessor: Preprocessor = "fc"
    ode: bool = True
    end_time: float = 1.5
    tolerance: float = 0.01
    geometry: int = 96  # ours: a vector from measures of the two boxes; 0 leaves it out
    prior: bool = True  # ours: how often each predicate joined the two classes in training
    dropout: float = 0.1


@dataclass(frozen=True, kw_only=True)
class Recipe:
    architecture: Architecture = Architecture()
    epochs: int = 8
    batch_size: int = 24  # images
    learning_rate: float = 4e-3
    weight_decay: float = 0.05
    pairs_a_box: int = 4  # an image teaches this many pairs for each box, the related ones first


_PAPER = Architecture(
    backbone=FASTER_RCNN,
    image_size=592,
    channels=512,
    grid=7,
    semantic=200,
    position=128,
    visual=4096,
    mask_channels=256,
    width=1024,
    geometry=0,
    prior=False,
    dropout=0.0,
)
_BOXES = replace(Architecture(), backbone=None, dropout=0.2)

PRESETS: Mapping[str, Recipe] = {
    "default": Recipe(),
    "boxes": Recipe(architecture=_BOXES, epochs=12, batch_size=32, pairs_a_box=2),
    "paper": Recipe(architecture=_PAPER, batch_size=6, learning_rate=1e-4, weight_decay=0.0),
}
