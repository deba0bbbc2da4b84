"""Catching wrong conventions in the first frames, before they become a wrong map.

Frames that disagree prove nothing: the room may have changed, or the views may not overlap. An error needs a
specific other reading of the poses that makes them agree, on several frames.
"""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from scenemem.model.arrays import Array, invert_rigid
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.perception.level import judge_level
from scenemem.perception.plane_grid import PlaneGrid, plane_grid

MAX_FRAMES = 300  # ten seconds of video from a camera that has not moved yet
MAX_VIEWS = 30  # frames that differ from the one before
EARLIER_VIEWS = 4  # how far back the second partner of a view lies; scale needs a baseline to show
VOTES = 3  # pairs of views that settle the question, either way

# A fit is the share of the overlapping patches that lie on the other view's surfaces.
GOOD_FIT = 0.75
POOR_FIT = 0.5
CLEAR_LEAD = 0.25
MIN_OVERLAP = 0.15  # share of all patches
MIN_NORMAL_SPREAD = 0.04  # second eigenvalue of the normals' scatter; one plane slides along itself

# Ratios of units that people mix up: mm, cm, inches, dm, Replica's and TUM's depth units, feet.
_RATIOS = (1000, 100, 39.37, 10, 6.5535, 5, 4, 3.281)
_OPENGL = np.diag([1.0, -1.0, -1.0, 1.0])
_TURN_OFF = "If the frames are right, pass check_frames=False (--no-check)."


class _Reading(NamedTuple):
    """Another way to read the poses."""

    inverted: bool = False
    opengl: bool = False
    scale: float = 1.0  # of the translations, to match the depth


_READINGS = (
    _Reading(inverted=True),
    _Reading(opengl=True),
    _Reading(inverted=True, opengl=True),
    *(_Reading(scale=scale) for ratio in _RATIOS for scale in (ratio, 1 / ratio)),
    _Reading(scale=2),  # not 1 / 2, which a noisy tracker on a slow camera mimics
)
_SCALES = np.array([reading.scale for reading in _READINGS])
# Shrinking the movements also shrinks a tracker's noise, so now and then it suits right frames better.
_SHRINKS = (_SCALES > 0.05) & (_SCALES < 1)
_VOTES_TO_BEAT = np.where(_SHRINKS, VOTES, VOTES - 1)  # a vote weighs its fit, at most 1
# What a poor fit costs. In a boxy room, some scale lays one corner on another now and then by chance.
_DOUBT = np.select([_SHRINKS, _SCALES > 1], [1.0, 0.5])


class FrameChecker:
    """Watches a stream's first frames, and stops once they have proved right or `MAX_FRAMES` have passed."""

    def __init__(self) -> None:
        self._frames = 0
        self._views = 0
        self._recent: deque[PlaneGrid] = deque(maxlen=EARLIER_VIEWS)
        self._agreeing: list[PlaneGrid] = []
        self._confirmations = 0
        self._votes = np.zeros(len(_READINGS))
        self._level = False

    @property
    def done(self) -> bool:
        satisfied = self._confirmations >= VOTES and self._level
        return satisfied or self._frames >= MAX_FRAMES or self._views >= MAX_VIEWS

    def check(self, frame: Frame) -> None:
        """Raises `InputError`, naming the likely cause, if this frame and those before show a fault."""
        if self.done:
            return
        self._frames += 1
        view = plane_grid(frame)
        if view is None or (self._recent and _looks_the_same(view, self._recent[-1])):
            return
        partners = [self._recent[index] for index in (-1, 0)[: len(self._recent)]]
        for partner in partners:
            if self._compare(view, partner):
                self._check_level(view, partner)
                if self._confirmations >= VOTES:
                    break
        self._recent.append(view)
        self._views += 1

    def _compare(self, view: PlaneGrid, partner: PlaneGrid) -> bool:
        """Whether the poses as given explain how the two views differ."""
        given = invert_rigid(partner.pose) @ view.pose
        turn_only = given.copy()
        turn_only[:3, 3] = 0
        fits, agreeing = _fits(view, partner, np.array([given, turn_only, np.eye(4)]))
        if fits[0] >= GOOD_FIT:
            self._confirmations += fits[0] >= fits[1:].max() + CLEAR_LEAD
            return fits[0] >= fits[2] + CLEAR_LEAD and _is_solid(view, agreeing[0])
        if self._confirmations < VOTES and fits.max() <= 1 - CLEAR_LEAD:
            self._try_other_readings(view, partner, fits.max())
        return False

    def _try_other_readings(self, view: PlaneGrid, partner: PlaneGrid, rival: float) -> None:
        fits, agreeing = _fits(view, partner, _motions(view.pose, partner.pose))
        self._votes -= _DOUBT * ((fits > 0) & (fits < POOR_FIT))
        leading = (fits >= max(GOOD_FIT, rival + CLEAR_LEAD)) & (~_SHRINKS | (rival < POOR_FIT))
        better = [index for index in np.flatnonzero(leading) if _is_solid(view, agreeing[index])]
        if not better:
            return
        self._votes[better] += fits[better]
        best = max(better, key=self._votes.__getitem__)
        if self._votes[best] > _VOTES_TO_BEAT[best] + 2 * self._confirmations:
            raise InputError(f"the frames disagree with each other: {_explain(_READINGS[best])}. {_TURN_OFF}")

    def _check_level(self, view: PlaneGrid, partner: PlaneGrid) -> None:
        # Only views that agree with another count: a made-up frame has no floor to be level.
        if self._level:
            return
        self._agreeing += [new for new in (partner, view) if new not in self._agreeing]
        if len(self._agreeing) < VOTES:
            return
        settled, up = judge_level(self._agreeing)
        if up is not None:
            raise InputError(f"the floor is not level: {_explain_up(up)}. {_TURN_OFF}")
        self._level = settled


