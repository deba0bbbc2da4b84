"""Examples as tensors, in batches of images with equally many boxes."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from scenemem.learning.nodis.examples import Example, shares
from scenemem.learning.nodis.settings import MAX_BOXES, Architecture
from scenemem.model.arrays import Array


class Sample(NamedTuple):
    """`triples` is (T, 3): subject, object, and the predicate's place in the architecture's list."""

    boxes: Array
    labels: Array
    triples: Array
    maps: Path | None


class Batch(NamedTuple):
    """`targets` (batch, pairs, predicates) counts triples. `taught` is the share of unrelated pairs drawn."""

    maps: Tensor | None
    boxes: Tensor
    labels: Tensor
    pairs: Tensor
    targets: Tensor
    taught: Tensor


def sample(example: Example, a: Architecture, shape: Sequence[int] | None, maps: Path | None) -> Sample:
    """Of too many boxes, the related ones are kept."""
    related = {end for s, _, o in example.triples for end in (s, o)}
    kept = sorted(range(len(example.objects)), key=lambda n: n not in related)[:MAX_BOXES]
    index = {old: new for new, old in enumerate(kept)}
    triples = [
        (index[s], index[o], a.predicates.index(p))
        for s, p, o in example.triples
        if s != o and s in index and o in index
    ]
    boxes = shares(np.array([example.objects[n].box for n in kept]), shape)
    labels = np.array([a.classes.index(example.objects[n].label) + 1 for n in kept])
    return Sample(boxes, labels, np.array(triples, np.int64).reshape(-1, 3), maps)


def grouped(samples: Sequence[Sample], size: int, rng: np.random.Generator) -> list[list[Sample]]:
    """One epoch's batches, in random order."""
    by_count = defaultdict(list)
    for number in rng.permutation(len(samples)):
        by_count[len(samples[number].labels)].append(samples[number])
    groups = [same[start : start + size] for same in by_count.values() for start in range(0, len(same), size)]
    return [groups[number] for number in rng.permutation(len(groups))]


def batch(
    samples: Sequence[Sample],
    predicates: int,
    pairs_a_box: int,
    rng: np.random.Generator,
    device: torch.device,
) -> Batch:
    """Objects and pairs come in random order, as in the paper."""
    columns = zip(*(_drawn(each, predicates, pairs_a_box, rng) for each in samples), strict=True)
    paths = [each.maps for each in samples if each.maps]
    maps = torch.from_numpy(np.stack([np.load(path) for path in paths])).to(device).float() if paths else None
    return Batch(maps, *(torch.from_numpy(np.stack(column)).to(device) for column in columns))


def all_pairs(count: int) -> Array:
    return np.argwhere(~np.eye(count, dtype=bool))


def _drawn(each: Sample, predicates: int, pairs_a_box: int, rng: np.random.Generator) -> tuple[Array, ...]:
    count = len(each.labels)
    order, pairs = rng.permutation(count), all_pairs(count)
    table = np.zeros((count, count, predicates), np.float32)
    np.add.at(table, tuple(each.triples.T), 1)
    targets = table[order[pairs[:, 0]], order[pairs[:, 1]]]
    unrelated = targets.sum(1) == 0
    chosen = rng.permutation(np.argsort(unrelated + rng.random(len(pairs)))[: pairs_a_box * count])
    taught = np.array(max(unrelated[chosen].sum(), 1) / max(unrelated.sum(), 1), np.float32)
    return each.boxes[order], each.labels[order], pairs[chosen], targets[chosen], taught
