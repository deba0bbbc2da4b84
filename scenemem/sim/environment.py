"""The Gymnasium interface that the ray-cast simulator and AI2-THOR share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from scenemem.model.arrays import Array, finite
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError, require
from scenemem.model.frame import Frame
from scenemem.sim.actions import (
    ACTIONS,
    EIGHTHS,
    LOOK_DOWN,
    LOOK_UP,
    PITCH_RANGE,
    STOP,
    TILT,
    TURN,
    Action,
    AgentPose,
    Interact,
    Move,
    Refused,
    Verb,
)
from scenemem.sim.grid import STEP
from scenemem.sim.noise import Noise, NoiseSettings
from scenemem.sim.room import Room, Thing
from scenemem.sim.view import View

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = require("gymnasium", "sim")

SECONDS_A_STEP = 1.0
ON_GRID = 0.02  # metres
TELEPORT_SLACK = 0.75 * STEP  # metres to the nearest place: just over half a cell's diagonal


@dataclass(frozen=True, eq=False)
class Observation:
    """All that a policy may know.

    `held` is the category of the thing in the hand. `error` says why the last action failed, and is None if
    it did not. Two observations are equal if they show the same, whenever they were made.
    """

    frame: Frame
    detections: Detections
    agent: AgentPose
    held: str | None = None
    error: str | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Observation) and all(map(np.array_equal, self._parts(), other._parts()))

    def _parts(self) -> tuple[Any, ...]:
        frame, found = self.frame, self.detections
        images = (frame.depth, frame.color, found.masks)
        return (*images, frame.pose, found.labels, found.scores, self.agent, self.held, self.error)


@dataclass(frozen=True, eq=False)
class Truth:
    """What only a judge or a demonstrator may know.

    Args:
        room: as it is now, without what is held.
        reachable: (n, 2) places where the agent can stand.
        view: the last frame without noise, with its instance image.
        sources: the name of the thing behind each of the last detections; None for a phantom.
        held: the name of the thing in the hand.
        states: for each thing that has any, some of `on`, `sliced`, `clean`, `hot` and `cold`.
    """

    room: Room
    reachable: Array
    view: View
    sources: tuple[str | None, ...]
    held: str | None
    states: Mapping[str, frozenset[str]]


class Observations(gymnasium.Space[Observation]):
    """Observations of one image size. They hold any number of masks, so no array space describes them."""

    def __init__(self, width: int, height: int) -> None:
        super().__init__()
        self.image_shape = (height, width)

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def contains(self, x: Any) -> bool:
        return isinstance(x, Observation) and x.frame.depth.shape == self.image_shape

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Observations) and other.image_shape == self.image_shape


class Environment(gymnasium.Env[Observation, Any], ABC):
    """An agent on a grid of 0.25 m. The reward is always 0; a task adds its own from `truth`.

    Args:
        noise: `none`, `standard`, `hard` or settings, for frames and detections.
        ids: whether detections carry the things' names as ids, as from a perfect tracker.
        min_pixels: smaller things are not detected.
        max_steps: after this many an episode is truncated.
        start_time: of the first frame. The clock gains a second a step, and runs on through resets.
    """

    def __init__(
        self,
        width: int,
        height: int,
        *,
        noise: str | NoiseSettings = "none",
        ids: bool = False,
        min_pixels: int = 1,
        max_steps: int | None = None,
        start_time: float = 0.0,
    ) -> None:
        if max_steps is not None and not (isinstance(max_steps, Integral) and max_steps > 0):
            raise InputError(f"max_steps must be a whole number from 1 up, got {max_steps!r}")
        self.action_space = gymnasium.spaces.Discrete(len(ACTIONS))
        self.observation_space = Observations(width, height)
        self._noise = Noise(noise, min_pixels=min_pixels)
        self._ids, self._min_pixels, self._max_steps = ids, min_pixels, max_steps
        self._time = start_time - SECONDS_A_STEP
        self._steps: int | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options` may hold `start`, an `AgentPose` (random by default), and another `room`."""
        super().reset(seed=seed)
        options = options or {}
        if unknown := set(options) - {"room", "start"}:
            raise InputError(f"options may hold room and start, got {', '.join(map(str, unknown))}")
        self._steps = None
        self._load(options.get("room"))
        start = options.get("start")
        if start is None:
            x, y = self.np_random.choice(self._reachable()).tolist()
            start = AgentPose(x, y, TURN * int(self.np_random.integers(EIGHTHS)))
        try:
            self._go(self._snapped(start))
        except Refused as refusal:
            raise InputError(f"cannot start at {start}: {refusal}") from None
        level, noise_seed = self._noise.settings or "none", int(self.np_random.integers(2**63))
        self._noise, self._steps = Noise(level, noise_seed, min_pixels=self._min_pixels), 0
        return self._observe(None), {"success": True}

    def step(self, action: Action | int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Take an action, or its number in `ACTIONS`. One that fails changes nothing and sets `error`."""
        steps, chosen, error = self._require_reset() + 1, _action(action), None
        try:
            self._act(chosen)
        except Refused as refusal:
            error = str(refusal)
        self._steps = steps
        truncated = self._max_steps is not None and steps >= self._max_steps
        return self._observe(error), 0.0, chosen is STOP, truncated, {"success": error is None}

    @property
    def truth(self) -> Truth:
        """For judges and demonstrators. Hand a policy the observations, and never this."""
        self._require_reset()
        held = self._held()
        name = None if held is None else held.name
        return Truth(self._true_room(), self._reachable(), self._last, self._sources, name, self._states())

    def _require_reset(self) -> int:
        if self._steps is None:
            raise InputError("call reset() first")
        return self._steps

    def _act(self, action: Action) -> None:
        here = self._agent()
        if isinstance(action, Move):
            there = action.applied(here)
            # A diagonal step cuts no corner.
            corners = {(there.x, there.y), (here.x, there.y), (there.x, here.y)} - {(here.x, here.y)}
            if any(self._nearest(*corner)[1] > ON_GRID for corner in corners):
                raise Refused("the way is blocked")
            self._go(there)
        elif isinstance(action, AgentPose):
            self._go(self._snapped(action))
        elif isinstance(action, Interact):
            self._interact(action.verb, self._target(action.target))
        elif action in (LOOK_UP, LOOK_DOWN):
            self._go(
                _within_pitch(here._replace(pitch=here.pitch + (TILT if action is LOOK_DOWN else -TILT)))
            )

    def _nearest(self, x: float, y: float) -> tuple[Array, float]:
        places = self._reachable()
        distances = np.hypot(places[:, 0] - x, places[:, 1] - y)
        return places[distances.argmin()], float(distances.min())

    def _snapped(self, pose: AgentPose) -> AgentPose:
        x, y, heading, pitch = finite("a pose (x, y, heading, pitch)", pose, (4,)).tolist()
        place, distance = self._nearest(x, y)
        if distance > TELEPORT_SLACK:
            raise Refused("there is no free floor there")
        return _within_pitch(AgentPose(float(place[0]), float(place[1]), heading % math.tau, pitch))

    def _target(self, target: int | str | Array) -> str:
        view = self._last
        if isinstance(target, np.ndarray):
            if target.shape != view.instances.shape:
                raise InputError(f"a mask must have shape {view.instances.shape}, got {target.shape}")
            under = view.instances[target.astype(bool) & (view.instances >= 0)]
            name = view.room.things[np.bincount(under).argmax()].name if under.size else None
        elif isinstance(target, str):
            name = target if target in view.pixel_counts() else None
        else:
            name = self._sources[target] if 0 <= target < len(self._sources) else None
        if name is None:
            raise Refused("no such thing is in view")
        return name

    def _observe(self, error: str | None) -> Observation:
        self._time += SECONDS_A_STEP
        self._last = self._view(self._time)
        frame, traced = self._noise(self._last)
        self._sources = traced.sources
        # Plain detections, since traced ones know the truth.
        found = Detections(
            traced.masks, traced.labels, traced.scores, ids=traced.sources if self._ids else None
        )
        held = self._held()
        return Observation(frame, found, self._agent(), None if held is None else held.category, error)

    @abstractmethod
    def _load(self, room: Any) -> None:
        """Put the world as it was at first, or change to another room."""

    @abstractmethod
    def _go(self, pose: AgentPose) -> None: ...

    @abstractmethod
    def _interact(self, verb: Verb, name: str) -> None: ...

    @abstractmethod
    def _view(self, timestamp: float) -> View: ...

    @abstractmethod
    def _agent(self) -> AgentPose: ...

    @abstractmethod
    def _held(self) -> Thing | None: ...

    @abstractmethod
    def _reachable(self) -> Array: ...

    @abstractmethod
    def _true_room(self) -> Room: ...

    @abstractmethod
    def _states(self) -> Mapping[str, frozenset[str]]: ...


def _action(action: Any) -> Action:
    if isinstance(action, Action):
        return action
    number = action.item() if isinstance(action, np.ndarray) and action.size == 1 else action
    if not (isinstance(number, Integral) and 0 <= int(number) < len(ACTIONS)):
        raise InputError(
            f"expected a Move, Command, Interact, AgentPose or a number below {len(ACTIONS)}, got {action!r}"
        )
    return ACTIONS[int(number)]


def _within_pitch(pose: AgentPose) -> AgentPose:
    lowest, highest = PITCH_RANGE
    pitch = min(max(pose.pitch, lowest), highest)
    if not math.isclose(pitch, pose.pitch, abs_tol=1e-3):
        raise Refused("the camera tilts from 30 degrees up to 60 degrees down")
    return pose._replace(pitch=pitch)
