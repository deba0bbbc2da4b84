"""Which colour pixel each depth pixel sees, where the two cameras differ."""

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.model.jit import kernel

# A point is hidden when another on its colour ray is nearer by this share of its depth.
# A smaller gap may be noise, or one surface seen at a grazing angle.
HIDDEN_SHARE = 0.05


def color_pixels(frame: Frame, shape: tuple[int, ...]) -> Array:
    """(H, W) int32: the flat index into a colour image of `shape` that each depth pixel sees.

    It is -1 where there is no reading, or the point is outside the colour image or hidden from its camera.
    """
    height, width = int(shape[0]), int(shape[1])
    if frame.color_intrinsics is None or frame.depth_to_color is None:
        if (height, width) != frame.depth.shape:
            raise InputError(
                f"the image has shape {(height, width)} but depth has {frame.depth.shape}; "
                "give the frame color_intrinsics for an image of another size"
            )
        own = np.arange(height * width, dtype=np.int32).reshape(height, width)
        return np.where(frame.depth > 0, own, np.int32(-1))

    projection = frame.color_intrinsics @ frame.depth_to_color[:3]
    projection[:, :3] = projection[:, :3] @ np.linalg.inv(frame.intrinsics)
    # Cells of the depth buffer are no finer than depth pixels, or far points would show between near ones.
    cells_per_pixel = min(1.0, frame.intrinsics[0, 0] / frame.color_intrinsics[0, 0])
    pixels = np.empty(frame.depth.shape, np.int32)
    cells = np.empty(frame.depth.shape, np.int32)
    distances = np.empty(frame.depth.shape, np.float32)
    _project(
        frame.depth,
        projection.astype(np.float32),
        height,
        width,
        np.float32(cells_per_pixel),
        pixels,
        cells,
        distances,
    )
    nearest = np.full((height + 1) * (width + 1), np.inf, np.float32)
    _drop_hidden(pixels.ravel(), cells.ravel(), distances.ravel(), nearest)
    return pixels


@kernel
def _project(
    depth: Array,
    projection: Array,
    height: int,
    width: int,
    cells_per_pixel: np.float32,
    pixels: Array,
    cells: Array,
    distances: Array,
) -> None:
    """Float32 and free of branches, so that the inner loop is vectorised."""
    half = np.float32(0.5)
    xu, yu, zu = projection[0, 0], projection[1, 0], projection[2, 0]
    x0, y0, z0 = projection[0, 3], projection[1, 3], projection[2, 3]
    for v in range(depth.shape[0]):
        xv = projection[0, 1] * np.float32(v) + projection[0, 2]
        yv = projection[1, 1] * np.float32(v) + projection[1, 2]
        zv = projection[2, 1] * np.float32(v) + projection[2, 2]
        for u in range(depth.shape[1]):
            reading, column = depth[v, u], np.float32(np.int32(u))
            z = (zu * column + zv) * reading + z0
            x = ((xu * column + xv) * reading + x0) / z + half
            y = ((yu * column + yv) * reading + y0) / z + half
            inside = (x >= 0) & (x < np.float32(width)) & (y >= 0) & (y < np.float32(height))
            seen = inside & (reading > 0) & (z > 0)
            pixels[v, u] = np.int32(y) * width + np.int32(x) if seen else -1
            cells[v, u] = np.int32(y * cells_per_pixel) * width + np.int32(x * cells_per_pixel)
            distances[v, u] = z


@kernel
def _drop_hidden(pixels: Array, cells: Array, distances: Array, nearest: Array) -> None:
    for i in range(len(pixels)):
        if pixels[i] >= 0:
            cell = np.uint32(cells[i])
            nearest[cell] = min(nearest[cell], distances[i])
    for i in range(len(pixels)):
        if pixels[i] >= 0 and nearest[np.uint32(cells[i])] < distances[i] * (1 - HIDDEN_SHARE):
            pixels[i] = -1
