"""What an agent can do in an environment."""

import math
from dataclasses import dataclass
from enum import Enum
from numbers import Integral
from typing import Literal, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from scenemem.model.arrays import Array, rigid_transform
from scenemem.model.axes import heading_and_pitch
from scenemem.model.errors import InputError
from scenemem.sim.grid import STEP

EIGHTHS = 8
TURN = math.tau / EIGHTHS
TILT = math.radians(30)
PITCH_RANGE = (-TILT, 2 * TILT)  # as in AI2-THOR

Verb = Literal["open", "close", "pick up", "put", "turn on", "turn off", "slice"]


class Refused(Exception):
    """The world does not allow an action. `step` reports it and goes on."""


class AgentPose(NamedTuple):
    """Metres, and radians: `heading` counter-clockwise from the x axis, `pitch` downwards.

    As an action it is a teleport to the nearest place on the grid.
    """

    x: float
    y: float
    heading: float = 0.0
    pitch: float = TILT

    @classmethod
    def of_camera(cls, pose: ArrayLike) -> Self:
        """From a 4x4 camera-to-world pose, such as an object's `seen_from`."""
        matrix = rigid_transform("pose", pose)
        return cls(float(matrix[0, 3]), float(matrix[1, 3]), *heading_and_pitch(matrix))


@dataclass(frozen=True)
class Move:
    """One step to a neighbouring place on the grid, then a turn.

    Both are in eighths of a turn counter-clockwise from the heading: 0 is ahead, 2 is left and -2 is right.
    A `direction` of None stays in place.
    """

    direction: int | None = None
    turn: int = 0

    def __post_init__(self) -> None:
        if not (isinstance(self.direction, Integral | None) and isinstance(self.turn, Integral)):
            raise InputError(f"a move is in whole eighths of a turn, got {self.direction!r}, {self.turn!r}")
        direction = None if self.direction is None else self.direction % EIGHTHS
        vars(self).update(direction=direction, turn=self.turn % EIGHTHS)

    def applied(self, pose: AgentPose) -> AgentPose:
        """Where it ends, if nothing is in the way."""
        x, y = pose.x, pose.y
        if self.direction is not None:
            bearing = (round(pose.heading / TURN) + self.direction) * TURN
            x, y = x + STEP * round(math.cos(bearing)), y + STEP * round(math.sin(bearing))
        return AgentPose(x, y, (pose.heading + self.turn * TURN) % math.tau, pose.pitch)


class Command(Enum):
    LOOK_UP = "look up"
    LOOK_DOWN = "look down"
    STOP = "stop"


@dataclass(frozen=True, eq=False)
class Interact:
    """Do something to a thing that is in view and in reach. For `put`, the target is the receptacle.

    `target` is the index of a detection in the last observation, an (H, W) mask, or the thing's own name.
    """

    verb: Verb
    target: int | str | Array

    def __post_init__(self) -> None:
        if self.verb not in get_args(Verb):
            raise InputError(f"verb must be one of {', '.join(get_args(Verb))}, got {self.verb!r}")
        if not isinstance(self.target, Integral | str | np.ndarray):
            raise InputError(f"target must be a detection's index, a mask or a name, got {self.target!r}")


Action = Move | Command | Interact | AgentPose

AHEAD, TURN_LEFT, TURN_RIGHT = Move(0), Move(turn=1), Move(turn=-1)
LOOK_UP, LOOK_DOWN, STOP = Command.LOOK_UP, Command.LOOK_DOWN, Command.STOP
# The discrete action space, by number.
ACTIONS: tuple[Move | Command, ...] = (
    *(Move(direction, turn) for direction in (None, *range(EIGHTHS)) for turn in range(EIGHTHS)),
    *Command,
)
