"""As much of a frame as the network's features need."""

from typing import Self

import msgspec

from scenemem.model.frame import Frame


class Camera(msgspec.Struct, frozen=True, array_like=True):
    """`pose` is the top three rows, flat. `frustum` is left, right, top and bottom, one metre ahead."""

    pose: tuple[float, ...]
    frustum: tuple[float, float, float, float]
    focal_length: float

    @classmethod
    def of(cls, frame: Frame) -> Self:
        (fx, _, cx), (_, fy, cy), _ = frame.intrinsics.tolist()
        height, width = frame.depth.shape
        frustum = (-cx / fx, (width - 1 - cx) / fx, -cy / fy, (height - 1 - cy) / fy)
        return cls(tuple(frame.pose[:3].ravel().tolist()), frustum, fx)
