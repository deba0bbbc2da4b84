"""Where the one who asks stands and looks."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from scenemem.model.box import Vector
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame

_FORMS = "a Frame, a 4x4 camera-to-world pose, (x, y, z) or (x, y, z, yaw)"
_RIGID_TOLERANCE = 1e-2
_FARTHEST = 1e9  # metres; squares of anything nearer do not overflow


@dataclass(frozen=True)
class Viewpoint:
    """`yaw` is in radians, counter-clockwise from the world's x axis; None when only the place is known."""

    position: Vector
    yaw: float | None


def read_viewpoint(given: Frame | ArrayLike) -> Viewpoint:
    try:
        values = np.asarray(given.pose if isinstance(given, Frame) else given, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"viewpoint must be {_FORMS}, got {type(given).__name__}") from error
    if values.shape not in ((4, 4), (3,), (4,)):
        raise InputError(f"viewpoint must be {_FORMS}, got shape {values.shape}")
    if not (np.abs(values) < _FARTHEST).all():
        raise InputError("viewpoint holds NaN, infinity or a number too large to be metres")
    if values.ndim == 1:
        x, y, z, *yaw = values.tolist()
        return Viewpoint((x, y, z), yaw[0] if yaw else None)
    rotation = values[:3, :3]
    errors = np.abs(rotation.T @ rotation - np.eye(3)).max(), np.abs(values[3] - (0, 0, 0, 1)).max()
    if max(errors) > _RIGID_TOLERANCE or np.linalg.det(rotation) < 0:
        raise InputError(
            "viewpoint is not a rigid camera-to-world pose; is it transposed, scaled or mirrored?"
        )
    # Looking straight down, the top of the image still says which way is ahead.
    forward, up = rotation[:, 2], -rotation[:, 1]
    ahead = forward if abs(forward[2]) < 0.9 else -np.sign(forward[2]) * up
    x, y, z = values[:3, 3].tolist()
    return Viewpoint((x, y, z), math.atan2(ahead[1], ahead[0]))
