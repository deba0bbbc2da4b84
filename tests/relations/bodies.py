"""Bodies for tests, sampled on chosen faces as a camera would leave them."""

import numpy as np

from scenemem.model.box import Box
from scenemem.model.protocols import Body

NO_POINTS = np.zeros((0, 3), np.float32)


def patch(x, y, z, spacing=0.04):
    """Samples of an axis-aligned rectangle. Each argument is a range or, for one of them, a number."""
    axes = [
        np.linspace(*axis, int((axis[1] - axis[0]) / spacing) + 2) if isinstance(axis, tuple) else [axis]
        for axis in (x, y, z)
    ]
    return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3).astype(np.float32)


def block(id, category, x, y, z, *patches, spacing=0.04):
    """A body that spans three ranges. Without patches it is only a box."""
    box = Box(tuple(sum(axis) / 2 for axis in (x, y, z)), tuple(b - a for a, b in (x, y, z)))
    return Body(id, category, box, np.concatenate([NO_POINTS, *patches]), spacing if patches else 0.0)


def small(id, category, x, y, bottom, size=(0.1, 0.1, 0.1)):
    return Body(id, category, Box((x, y, bottom + size[2] / 2), size), NO_POINTS, 0.0)


FLOOR = block(100, "floor", (-5, 5), (-5, 5), (-0.02, 0))
WALL = block(101, "wall", (-5, 5), (-0.02, 0), (0, 2.6))
CEILING = block(102, "ceiling", (-5, 5), (-5, 5), (2.6, 2.62))
ROOM = [FLOOR, WALL, CEILING]
TABLE_TOP = patch((0, 1.5), (1, 2), 0.75)
TABLE = block(1, "dining table", (0, 1.5), (1, 2), (0.7, 0.75), TABLE_TOP)  # its legs were not seen
