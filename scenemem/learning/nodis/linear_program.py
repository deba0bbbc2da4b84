"""Section 2 of the paper's supplement: objects classified by a linear program, in place of the O-ODE."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from scenemem.learning.nodis.settings import MAX_BOXES, UNKNOWN
from scenemem.model.arrays import Array
from scenemem.model.errors import SceneMemoryError

EXEMPLARS = 20  # a class


def dictionary(occurrences: Iterable[tuple[int, Array]], classes: int, width: int) -> Array:
    """Equation 10 needs only the sum of each class's first 20 features: the scores are `features @ this.T`.

    Classes are numbered from 1. One with fewer occurrences is scaled up to 20.
    """
    exemplars: defaultdict[int, list[Array]] = defaultdict(list)
    for label, feature in occurrences:
        if len(exemplars[label]) < EXEMPLARS:
            exemplars[label].append(feature)
    sums = np.zeros((classes, width), np.float32)
    for label, features in exemplars.items():
        sums[label - 1] = EXEMPLARS * np.mean(features, axis=0)
    return sums


def assign(scores: Array, most: int = MAX_BOXES) -> Array:
    """Equations 9 and 11: each box's class from 1, or 0 for none, given (boxes, classes) scores.

    The constraints are those of a flow, so the simplex method ends on whole numbers.
    """
    boxes, classes = scores.shape
    if not scores.size:
        return np.full(boxes, UNKNOWN)
    one_each = sparse.kron(sparse.eye(boxes), np.ones((1, classes)))
    constraints = sparse.vstack([one_each, np.ones((1, scores.size))])
    limits = np.append(np.ones(boxes), most)
    result = linprog(
        -scores.ravel(), constraints, limits, bounds=(0, 1), method="highs-ds", options={"presolve": False}
    )
    if not result.success:
        raise SceneMemoryError(f"the linear program was not solved: {result.message}")
    chosen = result.x.reshape(boxes, classes)
    return np.where(chosen.max(1) > 0.5, chosen.argmax(1) + 1, UNKNOWN)
