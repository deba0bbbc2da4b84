"""A text as its words and pairs of words, for the parser's linear model."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from scenemem.adapters.alfred.tokens import Vocabulary
from scenemem.model.arrays import Array

SKIPPED = ("the", "a", "an", ",")
# A word has other weights in each part. A goal that stands alone must say more than one with steps.
GOAL_ALONE, GOAL, FIRST_STEPS, MIDDLE_STEPS, LAST_STEP = range(5)
FETCHING = 2  # steps: go to the thing, and pick it up


def ngrams(vocabulary: Vocabulary, goal: list[int], steps: Sequence[list[int]]) -> Array:
    """One number for each distinct word or pair in each part of the text."""
    base, skipped = len(vocabulary.words) + 1, {vocabulary.numbers.get(word) for word in SKIPPED}
    parts = [GOAL if steps else GOAL_ALONE, *(_part(index, len(steps)) for index in range(len(steps)))]
    found: set[int] = set()
    for part, sentence in zip(parts, (goal, *steps), strict=True):
        words = [word + 1 for word in sentence if word not in skipped]
        pairs = (*pairwise(words), *((word, 0) for word in words))
        found.update((part * base + first) * base + second for first, second in pairs)
    return np.fromiter(found, np.int64)


def _part(index: int, count: int) -> int:
    return LAST_STEP if index == count - 1 else FIRST_STEPS if index < FETCHING else MIDDLE_STEPS


def among(known: Array, found: Array) -> tuple[Array, Array]:
    """The places in the sorted `known` of the n-grams that it has, and values for them of length 1."""
    places = np.searchsorted(known, found)
    inside = places < len(known)
    places = places[inside][known[places[inside]] == found[inside]]
    return places, np.full(len(places), max(len(places), 1) ** -0.5, np.float32)
