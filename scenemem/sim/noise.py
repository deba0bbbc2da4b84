"""Seeded faults of a detector, a depth camera and a tracker, put on perfect views."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from scenemem.model.arrays import Array
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.sim.view import Patch, TracedDetections, View, painted

TRUE_SCORES, FALSE_SCORES = (0.6, 1.0), (0.3, 0.8)
PHANTOM_SIDES = (0.04, 0.2)  # shares of the image's height
NEIGHBOUR_DEPTH = 0.15  # metres between touching pixels of two things that one mask may take in
NEIGHBOUR_RATIO = 5.0  # of their masks' areas: a detector joins two cups, not a cup and its table
SHIFTS = [(rows, columns) for rows in (-1, 0, 1) for columns in (-1, 0, 1) if rows or columns]
LOOK_ALIKES = [
    ("mug", "cup"), ("bowl", "plate"), ("pot", "pan"), ("apple", "tomato"), ("potato", "egg"),
    ("knife", "butter knife"), ("fork", "spoon"), ("salt shaker", "pepper shaker"), ("pen", "pencil"),
    ("cell phone", "remote control"), ("book", "newspaper"), ("soap bottle", "spray bottle"),
    ("towel", "hand towel"), ("cabinet", "drawer"), ("sofa", "arm chair"), ("chair", "stool"),
    ("desk", "dining table"), ("side table", "coffee table"), ("painting", "mirror"), ("vase", "statue"),
]  # fmt: skip
CONFUSED_WITH = {a: b for pair in LOOK_ALIKES for a, b in (pair, pair[::-1])}


@dataclass(frozen=True)
class NoiseSettings:
    """Chances are for one object in one frame, and spreads are standard deviations on each axis."""

    missed: float = 0.15
    wrong_label: float = 0.15
    shifted: bool = True  # by one pixel
    growth: int = 2  # pixels at most
    split: float = 0.05
    phantom: float = 0.3  # a frame
    depth_spread: tuple[float, float] = (0.0012, 0.0019)  # metres: a + b (z - 0.4)^2
    holes: float = 0.02
    position_jitter: float = 0.005  # metres
    angle_jitter: float = 0.15  # degrees
    confused: float = 0.0  # with the category's look-alike, at a true score
    merged: float = 0.0  # with a neighbour
    position_drift: float = 0.0  # metres a second
    heading_drift: float = 0.0  # degrees a second


LEVELS: dict[str, NoiseSettings | None] = {
    "none": None,
    "standard": NoiseSettings(),
    "hard": NoiseSettings(confused=0.3, merged=0.1, position_drift=0.0004, heading_drift=0.008),
}


class _Found(NamedTuple):
    patch: Patch
    label: str
    score: float
    source: str | None
    faults: tuple[str, ...] = ()


class Noise:
    """Turns views into what a robot would get: `frame, detections = Noise("standard", seed=0)(view)`.

    The same seed and the same views in the same order give the same results. Things of fewer than
    `min_pixels` pixels are never detected.
    """

    def __init__(
        self, level: str | NoiseSettings = "standard", seed: int = 0, *, min_pixels: int = 1
    ) -> None:
        if not isinstance(level, NoiseSettings) and level not in LEVELS:
            raise InputError(f"noise must be one of {', '.join(LEVELS)}, got {level!r}")
        self.settings = level if isinstance(level, NoiseSettings) else LEVELS[level]
        self._min_pixels = min_pixels
        self._rng = np.random.default_rng(seed)
        self._drift_bearing = self._rng.uniform(0, math.tau)
        self._first: Frame | None = None

    def __call__(self, view: View) -> tuple[Frame, TracedDetections]:
        if self.settings is None:
            return view.frame, view.detections(min_pixels=self._min_pixels)
        true = view.frame
        depth, pose = self._depth(true.depth, self.settings), self._pose(true, self.settings)
        frame = Frame(
            depth, true.intrinsics, pose, true.color, true.timestamp, source_to_world=true.source_to_world
        )
        return frame, self._detections(view, self.settings)

    def _depth(self, depth: Array, settings: NoiseSettings) -> Array:
        base, growth = settings.depth_spread
        spread = base + growth * (depth - 0.4) ** 2
        noisy = depth + spread * self._rng.standard_normal(depth.shape, dtype=np.float32)
        noisy[(depth == 0) | (self._rng.random(depth.shape, dtype=np.float32) < settings.holes)] = 0
        return noisy

    def _pose(self, frame: Frame, settings: NoiseSettings) -> Array:
        self._first = self._first or frame
        seconds, origin = frame.timestamp - self._first.timestamp, self._first.pose[:3, 3]
        drift = Rotation.from_rotvec((0, 0, settings.heading_drift * seconds), degrees=True).as_matrix()
        jitter = Rotation.from_rotvec(self._rng.normal(0, settings.angle_jitter, 3), degrees=True).as_matrix()
        bearing = np.array([math.cos(self._drift_bearing), math.sin(self._drift_bearing), 0])
        pose = np.eye(4)
        pose[:3, :3] = drift @ jitter @ frame.pose[:3, :3]
        pose[:3, 3] = (
            origin + drift @ (frame.pose[:3, 3] - origin) + settings.position_drift * seconds * bearing
        )
        pose[:3, 3] += self._rng.normal(0, settings.position_jitter, 3)
        return pose

    def _detections(self, view: View, settings: NoiseSettings) -> TracedDetections:
        rng, shape = self._rng, view.instances.shape
        categories = sorted({thing.category for thing in view.room.things})
        found = [
            _Found(patch, thing.category, rng.uniform(*TRUE_SCORES), thing.name)
            for thing, patch in view.patches(self._min_pixels)
            if rng.random() >= settings.missed
        ]
        if settings.merged:
            found = self._merge(found, view.frame.depth, settings.merged)
        found = [self._mislabel(one, categories, settings) for one in found]
        found = [
            half for one in found for half in (self._split(one) if rng.random() < settings.split else [one])
        ]
        found = [one._replace(patch=self._blur(one.patch, settings)) for one in found]
        if categories and rng.random() < settings.phantom:
            found.append(self._phantom(shape, categories))
        # Shuffled, or the order would give away which thing is which.
        found = [found[i] for i in rng.permutation(len(found)) if _in_image(found[i].patch, shape)]
        return TracedDetections(
            painted([one.patch for one in found], shape),
            [one.label for one in found],
            [one.score for one in found],
            sources=[one.source for one in found],
            faults=[one.faults for one in found],
        )

    def _mislabel(self, one: _Found, categories: list[str], settings: NoiseSettings) -> _Found:
        if self._rng.random() < settings.wrong_label:
            others = [category for category in categories if category != one.label]
            label = others[self._rng.integers(len(others))] if others else f"not {one.label}"
            score = self._rng.uniform(*FALSE_SCORES)
            return one._replace(label=label, score=score, faults=(*one.faults, "wrong label"))
        if one.label in CONFUSED_WITH and self._rng.random() < settings.confused:
            return one._replace(label=CONFUSED_WITH[one.label], faults=(*one.faults, "confused"))
        return one

    def _split(self, one: _Found) -> list[_Found]:
        """Two masks, either side of a random line near the middle."""
        mask, angle = one.patch.mask, self._rng.uniform(0, math.pi)
        across = np.add.outer(
            np.arange(mask.shape[0]) * math.sin(angle), np.arange(mask.shape[1]) * math.cos(angle)
        )
        first = mask & (across <= np.quantile(across[mask], self._rng.uniform(0.3, 0.7)))
        halves = [one.patch._replace(mask=half) for half in (first, mask & ~first)]
        if not halves[1].mask.any():
            return [one]
        return [one._replace(patch=half, faults=(*one.faults, "split")) for half in halves]

    def _blur(self, patch: Patch, settings: NoiseSettings) -> Patch:
        rows, columns = SHIFTS[self._rng.integers(len(SHIFTS))] if settings.shifted else (0, 0)
        for _ in range(self._rng.integers(settings.growth + 1)):
            patch = _grown(patch)
        return Patch(patch.top + rows, patch.left + columns, patch.mask)

    def _phantom(self, shape: tuple[int, ...], categories: list[str]) -> _Found:
        """An ellipse anywhere in the image."""
        rng = self._rng
        height, width = (max(3, round(side)) for side in rng.uniform(*PHANTOM_SIDES, 2) * shape[0])
        mask = np.add.outer(np.linspace(-1, 1, height) ** 2, np.linspace(-1, 1, width) ** 2) <= 1
        patch = Patch(
            int(rng.integers(shape[0])) - height // 2, int(rng.integers(shape[1])) - width // 2, mask
        )
        label = categories[rng.integers(len(categories))]
        return _Found(patch, label, rng.uniform(*FALSE_SCORES), None, ("phantom",))

    def _merge(self, found: list[_Found], depth: Array, chance: float) -> list[_Found]:
        """Some masks take in a smaller neighbour's."""
        waiting, done = sorted(found, key=lambda one: np.count_nonzero(one.patch.mask)), []
        while waiting:
            one = waiting.pop()
            if self._rng.random() < chance:
                others = (i for i, other in enumerate(waiting) if _neighbours(one.patch, other.patch, depth))
                if (index := max(others, default=None)) is not None:
                    one = one._replace(patch=_union(one.patch, waiting.pop(index).patch), faults=("merged",))
            done.append(one)
        return done


