"""From a source's world axes to ours: right-handed, z up."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from scenemem.model.arrays import Array, finite
from scenemem.model.errors import InputError

Up = str | Sequence[float] | Array

_AXES = {"x": (1.0, 0.0, 0.0), "y": (0.0, 1.0, 0.0), "z": (0.0, 0.0, 1.0)}


def up_vector(up: Up) -> Array:
    """A unit vector from an axis (`"z"`, `"-y"`) or three numbers (`"0,-0.9,-0.4"`, or a sequence)."""
    if isinstance(up, str):
        name = up.strip().lower()
        if len(name) <= 2 and name.lstrip("+-") in _AXES:
            return np.array(_AXES[name[-1]]) * (-1 if name[0] == "-" else 1)
        try:
            up = [float(word) for word in name.replace(",", " ").split()]
        except ValueError:
            raise InputError(f"up must be x, y, z, -x, -y, -z, three numbers or auto, got {up!r}") from None
    vector = finite("up", up, (3,))
    if not vector.any():
        raise InputError("up must not be zero")
    return vector / np.linalg.norm(vector)


def levelling(up: Array) -> Array:
    """The 4x4 of the shortest rotation that takes `up` to z."""
    transform = np.eye(4)
    rotation, _ = Rotation.align_vectors([_AXES["z"]], [up])
    transform[:3, :3] = rotation.as_matrix().round(12) + 0.0  # exact for whole axes, and no -0.0
    return transform
