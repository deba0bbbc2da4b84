"""The robot's size, and what the planner takes a look to be worth."""

import math
from dataclasses import dataclass, fields
from numbers import Real

from scenemem.model.errors import InputError

_RANGES = {
    "radius": (0.0, 5.0),
    "height": (0.05, 5.0),
    "pitch": (-math.pi / 2, math.pi / 2),
    "sharp_range": (0.1, 100.0),
    "half_life": (1.0, math.inf),
    "patience": (0.01, 0.999),
    "within": (1.0, 100.0),
}


@dataclass(frozen=True, kw_only=True)
class PlannerSettings:
    """Metres, radians and seconds. Worth is roughly in objects that a look can be expected to add."""

    radius: float = 0.2
    height: float = 1.6
    """Of the robot."""
    pitch: float | None = None
    """The downward tilt of views. By default the camera's usual one; agents tilt it to 30 degrees."""
    sharp_range: float = 1.5
    """The distance from which the detector finds half of the small things. More for a sharper camera."""
    half_life: float = 3600.0
    """After this long a look counts half, so that places not seen for long are worth another."""
    within: float | None = None
    """Plan only this far about the robot. For buildings; by default the whole storey."""

    unseen: float = 3.0
    """Worth of a cubic metre that no frame has seen."""
    tops: float = 3.0
    """Of a square metre of level surface above the floor."""
    furniture: float = 0.7
    """Of a square metre on, in or beside a known object."""
    bare: float = 0.1
    """Of a square metre of wall or floor."""
    doubtful: float = 0.5
    """Of an object that is a candidate, or whose votes are split."""
    other_side: float = 0.15
    """Share of its worth that a surface keeps for looks from new sides: things hide behind one another."""

    patience: float = 0.95
    """What is left of a view's worth for each step of 0.25 m on the way to it."""
    foresight: float = 12.0
    """Weight of the best view ahead against that of the next step."""
    enough: float = 0.1
    """Exploring ends when no view is worth this much."""

    def __post_init__(self) -> None:
        for name, value in ((field.name, getattr(self, field.name)) for field in fields(self)):
            low, high = _RANGES.get(name, (0.0, 1e6))
            if value is None and name in ("pitch", "within"):
                continue
            if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
                raise InputError(f"{name} must be a number from {low:g} to {high:g}, got {value!r}")


def checked(settings: PlannerSettings | None) -> PlannerSettings:
    if not isinstance(settings, PlannerSettings | None):
        raise InputError(f"settings must be PlannerSettings, got {type(settings).__name__}")
    return settings or PlannerSettings()
