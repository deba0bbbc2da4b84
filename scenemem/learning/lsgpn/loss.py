"""Equation 5."""

from typing import NamedTuple

from torch import Tensor
from torch.nn import functional

from scenemem.learning.lsgpn.network import Prediction
from scenemem.learning.lsgpn.settings import Recipe

IGNORED = -100  # as a class


class Targets(NamedTuple):
    """A phantom's category is UNKNOWN, and its box is NaN."""

    categories: Tensor
    boxes: Tensor
    relations: Tensor


def effective_number_weights(counts: Tensor, beta: float) -> Tensor:
    """(1 - beta) / (1 - beta^n), with a mean of 1 over the samples (Cui et al., 2019)."""
    weights = (1 - beta) / (1 - beta ** counts.double().clamp(min=1))
    return (weights * counts.sum() / (weights * counts).sum()).float()


def loss(
    prediction: Prediction, targets: Targets, class_weights: Tensor, relation_weights: Tensor, recipe: Recipe
) -> Tensor:
    real = ~targets.boxes[:, 0].isnan()
    boxes = functional.smooth_l1_loss(prediction.boxes[real].float(), targets.boxes[real], reduction="sum")
    return (
        recipe.class_weight * _cross_entropy(prediction.categories, targets.categories, class_weights)
        + recipe.box_weight * boxes / real.sum().clamp(min=1)
        + _cross_entropy(prediction.relations, targets.relations, relation_weights)
    )


def _cross_entropy(logits: Tensor, classes: Tensor, weights: Tensor) -> Tensor:
    total = functional.cross_entropy(logits.float(), classes, weights, ignore_index=IGNORED, reduction="sum")
    return total / (classes != IGNORED).sum().clamp(min=1)  # a batch may hold no proposal
