"""One posed RGB-D frame."""

import math
import time
from dataclasses import dataclass
from datetime import datetime
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from scenemem.model import thor
from scenemem.model.arrays import Array, finite, numeric, pinhole, rigid_transform
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError

MAX_IMAGE_PIXELS = 8192 * 8192
# A median reading outside this range, in metres, is a mistake of units and not a scene.
PLAUSIBLE_MEDIAN_DEPTH = (0.02, 100.0)
LATEST_TIMESTAMP = 1e11  # Unix seconds stay below this; milliseconds have passed it since 1973


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Frame:
    """Depth, and where the camera stood. Camera axes: x right, y down, z forward. World: z up, metres.

    Args:
        depth: (H, W) planar depth in metres. 0, NaN and infinity mean no reading, and are stored as 0.
        intrinsics: 3x3 matrix of the depth camera; pixel centres are at whole numbers.
        pose: 4x4 camera-to-world.
        color: (H, W, 3) uint8 RGB.
        timestamp: Unix seconds; now by default.
        depth_scale: units of `depth` in a metre (1000 for millimetres). Integer depth needs it.
        color_intrinsics: 3x3 matrix of the colour camera, if colour is not registered to depth.
            Masks are then in the colour image.
        depth_to_color: 4x4 from the depth camera's axes to the colour camera's; the identity by default.
        detections: what was recorded with the frame. `observe` uses them when it is given none.
        source_to_world: the 4x4 that took the source's world axes to ours; it may mirror. `pose` has been
            converted already. The scene stores it, so that results can go back.
    """

    depth: Array
    intrinsics: Array
    pose: Array
    color: Array | None
    timestamp: float
    color_intrinsics: Array | None
    depth_to_color: Array | None
    detections: Detections | None
    source_to_world: Array | None

    def __init__(
        self,
        depth: ArrayLike,
        intrinsics: ArrayLike,
        pose: ArrayLike,
        color: ArrayLike | None = None,
        timestamp: float | None = None,
        *,
        depth_scale: float | None = None,
        color_intrinsics: ArrayLike | None = None,
        depth_to_color: ArrayLike | None = None,
        detections: Detections | None = None,
        source_to_world: ArrayLike | None = None,
    ) -> None:
        if detections is not None and not isinstance(detections, Detections):
            raise InputError(f"detections must be Detections, got {type(detections).__name__}")
        metres = _metres(depth, depth_scale)
        rgb = None if color is None else _rgb(color)
        if color_intrinsics is not None:
            color_intrinsics = pinhole(
                "color_intrinsics", color_intrinsics, None if rgb is None else rgb.shape[:2]
            )
            depth_to_color = rigid_transform(
                "depth_to_color", np.eye(4) if depth_to_color is None else depth_to_color
            )
        elif depth_to_color is not None:
            raise InputError("depth_to_color needs color_intrinsics too")
        elif rgb is not None and rgb.shape[:2] != metres.shape:
            raise InputError(
                f"color has shape {rgb.shape[:2]} but depth has {metres.shape}; "
                "pass color_intrinsics for a colour image of another size"
            )
        vars(self).update(
            depth=metres,
            intrinsics=pinhole("intrinsics", intrinsics, metres.shape),
            pose=rigid_transform("pose", pose),
            color=rgb,
            timestamp=time.time() if timestamp is None else unix_seconds("timestamp", timestamp),
            color_intrinsics=color_intrinsics,
            depth_to_color=depth_to_color,
            detections=detections,
            source_to_world=None
            if source_to_world is None
            else finite("source_to_world", source_to_world, (4, 4)),
        )

    @classmethod
    def from_thor(
        cls,
        event: Any,
        timestamp: float | None = None,
        *,
        clip_planes: tuple[float, float] = thor.CLIP_PLANES,
        depth_format: thor.DepthFormat | None = None,
    ) -> Self:
        """An AI2-THOR event with depth, in our axes. The far plane is no reading.

        Args:
            clip_planes: the camera's near and far planes in metres.
            depth_format: the controller's. Metres and millimetres are told apart without it.
        """
        return cls(**thor.frame_fields(event, clip_planes, depth_format), timestamp=timestamp)

    def __repr__(self) -> str:
        height, width = self.depth.shape
        position = self.pose[:3, 3].round(2).tolist()
        return f"Frame({width}x{height} at {position}, timestamp={self.timestamp})"


def unix_seconds(name: str, value: object) -> float:
    if isinstance(value, datetime):
        return value.timestamp()
    if not isinstance(value, Real) or not abs(float(value)) < LATEST_TIMESTAMP:
        raise InputError(f"{name} must be Unix seconds (not milliseconds or nanoseconds), got {value!r}")
    return float(value)


def _metres(depth: ArrayLike, scale: float | None) -> Array:
    raw = numeric("depth", depth.filled(0) if isinstance(depth, np.ma.MaskedArray) else depth)
    if raw.ndim == 3 and raw.shape[2] == 1:
        raw = raw[:, :, 0]
    if raw.ndim != 2 or raw.size == 0 or raw.dtype.kind == "b":
        raise InputError(f"depth must be numbers of shape (H, W), got {raw.dtype} of shape {raw.shape}")
    if raw.size > MAX_IMAGE_PIXELS:
        raise InputError(f"depth may have {MAX_IMAGE_PIXELS:,} pixels, got {raw.size:,}")
    if scale is None and raw.dtype.kind != "f":
        raise InputError(
            f"depth is {raw.dtype}: pass depth_scale, its units in a metre (1000 for millimetres)"
        )
    if scale is not None and not (isinstance(scale, Real) and 0 < scale < math.inf):
        raise InputError(f"depth_scale must be a positive number of units in a metre, got {scale!r}")

    with np.errstate(over="ignore"):
        metres = raw.astype(np.float32, order="C")
    if raw.dtype.kind == "u" and raw.itemsize == 2:
        metres[raw == 0xFFFF] = 0  # saturated
    if scale is not None:
        metres /= np.float32(scale)
    clean = metres.min() >= 0 and metres.max() < math.inf
    if not clean:
        metres[~np.isfinite(metres)] = 0

    sample = metres[:: max(1, len(metres) // 24), :: max(1, metres.shape[1] // 32)]
    readings = sample[sample != 0]
    if (readings < 0).sum() > (readings > 0).sum() and np.ptp(readings[readings < 0]) > 0:
        raise InputError("depth is mostly negative; it must be the distance along the camera's forward axis")
    readings = readings[readings > 0]
    median = float(np.median(readings)) if readings.size else 1.0
    if not PLAUSIBLE_MEDIAN_DEPTH[0] <= median <= PLAUSIBLE_MEDIAN_DEPTH[1]:
        raise InputError(
            f"depth has a median of {median:g} m, so it is not in metres: "
            "depth_scale must be its units in a metre (1000 for millimetres)"
        )
    if not clean:
        metres[metres < 0] = 0  # some drivers mark holes with -1
    return metres


def _rgb(color: ArrayLike) -> Array:
    rgb = numeric("color", color)
    if rgb.ndim != 3 or rgb.shape[2] not in (3, 4) or rgb.dtype != np.uint8:
        raise InputError(f"color must be uint8 of shape (H, W, 3), got {rgb.dtype} of shape {rgb.shape}")
    return np.array(rgb[:, :, :3], order="C")
