"""From each proposal's probabilities to a graph that does not contradict itself."""

from collections.abc import Sequence

import numpy as np

from scenemem.fusion.local_edges import agreeing
from scenemem.learning.lsgpn.settings import PREDICATES
from scenemem.model.arrays import Array
from scenemem.model.graph import Relation
from scenemem.relations.vocabulary import FAMILY, INVERSE

LEAST_PROBABILITY = 0.4  # F1 peaks at about half of its own best value

# Of a relation and its inverse, only one is decided.
_DECIDED = [n for n, name in enumerate(PREDICATES) if n and FAMILY[name] not in ("holds", "below")]
_PLACEMENTS = [n for n, name in enumerate(PREDICATES) if INVERSE.get(name) == "has_on_top"]
_MUTUAL = [n for n in _DECIDED if PREDICATES[n] in INVERSE and n not in _PLACEMENTS]
_ANSWERS = [PREDICATES.index(INVERSE[PREDICATES[n]]) for n in _MUTUAL]
_HAS_ON_TOP = PREDICATES.index("has_on_top")


def decode(probabilities: Array, edges: Array, ids: Sequence[int]) -> list[Relation]:
    """Both directions of a pair have a say. `edges` index `ids`, with each proposal next to its reverse."""
    back, joint = probabilities[np.arange(len(edges)) ^ 1], probabilities.astype(np.float64)
    joint[:, _MUTUAL] = (joint[:, _MUTUAL] + back[:, _ANSWERS]) / 2
    # Doubt between standing and lying is no doubt that it is on the thing.
    placements = joint[:, _PLACEMENTS]
    resting = (placements.sum(axis=1) + back[:, _HAS_ON_TOP]) / 2
    joint[:, _PLACEMENTS] = resting[:, None] * (placements == placements.max(axis=1, keepdims=True))
    best, chances = joint[:, _DECIDED].argmax(axis=1), joint[:, _DECIDED].max(axis=1).clip(0, 1)
    return agreeing(
        Relation(ids[edges[k, 0]], PREDICATES[_DECIDED[best[k]]], ids[edges[k, 1]], float(chances[k]))
        for k in np.flatnonzero(chances >= LEAST_PROBABILITY)
    )
