"""Checks that turn users' array-likes into arrays, or say what is wrong with them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scenemem.model.errors import InputError

Array = NDArray[Any]

# Trackers drift off orthonormal by up to 4e-4, and text files round to three decimals.
RIGID_TOLERANCE = 5e-3
WIDEST_VIEW_DEGREES = 170.0
NARROWEST_VIEW_DEGREES = 1.0


def numeric(name: str, value: ArrayLike) -> Array:
    """`value` as an array of numbers or booleans. Torch tensors come from any device."""
    if hasattr(value, "detach"):
        tensor = value.detach().cpu()
        value = (tensor.float() if "bfloat" in str(tensor.dtype) else tensor).numpy()  # NumPy has no bfloat
    try:
        array = np.asarray(value)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} is not a regular array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be an array of numbers, got {type(value).__name__} of {array.dtype}")
    return array


def finite(name: str, value: ArrayLike, shape: tuple[int, ...]) -> Array:
    """A float64 copy of `value`, which must have `shape` and no NaN or infinity."""
    array = numeric(name, value).astype(np.float64, order="C")
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, got {array.shape}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity")
    return array


def rigid_transform(name: str, value: ArrayLike) -> Array:
    """A 4x4 rotation and translation."""
    matrix = finite(name, value, (4, 4))
    if np.abs(matrix[3] - (0, 0, 0, 1)).max() > 1e-5:
        transposed = np.abs(matrix[:, 3] - (0, 0, 0, 1)).max() <= 1e-5
        hint = "; it looks transposed: the translation belongs in the last column" if transposed else ""
        raise InputError(f"{name} is not rigid: its last row is {matrix[3].tolist()}, not [0, 0, 0, 1]{hint}")
    rotation = matrix[:3, :3]
    gram = rotation.T @ rotation
    if np.abs(gram - np.eye(3)).max() > RIGID_TOLERANCE:
        lengths = np.sqrt(np.diag(gram)).round(3).tolist()
        raise InputError(f"{name} is not rigid: its rotation is scaled or sheared (axis lengths {lengths})")
    if np.linalg.det(rotation) < 0:
        raise InputError(f"{name} is not rigid: it is mirrored; world and camera must both be right-handed")
    return matrix


def pinhole(name: str, value: ArrayLike, image_shape: tuple[int, int] | None) -> Array:
    """A 3x3 camera matrix that a real camera with an image of this (height, width) could have."""
    matrix = finite(name, value, (3, 3))
    (fx, skew, cx), (below, fy, cy), last = matrix.tolist()
    if last != [0, 0, 1] or below != 0 or abs(skew) > 1e-3 * abs(fx):
        raise InputError(
            f"{name} must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], not transposed, got {matrix.tolist()}"
        )
    if fx <= 0 or fy <= 0:
        raise InputError(f"{name} must have positive focal lengths, got fx={fx:g}, fy={fy:g}")
    if image_shape is None:
        return matrix
    height, width = image_shape
    if not (0 < cx < width - 1 and 0 < cy < height - 1):
        raise InputError(
            f"{name} put the principal point ({cx:g}, {cy:g}) outside the {width}x{height} image; "
            "are they for another resolution?"
        )
    for focal, pixels in ((fx, width), (fy, height)):
        view = np.degrees(2 * np.arctan(pixels / (2 * focal)))
        if not NARROWEST_VIEW_DEGREES <= view <= WIDEST_VIEW_DEGREES:
            raise InputError(f"{name} give a view of {view:.1f} degrees; focal lengths must be in pixels")
    return matrix


def invert_rigid(transform: Array) -> Array:
    inverse = np.eye(4)
    inverse[:3, :3] = transform[:3, :3].T
    inverse[:3, 3] = -inverse[:3, :3] @ transform[:3, 3]
    return inverse
