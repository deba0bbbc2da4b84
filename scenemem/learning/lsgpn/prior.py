"""The baseline that knows only the categories."""

import numpy as np

from scenemem.learning.lsgpn.decoding import decode
from scenemem.learning.lsgpn.predictor import Lsgpn
from scenemem.model.local_graph import LocalGraph, LocalScene


class Prior:
    """How often two categories in a training frame had each relation, decoded like the network's output."""

    def __init__(self, model: Lsgpn) -> None:
        counts = model.network.prior.cpu().numpy()
        self._shares = counts / np.maximum(counts.sum(axis=0), 1)
        self._number = model.proposer.number

    def __call__(self, scene: LocalScene, /) -> LocalGraph:
        numbers = np.array([self._number(body.category) for body in scene.bodies], np.int64)
        pairs = np.column_stack(np.triu_indices(len(numbers), 1))
        edges = np.stack([pairs, pairs[:, ::-1]], axis=1).reshape(-1, 2)
        shares = self._shares[:, numbers[edges[:, 0]], numbers[edges[:, 1]]].T
        return LocalGraph(decode(shares, edges, [body.id for body in scene.bodies]))
