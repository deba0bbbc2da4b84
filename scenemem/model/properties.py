"""Checks on what users set on an object."""

from collections.abc import Collection, Mapping
from typing import Any

from numpy.typing import ArrayLike

from scenemem.model.arrays import finite
from scenemem.model.box import Box
from scenemem.model.errors import InputError

FURTHEST_PLACE = 20_000.0  # metres from the origin, where float32 still resolves 2 mm
UNSTATED_SIZE = (0.1, 0.1, 0.1)


def checked_box(
    known: Box | None, center: ArrayLike | None, size: ArrayLike | None, yaw: float | None
) -> Box | None:
    """`known` with whichever parts are given."""
    if known is None and center is None:
        if size is not None or yaw is not None:
            raise InputError("size and yaw need a center")
        return None
    box = known or Box((0.0, 0.0, 0.0), UNSTATED_SIZE)
    box = Box(
        box.center if center is None else tuple(finite("center", center, (3,)).tolist()),
        box.size if size is None else tuple(finite("size", size, (3,)).tolist()),
        box.yaw if yaw is None else float(finite("yaw", yaw, ())),
    )
    if min(box.size) < 0:
        raise InputError(f"size must not be negative, got {box.size}")
    if max(*map(abs, box.center), *box.size) > FURTHEST_PLACE:
        raise InputError(
            f"center and size must be metres, up to {FURTHEST_PLACE:,.0f}; got {box.center}, {box.size}"
        )
    return box


def checked_properties(properties: Mapping[str, Any], reserved: Collection[str]) -> dict[str, Any]:
    """Values that both engines store alike. None removes a property."""
    checked = {}
    for key, value in properties.items():
        if key in reserved or not key.isprintable() or not key or key.startswith("@"):
            raise InputError(
                f"a property cannot be called {key!r}; the memory keeps {', '.join(sorted(reserved))}"
            )
        value = (
            value.tolist() if hasattr(value, "tolist") else list(value) if isinstance(value, tuple) else value
        )
        items = value if isinstance(value, list) else [] if value is None else [value]
        kinds = set(map(type, items))
        if kinds == {int, float}:
            value = [float(item) for item in items]
        elif len(kinds) > 1 or not all(map(_storable, items)):
            raise InputError(
                f"property {key!r} must be text, a number, a bool or a list of one of them, got {value!r}"
            )
        checked[key] = value
    return checked


def _storable(item: object) -> bool:
    if type(item) is str:
        return not any("\ud800" <= character <= "\udfff" for character in item)
    return type(item) in (bool, float) or (type(item) is int and abs(item) < 2**63)
