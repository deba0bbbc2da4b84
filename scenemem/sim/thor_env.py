"""The environment over a live AI2-THOR `Controller`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.axes import camera_pose, from_unity
from scenemem.model.box import Box
from scenemem.model.detections import Detections
from scenemem.model.frame import Frame
from scenemem.model.thor import pose_from_thor, pose_to_thor, position_from_thor
from scenemem.sim.actions import AgentPose, Refused, Verb
from scenemem.sim.environment import Environment
from scenemem.sim.grid import STEP
from scenemem.sim.room import Rect, Room, Thing
from scenemem.sim.thor_dump import reachable_positions
from scenemem.sim.thor_metadata import load_room
from scenemem.sim.view import NOTHING, View

# With snapToGrid, AI2-THOR allows right angles only.
SETTINGS = {
    "renderDepthImage": True,
    "renderInstanceSegmentation": True,
    "gridSize": STEP,
    "snapToGrid": False,
}
THOR_ACTIONS = {
    "open": "OpenObject",
    "close": "CloseObject",
    "pick up": "PickupObject",
    "put": "PutObject",
    "turn on": "ToggleObjectOn",
    "turn off": "ToggleObjectOff",
    "slice": "SliceObject",
}


class ThorEnvironment(Environment):
    """An agent in AI2-THOR 5. Things are named by their `objectId`. Closing it stops the controller.

    `room` is a name such as `FloorPlan1` or a ProcTHOR house, by default the controller's scene.
    `options` are those of `Environment`.
    """

    def __init__(self, controller: Any, room: str | dict | None = None, **options: Any) -> None:
        super().__init__(controller.last_event.screen_width, controller.last_event.screen_height, **options)
        self._controller, self._scene = controller, room
        self._closed = False

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._controller.stop()

    @property
    def _metadata(self) -> Mapping[str, Any]:
        return self._controller.last_event.metadata

    def _load(self, room: str | dict | None) -> None:
        self._controller.reset(room or self._scene, **SETTINGS)
        self._scene = room or self._scene
        self._places = np.array(reachable_positions(self._controller))

    def _send(self, action: str, **arguments: Any) -> None:
        metadata = self._controller.step(action=action, **arguments).metadata
        if not metadata["lastActionSuccess"]:
            raise Refused(metadata["errorMessage"] or f"{action} failed")

    def _go(self, pose: AgentPose) -> None:
        # One Teleport makes a move and a turn, and AI2-THOR still refuses it on a collision.
        camera = camera_pose((pose.x, pose.y, 0.0), pose.heading, pose.pitch)
        self._send("Teleport", **pose_to_thor(camera, self._controller.last_event))

    def _interact(self, verb: Verb, name: str) -> None:
        self._send(THOR_ACTIONS[verb], objectId=name)

    def _view(self, timestamp: float) -> View:
        event, server = self._controller.last_event, self._controller.server
        planes = (server.camera_near_plane, server.camera_far_plane)
        frame = Frame.from_thor(event, timestamp, clip_planes=planes, depth_format=server.depth_format.name)
        # Noise needs only names and categories, and `load_room` is too slow for every step.
        room = Room("view", tuple(map(_thing, _objects(event.metadata))), (), (Rect(0, 0, 0, 0),))
        found, order = Detections.from_thor(event), {t.name: index for index, t in enumerate(room.things)}
        instances = np.full(frame.depth.shape, NOTHING, np.int32)
        for name, mask in zip(found.ids or (), () if found.masks is None else found.masks, strict=True):
            instances[mask] = order[str(name)]
        return View(frame, instances, room)

    def _agent(self) -> AgentPose:
        x, y, _ = position_from_thor(self._metadata["agent"]["position"]).tolist()
        return AgentPose.of_camera(pose_from_thor(self._metadata))._replace(x=x, y=y)

    def _held(self) -> Thing | None:
        ids = [entry["objectId"] for entry in self._metadata["inventoryObjects"]]
        return next((_thing(entry) for entry in self._metadata["objects"] if entry["objectId"] in ids), None)

    def _reachable(self) -> Array:
        return self._places

    def _true_room(self) -> Room:
        objects = [{**entry, "name": entry["objectId"]} for entry in self._metadata["objects"]]
        room = load_room({**self._metadata, "objects": objects})
        return replace(room, reachable=tuple(map(tuple, self._places.tolist())))

    def _states(self) -> Mapping[str, frozenset[str]]:
        return {
            entry["objectId"]: states for entry in self._metadata["objects"] if (states := _states(entry))
        }


def _objects(metadata: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [entry for entry in metadata["objects"] if entry["objectType"] not in ("Floor", "Wall")]


def _thing(entry: Mapping[str, Any]) -> Thing:
    box = entry["axisAlignedBoundingBox"]
    center, size = from_unity([[box[part][axis] for axis in "xyz"] for part in ("center", "size")]).tolist()
    return Thing(entry["objectId"], entry["objectType"], Box(tuple(center), tuple(size)))


def _states(entry: Mapping[str, Any]) -> frozenset[str]:
    holds = {
        "on": entry["isToggled"],
        "sliced": entry["isSliced"] or entry["objectType"].endswith("Sliced"),
        "clean": entry["dirtyable"] and not entry["isDirty"],
        "hot": entry["temperature"] == "Hot",
        "cold": entry["temperature"] == "Cold",
    }
    return frozenset(state for state, true in holds.items() if true)