def _grown(patch: Patch) -> Patch:
    height, width = patch.mask.shape
    mask = np.zeros((height + 2, width + 2), dtype=bool)
    for top, left in ((1, 1), (0, 1), (2, 1), (1, 0), (1, 2)):
        mask[top : top + height, left : left + width] |= patch.mask
    return Patch(patch.top - 1, patch.left - 1, mask)


def _in_image(patch: Patch, shape: tuple[int, ...]) -> bool:
    rows = slice(max(-patch.top, 0), max(shape[0] - patch.top, 0))
    return bool(patch.mask[rows, max(-patch.left, 0) : max(shape[1] - patch.left, 0)].any())


def _union(*patches: Patch) -> Patch:
    top, left = min(p.top for p in patches), min(p.left for p in patches)
    bottom, right = (
        max(p.top + p.mask.shape[0] for p in patches),
        max(p.left + p.mask.shape[1] for p in patches),
    )
    moved = [Patch(p.top - top, p.left - left, p.mask) for p in patches]
    return Patch(top, left, painted(moved, (bottom - top, right - left)).max(axis=0))


def _neighbours(large: Patch, small: Patch, depth: Array) -> bool:
    """Whether two masks of like size come within two pixels of each other, at like depth."""
    if np.count_nonzero(large.mask) > NEIGHBOUR_RATIO * np.count_nonzero(small.mask):
        return False
    a, b, near_a, near_b = painted([large, small, _grown(_grown(large)), _grown(_grown(small))], depth.shape)
    edge_a, edge_b = depth[a & near_b], depth[b & near_a]
    return bool(edge_a.size and abs(np.median(edge_a) - np.median(edge_b)) < NEIGHBOUR_DEPTH)
