"""Which frames of a stream are worth a segmenter's time."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from scenemem.model.arrays import Array
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.model.jit import kernel, returns_arrays

# Radians that the view has shifted.
NEW_VIEW = 0.05  # a third of what fusion counts as a fresh look, so that it loses no evidence
AT_REST = 0.004  # from one frame to the next: a tracker's jitter
# Frames.
SETTLING = 8  # looked at in a view that stays: a flat thing goes only after a run of misses
AFTER_CHANGE = 20  # likewise, but fusion gives a shaking camera's looks a seventh of the weight
LINGERING, GLANCE = 56, 4  # in a new view that never quite rests, every fourth of so many is looked at
HEARTBEAT = 30  # every so-manyth is looked at, whatever it shows

WIDTH = 320  # cells across, at least, in which images are compared
LEAST_CELLS = 6  # that touch; about the smallest thing that fusion expects a detector to find
COLOR_NOISE = 16.0  # of 255
DEPTH_NOISE, DEPTH_NOISE_GROWTH = 0.01, 0.005  # metres, and times the squared distance
NEAR_PERCENTILE = 10  # of the depths: what shifts most in the image when the camera moves


class Novelty:
    """Call it on each frame in turn. False means that a segmenter would tell nothing new of this one.

    `start` is the number of the first frame that it will get. From `Novelty.lead_in(n)` on, it comes to
    decide frame `n` as one that saw the whole stream would.
    """

    def __init__(self, start: int = 0) -> None:
        self._number = start - 1
        self._kept: _Glance | None = None
        self._last: _Glance | None = None
        self._settling = self._after_change = self._arrived = 0
        self._step = 0.0

    @staticmethod
    def lead_in(number: int) -> int:
        return max(0, number // HEARTBEAT - 2) * HEARTBEAT

    def __call__(self, frame: Frame) -> bool:
        if not isinstance(frame, Frame):
            raise InputError(f"expected a Frame, got {type(frame).__name__}")
        now, last, kept = _glance(frame), self._last, self._kept
        self._last, self._number = now, self._number + 1
        step, drift = _shift(now, last), _shift(now, kept)
        # Colour may lag depth by a frame, and drivers repeat frames: one small step is not yet rest.
        motion, self._step = max(step, self._step), step if step < NEW_VIEW else 0.0
        # The last frame is the sharper test if the camera has crept, the kept one if the scene has.
        tests = [(last, motion), *([] if kept is last else [(kept, max(drift, motion))])]
        if any(other and shift < NEW_VIEW and _differ(now, other, shift) for other, shift in tests):
            self._settling, self._after_change = SETTLING, AFTER_CHANGE
        elif drift >= NEW_VIEW:
            self._settling, self._arrived = SETTLING, self._number
        lingering = self._number - self._arrived <= LINGERING and self._number % GLANCE == 0
        owed = self._settling > 0 and (motion < AT_REST or self._after_change > 0 or lingering)
        if not (owed or drift >= NEW_VIEW or self._number % HEARTBEAT == 0):
            return False
        self._kept = now
        self._settling -= motion < AT_REST
        self._after_change -= 1
        return True


class _Image(NamedTuple):
    cells: Array  # (H, W, channels), NaN where there is no reading
    reach: float  # cells that a point moves for a radian, at the image's corner


class _Glance(NamedTuple):
    pose: Array
    near: float
    depth: _Image
    color: _Image | None


def _glance(frame: Frame) -> _Glance:
    step = max(1, frame.depth.shape[1] // WIDTH)
    depth = frame.depth[::step, ::step, None]
    readings = depth[::4, ::4][depth[::4, ::4] > 0]
    near = float(np.percentile(readings, NEAR_PERCENTILE)) if readings.size else 1.0
    cells = np.ascontiguousarray(np.where(depth > 0, depth, np.float32(np.nan)))
    depths, colors = _Image(cells, _reach(frame.intrinsics) / step), None
    if frame.color is not None:
        step = max(1, frame.color.shape[1] // WIDTH)
        cells = np.asarray(Image.fromarray(frame.color).reduce(step), np.float32)
        camera = frame.intrinsics if frame.color_intrinsics is None else frame.color_intrinsics
        colors = _Image(cells, _reach(camera) / step)
    return _Glance(frame.pose, near, depths, colors)


def _reach(intrinsics: Array) -> float:
    (focal, _, cx), (_, _, cy), _ = intrinsics.tolist()
    return focal + (cx**2 + cy**2) / focal


def _shift(one: _Glance, other: _Glance | None) -> float:
    if other is None:
        return math.inf
    turn = np.linalg.norm(one.pose[:3, :3] - other.pose[:3, :3]) / math.sqrt(2)  # the angle, while small
    return float(turn) + _travel(one, other) / min(one.near, other.near)


def _travel(one: _Glance, other: _Glance) -> float:
    return math.dist(one.pose[:3, 3], other.pose[:3, 3])


def _differ(one: _Glance, other: _Glance, shift: float) -> bool:
    """Whether either shows something that the camera's motion does not explain."""
    farther = DEPTH_NOISE + _travel(one, other), shift / 2, DEPTH_NOISE_GROWTH  # turning changes depth too
    if _images_differ(one.depth, other.depth, shift, farther):
        return True
    if one.color is None or other.color is None:
        return one.color is not other.color
    return _images_differ(one.color, other.color, shift, (COLOR_NOISE, 0.0, 0.0))


def _images_differ(one: _Image, other: _Image, shift: float, slack: tuple[float, float, float]) -> bool:
    if one.cells.shape != other.cells.shape:
        return True
    radius = 1 + int(shift * one.reach)
    least = LEAST_CELLS + radius**2 - 1  # motion blurs small things in and out of sight
    for first, second in ((one, other), (other, one)):
        stray = _strays(first.cells, second.cells, radius, slack)
        if (
            stray.sum() >= least
            and np.bincount(ndimage.label(stray, np.ones((3, 3)))[0][stray]).max() >= least
        ):
            return True
    return False


@returns_arrays
@kernel
def _strays(cells: Array, others: Array, radius: int, slack: tuple[float, float, float]) -> Array:
    """The cells outside the range of the others within `radius`. `slack` is a polynomial in their value."""
    height, width, channels = cells.shape
    stray = np.zeros((height, width), np.bool_)
    for v in range(radius, height - radius):  # the rim may be new in view
        for u in range(radius, width - radius):
            for channel in range(channels):
                value = cells[v, u, channel]
                margin = slack[0] + (slack[1] + slack[2] * value) * value
                if np.isnan(value) or abs(value - others[v, u, channel]) <= margin:
                    continue
                above = below = False  # NaN is neither
                for row in range(v - radius, v + radius + 1):
                    for column in range(u - radius, u + radius + 1):
                        above |= others[row, column, channel] >= value - margin
                        below |= others[row, column, channel] <= value + margin
                    if above and below:
                        break
                stray[v, u] |= above != below
    return stray
