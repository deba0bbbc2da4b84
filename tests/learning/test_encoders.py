import numpy as np
import pytest

from scenemem import InputError
from scenemem.model.local_graph import GraphVectors

torch = pytest.importorskip("torch")

from scenemem.learning.encoders import LocalGraphEncoder, encode_global  # noqa: E402

GRAPH = GraphVectors({1: np.array([0.0, 4.0]), 2: np.array([1.0, 0.0])}, {(1, 2): np.array([5.0, 6.0])})


def test_attention_weighs_by_the_softmax_of_a_learned_score():
    encoder = LocalGraphEncoder(2)
    encoder.nodes.w.weight.data = torch.tensor([[np.log(3), 0]], dtype=torch.float32)  # shares of 1/4 and 3/4
    assert encoder.encode([GRAPH]).tolist() == [pytest.approx([0.75, 1, 5, 6])]


def test_a_batch_equals_its_graphs_and_an_empty_one_is_zeros_with_finite_gradients():
    encoder, graphs = LocalGraphEncoder(2), [GraphVectors(), GRAPH, GraphVectors({7: np.ones(2)})]
    batch = encoder.encode(graphs)
    assert torch.allclose(batch, torch.cat([encoder.encode([graph]) for graph in graphs]))
    assert not batch[0].any()
    batch.sum().backward()
    assert encoder.nodes.w.weight.grad.isfinite().all() and encoder.nodes.w.weight.grad.any()


def test_the_global_vector_is_the_two_means():
    assert encode_global(GRAPH, 2).tolist() == [0.5, 2, 5, 6]
    assert encode_global(GraphVectors(), 2).tolist() == [0] * 4
    with pytest.raises(InputError, match="of 3 numbers"):
        encode_global(GRAPH, 3)
