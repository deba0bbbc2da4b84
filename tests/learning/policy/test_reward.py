import numpy as np
import pytest

pytest.importorskip("open3d")
pytest.importorskip("gymnasium")

from scenemem.learning.policy.reward import returns, scores
from scenemem.learning.policy.settings import Reward

SHOWS = np.array([[0, 0], [1, 0], [1, 1], [1, 1], [1, 1], [1, 1]], bool)
EDGES = np.array([[0, -1], [0, 1]])


def test_scores_are_equation_11():
    half, whole = 0.1 * (0.5 + 0.5) + (0.5 + 0.5), 0.1 * (1 + 0.5) + (1 + 0.5)
    expected = [0, half + 0.001 - 0.001, half + 0.001 - 0.002, whole + 0.003 - 0.003]
    assert scores(SHOWS, EDGES, [0, 1, 1, 2], Reward()) == pytest.approx(expected)


def test_with_the_cap_a_step_comes_to_cost_more_than_it_earns():
    path = [2, 3, 4, 5]
    assert np.diff(scores(SHOWS, EDGES, path, Reward())) == pytest.approx([0.001, 0.001, -0.001])
    assert (np.diff(scores(SHOWS, EDGES, path, Reward(counted_views=99))) > 0).all()


def test_returns_are_equation_12():
    assert returns(np.array([5.0, 6.0, 6.0, 10.0]), 0.5) == pytest.approx([2, 2, 4])
