"""A scene graph as one vector (section 3 of the paper). Both encoders give zeros for what a graph lacks."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from scenemem.model.arrays import Array
from scenemem.model.errors import InputError
from scenemem.model.local_graph import GraphVectors


class Padded(NamedTuple):
    """Sets of vectors as (..., most, width), and (..., most) booleans that say which are real."""

    vectors: Tensor
    real: Tensor

    @classmethod
    def of(cls, sets: Sequence[Iterable[Array]], width: int) -> Self:
        rows = [_rows(each, width) for each in sets]
        counts = torch.tensor([len(each) for each in rows], dtype=torch.int64)
        real = torch.arange(max(map(len, rows), default=0)) < counts[:, None]
        vectors = torch.zeros(*real.shape, width)
        vectors[real] = torch.from_numpy(np.concatenate([_rows((), width), *rows]))
        return cls(vectors, real)


class AttentionPool(nn.Module):
    """The sum of vectors x, weighted by the softmax of w . x."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.w = nn.Linear(width, 1, bias=False)

    def forward(self, padded: Padded) -> Tensor:
        vectors, real = (tensor.to(self.w.weight.device) for tensor in padded)
        scores = self.w(vectors).squeeze(-1)
        shares = scores.masked_fill(~real, torch.finfo(scores.dtype).min).softmax(dim=-1) * real
        return (shares[..., None] * vectors).sum(dim=-2)


class LocalGraphEncoder(nn.Module):
    """Attention over a frame's nodes, and over its edges. It is trained with whatever reads it."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.nodes, self.edges = AttentionPool(width), AttentionPool(width)

    def forward(self, nodes: Padded, edges: Padded) -> Tensor:
        return torch.cat([self.nodes(nodes), self.edges(edges)], dim=-1)

    def encode(self, graphs: Sequence[GraphVectors]) -> Tensor:
        """(len(graphs), 2 * width), as from `[memory.local_graph.vectors]`."""
        nodes = Padded.of([graph.nodes.values() for graph in graphs], self.width)
        return self(nodes, Padded.of([graph.edges.values() for graph in graphs], self.width))


def encode_global(graph: GraphVectors, width: int) -> Array:
    """(2 * width,): the mean of the nodes' and of the edges' embeddings, from `memory.graph_vectors()`."""
    parts = (_rows(vectors.values(), width) for vectors in (graph.nodes, graph.edges))
    return np.concatenate([rows.sum(axis=0) / max(len(rows), 1) for rows in parts])


def _rows(vectors: Iterable[Array], width: int) -> Array:
    rows = list(vectors)
    if shapes := {np.shape(row) for row in rows} - {(width,)}:
        raise InputError(f"expected embeddings of {width} numbers, got one of shape {min(shapes)}")
    return np.array(rows, np.float32).reshape(-1, width)
