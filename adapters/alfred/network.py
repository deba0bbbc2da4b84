"""The parser's small networks and its linear model, run in NumPy. `training` defines them."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from scenemem.adapters.alfred import scores
from scenemem.adapters.alfred.ngrams import among, ngrams
from scenemem.adapters.alfred.tokens import Vocabulary, joined
from scenemem.model.arrays import Array
from scenemem.model.errors import InputError

SHIPPED = Path(__file__).parent / "data" / "parser.npz"
LINEAR_SHARE = 0.3  # of the arguments' scores; chosen on rooms held out of training


class Network:
    """Weights have the members on their first axis, and the LSTM's two directions on the second."""

    def __init__(self, path: Path) -> None:
        try:
            with np.load(path, allow_pickle=False) as file:
                self.vocabulary = Vocabulary(file["vocabulary"].tolist())
                self._ngrams, self._linear = file["ngrams"], file["linear"]
                rest = set(file) - {"vocabulary", "ngrams", "linear"}
                self._weights = {name: file[name].astype(np.float32) for name in rest}
            self.prior, self.present, self.found_at = (
                self._weights[k] for k in ("prior", "present", "found_at")
            )
        except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
            raise InputError(f"{path} is no parser from `scenemem train alfred`: {error}") from error

    def read(self, goal: str, steps: Sequence[str] = ()) -> Array:
        """One row of scores. The networks alone judge whether the text is a command."""
        first, *rest = map(self.vocabulary.sentence, (goal, *steps))
        row = self.mean_of_members(*joined(first, rest))
        places, values = among(self._ngrams, ngrams(self.vocabulary, first, rest))
        row[: scores.REFUSAL] += LINEAR_SHARE * (values @ self._linear[places] - row[: scores.REFUSAL])
        return row

    def mean_of_members(self, words: list[int], parts: list[int]) -> Array:
        weights = self._weights
        embedded = weights["words"][:, words] + weights["parts"][:, parts]
        states = self._states(embedded)
        both = np.concatenate([states, embedded], axis=2)
        attention = weights["attention"] @ both.mT
        attention = np.exp(attention - attention.max(axis=2, keepdims=True))
        pooled = attention / attention.sum(axis=2, keepdims=True) @ both
        named = (pooled[:, scores.HEAD_OF_COLUMN] * weights["named"]).sum(axis=2)
        overall = (weights["overall"] @ states.max(axis=1)[:, :, None])[:, :, 0]
        return (named + overall + weights["bias"]).mean(axis=0)

    def _states(self, embedded: Array) -> Array:
        recurrent = self._weights["recurrent"]
        size = recurrent.shape[2]
        ways = np.stack([embedded, embedded[:, ::-1]], axis=1)
        inputs = ways @ self._weights["input"] + self._weights["gate_bias"][:, :, None]
        # sigmoid(x) = (1 + tanh(x / 2)) / 2, so one call of tanh serves all four gates.
        scale = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), size)
        shift = 1 - scale
        states = np.empty((*ways.shape[:3], size), np.float32)
        state = cell = np.zeros_like(states[:, :, :1])
        for index in range(ways.shape[2]):
            gates = np.tanh((inputs[:, :, index, None] + state @ recurrent) * scale) * scale + shift
            cell = gates[..., size : 2 * size] * cell + gates[..., :size] * gates[..., 2 * size : 3 * size]
            states[:, :, index, None] = state = gates[..., 3 * size :] * np.tanh(cell)
        return np.concatenate([states[:, 0], states[:, 1, ::-1]], axis=2)


@lru_cache(maxsize=1)
def shipped() -> Network:
    return Network(SHIPPED)
