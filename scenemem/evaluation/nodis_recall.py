"""Recall at K of an image's triples, as the scene graph literature has it, with one predicate a pair."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from scenemem.learning.nodis.examples import Labelled, Triple
from scenemem.model.arrays import Array

RANKS = (20, 50, 100)
LEAST_IOU = 0.5


@dataclass
class Recall:
    """A share for each image and each K, and the same for each predicate in the images that have it."""

    images: list[Array] = field(default_factory=list)
    predicates: defaultdict[str, list[Array]] = field(default_factory=lambda: defaultdict(list))

    def add(self, truth: Sequence[Triple], ranks: Array) -> None:
        found, names = ranks[:, None] < np.array(RANKS), np.array([each.predicate for each in truth])
        self.images.append(found.mean(0))
        for name in dict.fromkeys(names.tolist()):
            self.predicates[name].append(found[names == name].mean(0))

    def figures(self) -> dict[str, float]:
        """Mean recall gives each predicate that occurs the same weight."""
        recall, each = np.mean(self.images, 0), [np.mean(shares, 0) for shares in self.predicates.values()]
        return {f"recall_{k}": float(recall[n]) for n, k in enumerate(RANKS)} | {
            f"mean_recall_{k}": fmean(shares[n] for shares in each) for n, k in enumerate(RANKS)
        }


def ranks(
    true_objects: Sequence[Labelled],
    truth: Sequence[Triple],
    objects: Sequence[Labelled],
    guesses: Sequence[Triple],
) -> Array:
    """Where each true triple first comes among `guesses`, from 0, or infinity.

    A guess needs the predicate, both labels, and an IoU of a half with both boxes.
    """
    same = [[a.label == b.label and iou(a.box, b.box) >= LEAST_IOU for b in objects] for a in true_objects]
    return np.array(
        [
            next(
                (n for n, (s, p, o) in enumerate(guesses) if p == name and same[a][s] and same[b][o]), np.inf
            )
            for a, name, b in truth
        ]
    )


def iou(one: Sequence[float], other: Sequence[float]) -> float:
    if one == other:  # also of a box with no area
        return 1.0
    width, height = (max(min(one[n + 2], other[n + 2]) - max(one[n], other[n]), 0) for n in (0, 1))
    areas = sum((x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in (one, other))
    return width * height / (areas - width * height) if width * height else 0.0
