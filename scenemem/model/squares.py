"""A coarse grid by which the database finds objects near a place. The local engine indexes no ranges."""

from itertools import product
from math import floor

from scenemem.model.box import Box

SIDE = 8.0  # metres; part of the stored format
OVERHANG = 2.0  # metres that an object may reach from its centre, and still be filed by it
WIDE = "wide"  # the square of those that reach further
MOST_SQUARES = 10_000  # looking up more is slower than a scan


def square_of(box: Box) -> str:
    (x, y, _), (length, width, _) = box.center, box.size
    return WIDE if length + width > 2 * OVERHANG else f"{floor(x / SIDE)} {floor(y / SIDE)}"


def squares_about(x: float, y: float, radius: float) -> list[str] | None:
    """Those of all objects that reach within `radius` along both axes; None if they are too many."""
    reach = radius + OVERHANG
    if (2 * reach / SIDE) ** 2 > MOST_SQUARES:
        return None
    spans = (range(floor((at - reach) / SIDE), floor((at + reach) / SIDE) + 1) for at in (x, y))
    return [WIDE, *(f"{column} {row}" for column, row in product(*spans))]
