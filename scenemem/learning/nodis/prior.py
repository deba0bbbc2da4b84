"""How often each predicate joined two classes in training. It is not in the paper."""

import torch
from torch import Tensor, nn

SMOOTHING = 4.0  # triples' worth of trust in what each class says alone


class Prior(nn.Module):
    counts: Tensor

    def __init__(self, classes: int, predicates: int) -> None:
        super().__init__()
        self.register_buffer("counts", torch.zeros(classes, classes, predicates, dtype=torch.int32))

    def forward(self, subjects: Tensor, objects: Tensor, targets: Tensor | None = None) -> Tensor:
        """(batch, pairs, predicates) probabilities for (batch, pairs) classes.

        In training, the image's own `targets` are taken out, or the prior would seem surer than it is.
        """
        counts = self.counts.float()
        joint, as_subject, as_object = (
            counts[subjects, objects],
            counts.sum(1)[subjects],
            counts.sum(0)[objects],
        )
        if targets is not None:
            same_subject, same_object = (
                (ends[:, :, None] == ends[:, None]).float() for ends in (subjects, objects)
            )
            joint = joint - (same_subject * same_object) @ targets
            as_subject, as_object = as_subject - same_subject @ targets, as_object - same_object @ targets
        overall = _shares(counts.sum((0, 1)) + 1)
        apart = _shares(_smoothed(as_subject, overall) * _smoothed(as_object, overall) / overall)
        return _smoothed(joint, apart)


def _smoothed(counts: Tensor, towards: Tensor) -> Tensor:
    return _shares(counts.clamp(0) + SMOOTHING * towards)


def _shares(weights: Tensor) -> Tensor:
    return weights / weights.sum(-1, keepdim=True)
