"""The environment over the ray-cast simulator."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.axes import camera_pose
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.sim import grid, placing
from scenemem.sim.actions import AgentPose, Verb
from scenemem.sim.environment import Environment
from scenemem.sim.household import Household
from scenemem.sim.render import Renderer
from scenemem.sim.room import Rect, Room, Thing
from scenemem.sim.view import View

CAMERA_HEIGHT = 1.575  # metres, as in AI2-THOR
HAND_AHEAD, HAND_BELOW = 0.38, 0.16  # metres from the camera and on its axes, as in AI2-THOR
LENS_CLEARANCE = 0.25  # metres: a large thing is held further off, or it would fill the picture


class RaycastEnvironment(Environment):
    """An agent in a `Room`. `fov` is vertical, in degrees; `options` are those of `Environment`."""

    def __init__(
        self, room: Room, width: int = 300, height: int = 300, fov: float = 90.0, **options: Any
    ) -> None:
        super().__init__(width, height, **options)
        self._camera = (width, height, fov)
        self._first = _checked(room)
        self._renderer, self._places = Renderer(room, *self._camera), grid.reachable(room)
        self._pose = AgentPose(0.0, 0.0)
        self._hand: View | None = None

    def _load(self, room: Room | None) -> None:
        if room is not None and room is not self._first:
            self._first, self._places = room, grid.reachable(_checked(room))
        self._world, self._hand = Household(self._first, self.np_random), None

    def _go(self, pose: AgentPose) -> None:
        self._pose = pose

    def _interact(self, verb: Verb, name: str) -> None:
        self._world.do(verb, name, np.array([*self._pose[:2], CAMERA_HEIGHT]))
        if verb in ("pick up", "put"):
            self._hand = self._hand_view(self._world.held) if self._world.held else None

    def _view(self, timestamp: float) -> View:
        if self._renderer.room is not self._world.room:
            self._renderer = Renderer(self._world.room, *self._camera)
        x, y, heading, pitch = self._pose
        view = self._renderer.render(camera_pose((x, y, CAMERA_HEIGHT), heading, pitch), timestamp)
        return view if self._hand is None else _overlaid(view, self._hand)

    def _hand_view(self, load: Sequence[Thing]) -> View:
        """The load alone. It moves with the camera, so one picture serves until it is put down."""
        base = load[0]
        ahead = max(HAND_AHEAD, LENS_CLEARANCE + base.box.size[0] / 2)
        center = np.array([ahead, 0, CAMERA_HEIGHT - max(HAND_BELOW, base.box.size[2] / 2)])
        alone = Room(
            "hand", tuple(placing.carried_to(load, center, -base.box.yaw)), (), (Rect(-1, -1, 0, 0),)
        )
        return Renderer(alone, *self._camera).render(camera_pose((0, 0, CAMERA_HEIGHT), 0.0))

    def _agent(self) -> AgentPose:
        return self._pose

    def _held(self) -> Thing | None:
        return next(iter(self._world.held), None)

    def _reachable(self) -> Array:
        return self._places

    def _true_room(self) -> Room:
        return self._world.room

    def _states(self) -> Mapping[str, frozenset[str]]:
        return {name: states for name, states in self._world.states.items() if states}


def _checked(room: Room) -> Room:
    if not isinstance(room, Room):
        raise InputError(f"expected a Room from generate_room or load_room, got {type(room).__name__}")
    return room


def _overlaid(view: View, hand: View) -> View:
    frame, shown = view.frame, hand.instances >= 0
    assert frame.color is not None and hand.frame.color is not None
    depth, color, instances = frame.depth.copy(), frame.color.copy(), view.instances.copy()
    depth[shown], color[shown] = hand.frame.depth[shown], hand.frame.color[shown]
    instances[shown] = hand.instances[shown] + len(view.room.things)
    room = replace(view.room, things=view.room.things + hand.room.things)
    return View(Frame(depth, frame.intrinsics, frame.pose, color, frame.timestamp), instances, room)
