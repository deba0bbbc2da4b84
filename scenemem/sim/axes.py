"""Cameras and Unity's axes, as the simulators use them."""

from scenemem.model.axes import (
    UNITY_TO_WORLD,
    camera_pose,
    from_unity,
    heading_from_unity,
    heading_to_unity,
    intrinsics,
    to_unity,
)

__all__ = [
    "UNITY_TO_WORLD",
    "camera_pose",
    "from_unity",
    "heading_from_unity",
    "heading_to_unity",
    "intrinsics",
    "to_unity",
]
