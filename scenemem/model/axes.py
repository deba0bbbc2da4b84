"""Cameras, and the one definition of how Unity's axes (left-handed, y up) map to ours."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from scenemem.model.arrays import Array

# Swapping y and z both raises z and changes the handedness. The matrix is its own inverse.
UNITY_TO_WORLD = np.eye(4)[[0, 2, 1, 3]]


def from_unity(points: ArrayLike) -> Array:
    """Points or sizes of shape (..., 3) in our axes."""
    return np.asarray(points, dtype=float) @ UNITY_TO_WORLD[:3, :3].T


def to_unity(points: ArrayLike) -> Array:
    return np.asarray(points, dtype=float) @ UNITY_TO_WORLD[:3, :3]


def heading_from_unity(yaw_degrees: float) -> float:
    """Radians counter-clockwise from our x axis, for Unity's degrees clockwise from its z axis."""
    return math.radians(90 - yaw_degrees)


def heading_to_unity(heading: float) -> float:
    return (90 - math.degrees(heading)) % 360


def camera_pose(position: Sequence[float] | Array, heading: float, pitch: float = 0.0) -> Array:
    """4x4 camera-to-world. Radians: `heading` counter-clockwise from the x axis, `pitch` downwards."""
    cos, sin = math.cos(heading), math.sin(heading)
    right = (sin, -cos, 0.0)
    down = (-cos * math.sin(pitch), -sin * math.sin(pitch), -math.cos(pitch))
    forward = (cos * math.cos(pitch), sin * math.cos(pitch), -math.sin(pitch))
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, down, forward, position])
    return pose


def intrinsics(width: int, height: int, fov: float) -> Array:
    """The camera matrix for a vertical field of view in degrees."""
    focal = height / (2 * math.tan(math.radians(fov) / 2))
    return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])


def heading_and_pitch(pose: Array) -> tuple[float, float]:
    """The angles that `camera_pose` takes. The heading comes from the x axis, which stays level."""
    return math.atan2(pose[0, 0], -pose[1, 0]), math.atan2(-pose[2, 2], -pose[2, 1])