def check_frames(frames: Iterable[Frame]) -> None:
    """Check frames in order, and read no more of them than that takes."""
    checker = FrameChecker()
    for frame in frames:
        checker.check(frame)
        if checker.done:
            return


def _fits(view: PlaneGrid, partner: PlaneGrid, motions: Array) -> tuple[Array, Array]:
    """How well each motion lays `view` on `partner` (0 without overlap), and which probes agree."""
    landed, agreeing = view.meet(partner, motions)
    overlap = landed.sum(axis=1)
    enough = overlap >= MIN_OVERLAP * landed.shape[1]
    return enough * agreeing.sum(axis=1) / np.maximum(overlap, 1), agreeing


def _looks_the_same(view: PlaneGrid, partner: PlaneGrid) -> bool:
    return bool(_fits(view, partner, np.eye(4)[None])[0][0] >= GOOD_FIT)


def _is_solid(view: PlaneGrid, agreeing: Array) -> bool:
    normals = view.normals[:, view.probes][:, agreeing]
    return bool(np.linalg.eigvalsh(normals @ normals.T)[1] > MIN_NORMAL_SPREAD * normals.shape[1])


def _motions(pose: Array, partner: Array) -> Array:
    """From a view's camera axes to its partner's, under each of the readings."""
    given, inverted = invert_rigid(partner) @ pose, partner @ invert_rigid(pose)
    motions = np.array([inverted if reading.inverted else given for reading in _READINGS])
    opengl = [reading.opengl for reading in _READINGS]
    motions[opengl] = _OPENGL @ motions[opengl] @ _OPENGL
    motions[:, :3, 3] *= _SCALES[:, None]
    return motions


def _explain(reading: _Reading) -> str:
    if reading.scale != 1:
        ratio, size = (reading.scale, "small") if reading.scale > 1 else (1 / reading.scale, "large")
        return (
            f"depth and poses are not on one scale; the camera's movements are about {ratio:.4g} times too "
            f"{size} for the depth. Both must be in metres: check depth_scale (--depth-scale) and the poses' "
            "units (--pose-scale)"
        )
    causes = []
    if reading.inverted:
        causes.append(
            "the poses look inverted; they must be camera-to-world (for a recording: --poses world-to-camera)"
        )
    if reading.opengl:
        causes.append(
            "the poses seem to use OpenGL camera axes (y up, z backward); multiply each on the right by "
            "diag(1, -1, -1, 1) (for a recording: --camera-axes opengl)"
        )
    return ", and ".join(causes)


def _explain_up(up: Array) -> str:
    axis = int(np.abs(up).argmax())
    direction = f"({', '.join(f'{value:.2f}' for value in up.round(2) + 0.0)})"
    if abs(up[axis]) > 0.99:
        direction = f"{'-' if up[axis] < 0 else '+'}{'xyz'[axis]}"
    return (
        f"it is {np.degrees(np.arccos(np.clip(up[2], -1, 1))):.0f} degrees off, so the up axis looks wrong. "
        f"The world must have z up, but up seems to be {direction} "
        "(for a recording: another --up, or --up auto)"
    )
