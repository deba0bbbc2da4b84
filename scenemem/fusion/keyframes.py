"""Keyframes: where each object was seen well, and what each place looked like before."""

import math
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from scenemem.fusion.records import Keyframe
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.sighting import View
from scenemem.model.box import Box
from scenemem.model.frame import Frame

SPACING = 0.6  # metres between keyframes that face the same way
TURN = 0.45  # radians between keyframes at one place
BETTER = 1.6  # how much larger an object must show to earn a new keyframe
SPARE = 4  # of one view that no object names: the first, and the latest
THUMBNAIL_WIDTH = 48
LOOK_BACK_RANGE = 5.0  # metres
NOTICEABLE_PIXELS = 16  # across; a detector would have found something this large


def update_keyframes(scene: SceneMap, view: View, qualities: Mapping[int, float]) -> None:
    """`qualities` says by id how well this frame shows each object."""
    improved = [id for id, quality in qualities.items() if quality > BETTER * scene.tracks[id].best_view]
    near = scene.keyframes_within(Box(view.position, (0.0, 0.0, 0.0)), SPACING)
    alike = [keyframe.id for keyframe in near if math.dist(keyframe.pose[2:11:4], view.camera[3:]) < TURN]
    if alike and not improved:
        return
    # Each short-lived phantom earns a keyframe, and would leave it behind.
    for id in sorted(id for id in alike if not scene.by_keyframe.get(id))[1 : 1 - SPARE]:
        scene.remove(id)
    frame = view.frame
    step = max(1, frame.depth.shape[1] // THUMBNAIL_WIDTH)
    thumbnail = np.minimum(frame.depth[::step, ::step], 1000).astype(np.float16)
    (fx, _, cx), (_, fy, cy), _ = (frame.intrinsics / step).tolist()
    keyframe = Keyframe(
        scene.new_id(),
        view.time,
        tuple(frame.pose.ravel().tolist()),
        thumbnail.tobytes(),
        thumbnail.shape[1],
        (fx, fy, cx, cy),
        view.focal_length,
        view.detections is not None,
    )
    scene.put(keyframe)
    scene.header = replace(scene.header, keyframes_made=scene.header.keyframes_made + 1)
    for id in improved:
        scene.revise(id, keyframe=keyframe.id, best_view=qualities[id])


def thumbnail_frame(keyframe: Keyframe) -> Frame:
    fx, fy, cx, cy = keyframe.intrinsics
    depth = np.frombuffer(keyframe.thumbnail, np.float16).reshape(-1, keyframe.width)
    cx, cy = min(cx, depth.shape[1] - 1.01), min(cy, depth.shape[0] - 1.01)
    return Frame(
        depth,
        np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]),
        np.reshape(keyframe.pose, (4, 4)),
        None,
        keyframe.timestamp,
    )


def looks_at(
    scene: SceneMap, box: Box, after: float = -math.inf, before: float = math.inf
) -> tuple[int, int]:
    """How many keyframes between two times saw the box's place clearly, and how many saw it empty."""
    clear = empty = 0
    radius = box.diagonal / 2
    for keyframe in scene.keyframes_within(box, LOOK_BACK_RANGE):
        if not after < keyframe.timestamp < before or not keyframe.looked:
            continue
        pose = keyframe.pose
        dx, dy, dz = box.center[0] - pose[3], box.center[1] - pose[7], box.center[2] - pose[11]
        x, y, z = (pose[axis] * dx + pose[4 + axis] * dy + pose[8 + axis] * dz for axis in range(3))
        if z < 0.2 or 2 * radius * keyframe.focal_length / z < NOTICEABLE_PIXELS:
            continue
        fx, fy, cx, cy = keyframe.intrinsics
        u, v = math.floor(fx * x / z + cx), math.floor(fy * y / z + cy)
        if not (1 <= u < keyframe.width - 2 and 1 <= v < len(keyframe.thumbnail) // (2 * keyframe.width) - 2):
            continue
        depths = np.frombuffer(keyframe.thumbnail, np.float16).reshape(-1, keyframe.width)[
            v : v + 2, u : u + 2
        ]
        readings = depths.ravel().tolist()
        clear += min(readings) > z - radius - 0.03 * z and max(readings) > z - 0.02 * z
        empty += min(readings) > z + radius and radius * fx > z  # or it could lie between the readings
    return clear, empty
