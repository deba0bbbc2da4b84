"""Trains the parser's linear model. Alone it is weaker than a network, but its mistakes are other ones."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from scenemem.adapters.alfred import scores
from scenemem.adapters.alfred.ngrams import among
from scenemem.adapters.alfred.training.module import Prior, surprise, torch
from scenemem.model.arrays import Array

EPOCHS, BATCHES = 5, 48
RATE, DECAY, EPSILON = 0.5, 0.015, 1e-4
# An n-gram that few rooms have tells of those rooms, and not of the command.
FEWEST_ROOMS, FEWEST_ROOMS_WITH_STEPS = 2, 6
GRAIN = 1 / 8  # nats; weights that are rounded to it compress well


def shared_by_rooms(texts: Sequence[Array], rooms: Sequence[str], fewest: int) -> Array:
    """The sorted n-grams that occur in so many rooms."""
    met: dict[str, set[int]] = defaultdict(set)
    for room, text in zip(rooms, texts, strict=True):
        met[room].update(text.tolist())
    counts = Counter(ngram for each in met.values() for ngram in each)
    return np.array(sorted(ngram for ngram, count in counts.items() if count >= fewest), np.int64)


def fit_linear(known: Array, texts: Sequence[Array], holds: Array, cells: Array, prior: Prior) -> Array:
    """A row of weights for each known n-gram. `prior` takes up what the words do not say."""
    places, values = zip(*(among(known, text) for text in texts), strict=True)
    starts = np.cumsum([0, *map(len, places)])
    inputs = csr_array((np.concatenate(values), np.concatenate(places), starts), (len(texts), len(known)))
    weights = torch.zeros(len(known), scores.REFUSAL)
    groups = [{"params": [weights], "lr": RATE, "weight_decay": DECAY, "eps": EPSILON}, prior.group()]
    optimizer, rng = torch.optim.AdamW(groups, fused=True), np.random.default_rng(0)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, EPOCHS * BATCHES)
    for _ in range(EPOCHS):
        for batch in np.array_split(rng.permutation(len(texts)), min(BATCHES, len(texts))):
            optimizer.zero_grad()
            rows = torch.tensor(inputs[batch] @ weights.numpy(), requires_grad=True)
            told = prior.told(rows, torch.as_tensor(holds[batch]))
            surprise(told, prior(), torch.as_tensor(cells[batch])).mean().backward()
            # SciPy's sparse products are quicker than PyTorch's, so this one gradient is taken by hand.
            weights.grad = torch.as_tensor(inputs[batch].T @ np.asarray(rows.grad))
            optimizer.step()
            schedule.step()
    return (np.round(weights.numpy() / GRAIN) * GRAIN + 0.0).astype(np.float16)
