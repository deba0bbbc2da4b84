"""Section 1 of the paper's supplement. The images of a batch have equally many boxes, so none is padded.

Shapes: `maps` (batch, channels, rows, columns) from the backbone; `boxes` (batch, n, 4) as shares of the
image; `labels` and `scores` (batch, n); `pairs` (batch, pairs, 2), a subject's and an object's index.
"""

import torch
from torch import Tensor, nn

from scenemem.learning.nodis.boxes import MEASURES, pair_masks, pair_measures, union
from scenemem.learning.nodis.ode import OdeLayer
from scenemem.learning.nodis.preprocessors import PREPROCESSORS
from scenemem.learning.nodis.prior import Prior
from scenemem.learning.nodis.settings import UNKNOWN, Architecture
from scenemem.model.errors import InputError, require


class Network(nn.Module):
    """Without pixels there is nothing to correct a label by, and `objects` is None."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        if architecture.backbone is None and not architecture.geometry:
            raise InputError("a network with no backbone needs geometry above 0")
        self.architecture = architecture
        self.objects = ObjectClassifier(architecture) if architecture.backbone else None
        self.predicates = PredicateClassifier(architecture)


class ObjectClassifier(nn.Module):
    """Semantic, position and visual parts, compressed, through the O-ODE."""

    dictionary: Tensor  # for the linear program: a row a class

    def __init__(self, a: Architecture) -> None:
        super().__init__()
        classes, self.grid = len(a.classes) + 1, a.grid
        self.semantic = nn.Embedding(classes, a.semantic)
        self.position = nn.Sequential(nn.BatchNorm1d(4), nn.Linear(4, a.position), nn.ReLU())
        self.project = _projection(a)
        self.visual = nn.Sequential(nn.Flatten(2), nn.Linear(a.channels * a.grid**2, a.visual), nn.ReLU())
        self.compress = nn.Linear(a.semantic + a.position + a.visual, a.width)
        self.ode, self.scores = _ode(a), nn.Linear(a.width, classes)
        self.register_buffer("dictionary", torch.zeros(classes - 1, a.width))

    def forward(self, maps: Tensor, boxes: Tensor, labels: Tensor, scores: Tensor) -> Tensor:
        """(batch, n, classes) logits."""
        return self.scores(self.ode(self.features(maps, boxes, labels, scores)))

    def features(self, maps: Tensor, boxes: Tensor, labels: Tensor, scores: Tensor) -> Tensor:
        """The ODE's input. The detector's distribution has `scores` on `labels`, and the rest on unknown."""
        semantic = self.semantic.weight[UNKNOWN].lerp(self.semantic(labels), scores[..., None])
        position = self.position(boxes.flatten(0, 1)).unflatten(0, boxes.shape[:2])
        visual = self.visual(self.project(regions(maps, boxes, self.grid)))
        return self.compress(torch.cat([semantic, position, visual], -1))


class PairAppearance(nn.Module):
    """Subject, object, and union plus masks, each averaged over its cells: 3 x `channels` in all."""

    def __init__(self, a: Architecture) -> None:
        super().__init__()
        self.project = _projection(a)
        self.masks = nn.Sequential(
            nn.Conv2d(2, a.mask_channels, 7, stride=2, padding=3),
            nn.MaxPool2d(3, stride=2, padding=1),
            nn.ReLU(),
            nn.Conv2d(a.mask_channels, a.channels, 3, padding=1),
            nn.ReLU(),
        )

    def forward(self, maps: Tensor, boxes: Tensor, pairs: Tensor) -> Tensor:
        ends = _ends(boxes, pairs)
        masks = pair_masks(*ends).flatten(0, 1).contiguous(memory_format=torch.channels_last)
        # The mean of a sum is the sum of the means, so the union's 7x7 cells need never be made.
        alone, joint = (self.project(regions(maps, each, 1))[:, :, 0] for each in (boxes, union(*ends)))
        joint = joint + self.masks(masks).mean((2, 3)).view_as(joint)
        return torch.cat([*_ends(alone, pairs), joint], -1)


class PredicateClassifier(nn.Module):
    """Visual and semantic vectors, pre-processed, through the P-ODE."""

    def __init__(self, a: Architecture) -> None:
        super().__init__()
        classes, predicates = len(a.classes) + 1, len(a.predicates)
        self.words = nn.Embedding(classes, a.semantic)
        nn.init.normal_(self.words.weight, std=0.2)
        self.appearance = PairAppearance(a) if a.backbone else None
        self.geometry = _two_layers(MEASURES, a.geometry, a.geometry, 0.0) if a.geometry else None
        self.prior = Prior(classes, predicates) if a.prior else None
        self.trust = nn.Parameter(torch.tensor(0.5)) if a.prior else None
        visual = (3 * a.channels if a.backbone else 0) + a.geometry
        semantic = 2 * a.semantic + (predicates if a.prior else 0)
        self.dropout = nn.Dropout(a.dropout)
        self.preprocess = PREPROCESSORS[a.preprocessor](visual, semantic, a.width)
        self.ode, self.scores = _ode(a), _two_layers(a.width, 2 * a.width, predicates + 1, a.dropout)

    def forward(
        self, maps: Tensor | None, boxes: Tensor, labels: Tensor, pairs: Tensor, targets: Tensor | None = None
    ) -> Tensor:
        """(batch, pairs, 1 + predicates) logits. `targets` are the true triples, given in training only."""
        visual, semantic = [], list(_ends(self.words(labels), pairs))
        if self.appearance is not None:
            visual.append(self.appearance(maps, boxes, pairs))
        if self.geometry is not None:
            visual.append(self.geometry(pair_measures(*_ends(boxes, pairs))).relu())
        bias: Tensor | float = 0.0
        if self.prior is not None:
            semantic.append((usual := self.prior(*_ends(labels, pairs), targets)).sqrt())
            bias = nn.functional.pad(self.trust * usual.log(), (1, 0))
        start = self.preprocess(torch.cat(visual, -1), self.dropout(torch.cat(semantic, -1)))
        return self.scores(self.ode(start)) + bias


def regions(maps: Tensor, boxes: Tensor, grid: int) -> Tensor:
    """(batch, n, grid x grid, channels): the features under each box."""
    rows, columns = maps.shape[2:]
    cells = list(boxes * boxes.new_tensor([columns, rows, columns, rows]))
    pooled = require("torchvision.ops", "learn").roi_align(maps, cells, grid, aligned=True)
    return pooled.flatten(2).transpose(1, 2).unflatten(0, boxes.shape[:2])


def _ends(values: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
    images = torch.arange(len(values), device=values.device)[:, None]
    return values[images, pairs[..., 0]], values[images, pairs[..., 1]]


def _projection(a: Architecture) -> nn.Module:
    """Backbones differ in the number and the scale of their channels."""
    return nn.Sequential(nn.LayerNorm(a.backbone_channels), nn.Linear(a.backbone_channels, a.channels))


def _ode(a: Architecture) -> nn.Module:
    return OdeLayer(a.width, a.end_time, a.tolerance) if a.ode else nn.Identity()


def _two_layers(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, outputs)
    )
