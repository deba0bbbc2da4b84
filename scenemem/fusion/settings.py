"""Fusion's thresholds, and the two presets."""

from dataclasses import dataclass
from typing import Literal

from scenemem.model.categories import normalize_category
from scenemem.model.errors import InputError

_RANGES: dict[str, tuple[float, float]] = {
    "paper_threshold": (0.0, 1.0),
    "max_range": (0.1, 100.0),
    "rim": (0, 20),
    "least_pixels": (0, 100_000),
    "depth_slack": (0.001, 1.0),
    "depth_slack_growth": (0.0, 1.0),
    "confident_score": (0.0, 1.0),
    "vote_cap": (1.0, 1e9),
    "new_view": (0.001, 10.0),
    "false_departure": (1e-12, 0.5),
    "arm_reach": (0.0, 100.0),
}


@dataclass(frozen=True, kw_only=True)
class FusionSettings:
    """Lengths are metres; shares run from 0 to 1."""

    method: Literal["projection", "paper"] = "projection"
    """`paper` is section 2 of the paper as written: box test, votes by pixel count, nothing ever leaves."""
    paper_threshold: float = 0.5
    """Share of a detection's points that must lie in a node's box. The paper gives no value."""

    transient: frozenset[str] = frozenset(
        {"person", "people", "human", "man", "woman", "child", "hand", "cat", "dog", "pet"}
    )
    """These hide what is behind them, and are not stored."""
    max_range: float = 12.0
    """Depth cameras give little but noise from further away."""
    rim: int = 3
    """Pixels at a mask's edge (of 640 across) that count only where their depth continues the core's."""
    least_pixels: int = 16
    """A smaller mask has too little shape to start an object."""

    depth_slack: float = 0.02
    """Tracking error: a reading this far off a surface is still on it..."""
    depth_slack_growth: float = 0.004
    """...plus this times the squared distance, as stereo and structured-light noise grows."""

    confident_score: float = 0.75
    """One sighting with this score shows an object at once; a weaker one waits for a second."""
    vote_cap: float = 10.0
    """Most vote weight that an object holds, about a dozen good views, so that old votes can lose."""
    new_view: float = 0.15
    """Radians that the camera must turn, or move about an object, for a look to be fresh evidence."""
    false_departure: float = 0.003
    """Accepted chance that a run of misses, on a thing too flat for depth to tell, is bad luck."""
    arm_reach: float = 1.2
    """A held object is no further than this from the camera."""

    def __post_init__(self) -> None:
        if self.method not in ("projection", "paper"):
            raise InputError(f"unknown method {self.method!r}; choose from projection, paper")
        if isinstance(self.transient, str):
            raise InputError(f"transient must be a set of categories, got {self.transient!r}")
        vars(self).update(transient=frozenset(map(normalize_category, self.transient)))
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if not isinstance(value, type(low) | int) or not low <= value <= high:
                raise InputError(f"{name} must be a {type(low).__name__} from {low} to {high}, got {value!r}")


Preset = Literal["default", "paper"]
PRESETS = {"default": FusionSettings(), "paper": FusionSettings(method="paper", rim=0, confident_score=0.0)}


def resolve(preset: Preset | FusionSettings) -> FusionSettings:
    if isinstance(preset, FusionSettings):
        return preset
    if not isinstance(preset, str) or preset not in PRESETS:
        raise InputError(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[preset]
