"""Equations 9 to 12, from precomputed viewpoints."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from scenemem.learning.policy.settings import Reward
from scenemem.model.arrays import Array


def scores(shows: Array, edges: Array, path: Sequence[int], reward: Reward) -> Array:
    """p_t (equation 11) at each viewpoint of a path.

    `shows` is (viewpoints, things), and `edges` (n, 2) things or -1. A thing is in the graph once a view has
    shown it, and an edge once both ends are. Nothing false gets in, so a precision is 1, or 0 for no graph.
    """
    first_time = np.array([viewpoint not in path[:step] for step, viewpoint in enumerate(path)])
    views = (shows[list(path)] & first_time[:, None]).cumsum(axis=0)
    nodes = views > 0
    ends = np.column_stack([nodes, np.ones(len(path), bool)])
    related = ends[:, edges[:, 0]] & ends[:, edges[:, 1]]

    def agreement(found: Array) -> Array:
        return found.sum(axis=1) / max(found.shape[1], 1) + reward.precision * found.any(axis=1)

    similarity = reward.node * agreement(nodes) + agreement(related)
    diversity = np.minimum(views, reward.counted_views).sum(axis=1)
    return similarity + reward.diversity * diversity - reward.step * np.arange(len(path))


def remaining(shows: Array, edges: Array, path: Sequence[int], reward: Reward) -> Array:
    """At each viewpoint of a path, what could still be earned if steps cost nothing."""
    free = dataclasses.replace(reward, step=0.0)
    ideal = np.tile(shows.any(axis=0), (reward.counted_views, 1))
    return scores(ideal, edges, range(len(ideal)), free)[-1] - scores(shows, edges, path, free)


def advantages(returns: Sequence[Array], remaining: Sequence[Array]) -> Array:
    """Each decision's return, less what a fit to the time and to what remained leads one to expect.

    Most of a return is set by how much was left to find, which the decision did nothing about.
    """
    left, times = np.concatenate(remaining), np.concatenate([np.arange(len(each)) for each in returns])
    powers = np.vander(times / max(times.max(), 1), 3)
    basis, earned = np.hstack([powers, left[:, None] * powers]), np.concatenate(returns)
    return earned - basis @ np.linalg.lstsq(basis, earned, rcond=None)[0]


def returns(scores: Array, discount: float) -> Array:
    """Equation 12, for each step between the scores."""
    rewards = np.diff(scores)
    later = np.arange(len(rewards)) - np.arange(len(rewards))[:, None]
    return np.triu(discount ** np.abs(later)) @ rewards
