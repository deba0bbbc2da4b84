"""`sensor_msgs` images and cameras as arrays. The messages may come from a bag or from a live node."""

import struct
from typing import Any

import numpy as np

from scenemem.io.images import decode
from scenemem.io.listing import resized_camera
from scenemem.model.arrays import Array
from scenemem.model.errors import InputError

DEPTH_ENCODINGS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
COLOR_CHANNELS = {  # how many there are, and where red, green and blue stand
    "rgb8": (3, [0, 1, 2]),
    "bgr8": (3, [2, 1, 0]),
    "rgba8": (4, [0, 1, 2]),
    "bgra8": (4, [2, 1, 0]),
    "mono8": (1, [0, 0, 0]),
}
_DEPTH_HEADER = struct.Struct("<iff")  # of compressedDepth: a format, then A and B in depth = A / (value - B)
_PNG = b"\x89PNG"


def encoding(message: Any) -> str:
    """A compressed image's format reads like `16UC1; compressedDepth png`, or is just `jpeg`."""
    return message.encoding if hasattr(message, "encoding") else message.format.partition(";")[0].strip()


def depth_image(message: Any) -> Array:
    """uint16 millimetres or float32 metres."""
    if hasattr(message, "encoding"):
        return _raw(message, _known(message, DEPTH_ENCODINGS), 1)[:, :, 0]
    data = bytes(message.data)
    bare = data.startswith(_PNG)
    if not bare and not data.startswith(_PNG, _DEPTH_HEADER.size):
        raise InputError(f"compressed depth must be PNG, got {message.format!r}; republish it as png or raw")
    values = decode(data if bare else data[_DEPTH_HEADER.size :])
    if values.dtype == np.uint8:
        raise InputError("it has 8 bits a channel, so it is a picture of depth; depth needs 16 bits")
    if bare or encoding(message) != "32FC1":
        return values
    _, a, b = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        return np.where(values > 0, a / (values.astype(np.float32) - b), 0).astype(np.float32)


def color_image(message: Any) -> Array:
    """(H, W, 3) RGB."""
    if not hasattr(message, "encoding"):
        return decode(bytes(message.data), "RGB")
    channels, order = _known(message, COLOR_CHANNELS)
    return _raw(message, "u1", channels)[:, :, order]


def camera(info: Any, shape: tuple[int, ...], *, rectified: bool) -> Array | None:
    """The 3x3 for an image of this shape, which may have been cropped or binned; None if uncalibrated."""
    k, p = (info.k, info.p) if hasattr(info, "k") else (info.K, info.P)
    matrix = np.array(np.reshape(p, (3, 4))[:, :3] if rectified and p[0] else np.reshape(k, (3, 3)), float)
    if not matrix[0, 0]:
        return None
    height, width = info.height or shape[0], info.width or shape[1]
    if (height, width) != shape[:2] and info.roi.width and info.roi.height:
        matrix[:2, 2] -= info.roi.x_offset, info.roi.y_offset
        height, width = info.roi.height, info.roi.width
    return resized_camera(matrix, (height, width), shape)


def _known(message: Any, table: dict[str, Any]) -> Any:
    if message.encoding not in table:
        raise InputError(f"its encoding is {message.encoding!r}; expected one of {', '.join(table)}")
    return table[message.encoding]


def _raw(message: Any, kind: str, channels: int) -> Array:
    item, data = (
        np.dtype((">" if message.is_bigendian else "<") + kind),
        np.frombuffer(message.data, np.uint8),
    )
    row = message.width * channels * item.itemsize
    if not 0 < row <= message.step or not 0 < len(data) == message.height * message.step:
        raise InputError(f"its {len(data)} bytes are not a {message.width}x{message.height} image")
    rows = np.ascontiguousarray(data.reshape(message.height, message.step)[:, :row])
    return rows.view(item).astype(kind).reshape(message.height, message.width, channels)
