import numpy as np
import pytest

pytest.importorskip("torch")

from scenemem.learning.encoders import encode_global
from scenemem.learning.policy.senses import Averages, Embedded
from scenemem.model.local_graph import GraphVectors


def test_the_global_graph_is_the_encoders_mean_of_moving_averages():
    (a, b, c, d), averages = np.eye(4, dtype=np.float32), Averages(4)
    assert not averages.add(Embedded([], np.zeros((0, 4), np.float32))).any()
    averages.add(Embedded([7, 3], np.array([a, b])))
    expected = encode_global(GraphVectors({7: a, 3: 0.1 * b + 0.9 * d, 5: c}), 4)[:4]
    assert averages.add(Embedded([5, 3], np.array([c, d]))) == pytest.approx(expected)
