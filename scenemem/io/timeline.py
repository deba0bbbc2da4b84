"""Matching things that were recorded on one clock, but not at the same instants."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from scenemem.model.arrays import Array

SAME_MOMENT = 0.02  # s between stamps, as in the TUM benchmark's own association


def nearest(times: Array, time: float, within: float = SAME_MOMENT) -> int | None:
    after = int(np.searchsorted(times, time))
    around = [index for index in (after - 1, after) if 0 <= index < len(times)]
    close = [index for index in around if abs(times[index] - time) <= within]
    return min(close, key=lambda index: abs(times[index] - time), default=None)


def pose_at(times: Array, poses: Sequence[Array | None], time: float, longest_gap: float) -> Array | None:
    """Over a longer gap the tracker was lost, and interpolating would invent a pose."""
    after = int(np.searchsorted(times, time))
    if 0 < after < len(times) and (gap := times[after] - times[after - 1]) <= longest_gap:
        first, second = poses[after - 1], poses[after]
        if first is not None and second is not None:
            return _between(first, second, (time - times[after - 1]) / gap)
    index = nearest(times, time)
    return None if index is None else poses[index]


def _between(first: Array, second: Array, share: float) -> Array:
    turn = Rotation.from_matrix(first[:3, :3].T @ second[:3, :3]).as_rotvec()
    pose = first + share * (second - first)
    pose[:3, :3] = first[:3, :3] @ Rotation.from_rotvec(share * turn).as_matrix()
    return pose
