"""Real ai2thor events without Unity: buffers as Unity sends them, and a controller that makes them."""

import copy
import math
from types import SimpleNamespace

import numpy as np
import pytest

from scenemem.sim import grid
from scenemem.sim.axes import camera_pose
from scenemem.sim.render import Renderer

server = pytest.importorskip("ai2thor.server", reason="needs the thor extra")


def make_event(metadata, *, color=None, depth=None, ids=None, names=(), near=0.1, far=20.0, unit="Meters"):
    """`depth` is what the shader writes; `ids` are indices into `names`, negative for a wall."""
    colors = [[10 + index // 200, index % 200, 7] for index in range(len(names) + 1)]
    listed = [{"name": n, "color": c} for n, c in zip([*names, "Wall|0|0"], colors, strict=True)]
    event = server.Event(copy.deepcopy(metadata) | {"colors": listed})
    if color is not None:
        event.add_image(color[::-1].tobytes())
    if depth is not None:
        event.add_image_depth(
            depth[::-1].astype(np.float32).tobytes(),
            depth_format=server.DepthFormat[unit],
            camera_near_plane=near,
            camera_far_plane=far,
        )
    if ids is not None:
        event.add_image_ids(
            np.array([[*c, 255] for c in colors], np.uint8)[np.maximum(ids, -1)][::-1].tobytes()
        )
    return event


def view_metadata(x=0.0, z=0.0, yaw=0.0, horizon=0.0, *, y=0.9, width=64, height=48, objects=()):
    return {
        "screenWidth": width,
        "screenHeight": height,
        "fov": 90.0,
        "depthFormat": "Meters",
        "cameraPosition": {"x": x, "y": y + 0.675, "z": z},
        "agent": {
            "position": {"x": x, "y": y, "z": z},
            "rotation": {"x": 0.0, "y": yaw, "z": 0.0},
            "cameraHorizon": horizon,
            "isStanding": True,
        },
        "objects": list(objects),
        "inventoryObjects": [],
    }


def _entry(thing):
    low, high = np.array(thing.box.bounds())
    center, size = (dict(zip("xzy", v.tolist(), strict=True)) for v in ((low + high) / 2, high - low))
    return {
        "objectId": f"{thing.name}|id",
        "name": thing.name,
        "objectType": thing.category.title().replace(" ", ""),
        "rotation": {"y": 90 - math.degrees(thing.facing)},
        "axisAlignedBoundingBox": {"center": center, "size": size},
        "pickupable": thing.pickupable,
        "temperature": "RoomTemp",
        **dict.fromkeys(["isToggled", "isSliced", "dirtyable", "isDirty", "isPickedUp"], False),
    }


class StandIn:
    """Draws one room with the ray-cast renderer. `sent` lists the actions; those in `failing` fail."""

    def __init__(self, room):
        self.room, self.sent, self.failing, self.stops = room, [], {}, 0
        self.server = SimpleNamespace(
            camera_near_plane=0.1, camera_far_plane=20.0, depth_format=server.DepthFormat.Meters
        )
        self._renderer = Renderer(room, 120, 120)
        self.reset("FloorPlan1")

    def ithor_scenes(self):
        return ["FloorPlan1", "FloorPlan2", "FloorPlan201"]

    def stop(self):
        self.stops += 1

    def reset(self, scene=None, **settings):
        self.scene, self.settings = scene or self.scene, settings
        self._objects = {entry["objectId"]: entry for entry in map(_entry, self.room.things)}
        self._pose = (*grid.reachable(self.room)[0].tolist(), 0.0, 0.0)
        return self.step(action="Initialize")

    def step(self, action, **arguments):
        self.sent.append((action, arguments))
        error = self.failing.get(action, "")
        result = None if error else self._do(action, **arguments)
        x, z, yaw, horizon = self._pose
        view = self._renderer.render(
            camera_pose((x, z, 1.575), math.radians(90 - yaw), math.radians(horizon))
        )
        metadata = view_metadata(*self._pose, width=120, height=120, objects=self._objects.values()) | {
            "sceneName": f"{self.scene}_physics",
            "lastActionSuccess": not error,
            "errorMessage": error,
            "actionReturn": result,
            "inventoryObjects": [{"objectId": id} for id, e in self._objects.items() if e["isPickedUp"]],
        }
        depth = view.frame.depth * 0.995 if self.settings.get("renderDepthImage") else None
        ids = view.instances if self.settings.get("renderInstanceSegmentation") else None
        self.last_event = make_event(
            metadata, color=view.frame.color, depth=depth, ids=ids, names=list(self._objects)
        )
        return self.last_event

    def _do(self, action, objectId=None, position=None, rotation=None, horizon=None, standing=None):
        if action == "GetReachablePositions":
            return [{"x": x, "y": 0.9, "z": z} for x, z in grid.reachable(self.room).tolist()]
        if action == "Teleport":
            assert -30 <= horizon <= 60 and standing and position["y"] == 0.9
            self._pose = (position["x"], position["z"], rotation["y"], horizon)
        elif action == "RotateRight":
            x, z, yaw, tilt = self._pose
            self._pose = (x, z, (yaw + 90) % 360, tilt)
        elif action != "Initialize":
            self._objects[objectId][{"PickupObject": "isPickedUp", "ToggleObjectOn": "isToggled"}[action]] = (
                True
            )
        return None
