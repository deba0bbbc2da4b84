"""Where the camera has looked."""

from typing import NamedTuple

import numpy as np

from scenemem.fusion.scene_map import SceneMap
from scenemem.model.arrays import Array

RECENT_FRAMES = 256  # older looks are known by their keyframes


class Looks(NamedTuple):
    """The (n, 3, 4) camera-to-world poses of the keyframes and the latest frames, and their (n,) times.

    `lens` has the tangents of half the newest keyframe's field of view, across and down.
    """

    poses: Array
    times: Array
    lens: tuple[float, float]


def looks_of(scene: SceneMap) -> Looks | None:
    keyframes, recent = list(scene.keyframes.values()), scene.trail[-RECENT_FRAMES:]
    if not keyframes:
        return None
    poses = [np.array(each.pose[:12]) for each in keyframes] + [np.frombuffer(rows) for _, rows in recent]
    times = [each.timestamp for each in keyframes] + [time for time, _ in recent]
    last = max(keyframes, key=lambda each: each.id)
    fx, fy, *_ = last.intrinsics
    height = len(last.thumbnail) / (2 * last.width)
    return Looks(np.reshape(poses, (-1, 3, 4)), np.array(times), (last.width / 2 / fx, height / 2 / fy))
