import numpy as np
import pytest

pytest.importorskip("open3d")
pytest.importorskip("gymnasium")

from scenemem.learning.policy.reward import advantages, remaining, returns, scores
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


def test_nothing_remains_once_everything_has_its_views():
    left = remaining(SHOWS, EDGES, [0, 2, 3, 4], Reward())
    assert left == pytest.approx([0.1 * 1.5 + 1.5 + 0.006, 0.004, 0.002, 0])


def test_advantages_leave_out_what_was_there_to_be_earned():
    rng = np.random.default_rng(0)
    left, merit = rng.random((200, 5)), rng.normal(0, 0.01, (200, 5))
    assert np.corrcoef(advantages(0.9 * left + merit, left), merit.ravel())[0, 1] > 0.99


def test_returns_are_equation_12():
    assert returns(np.array([5.0, 6.0, 6.0, 10.0]), 0.5) == pytest.approx([2, 2, 4])
