"""Exact depth of a room made of boxes, by a method that shares nothing with the library."""

import numpy as np

from scenemem import Detections, Frame

SIZE = (120, 160)
INTRINSICS = np.array([[130.0, 0, 79.5], [0, 130.0, 59.5], [0, 0, 1]])
ROOM = ((-3, -2.5, 0), (3, 2.5, 2.6))
FURNITURE = {
    "table": ((-0.6, -0.4, 0), (0.6, 0.4, 0.7)),
    "cabinet": ((2.3, -1.5, 0), (3, 0.2, 1.4)),
    "sofa": ((-2.2, 1.6, 0), (-0.2, 2.5, 0.5)),
}


def look(position, yaw, pitch=30, roll=0):
    """A pose from degrees; a positive pitch looks down."""
    yaw, pitch, roll = np.radians([yaw, pitch, roll])
    forward = np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), -np.sin(pitch)])
    level = np.array([np.sin(yaw), -np.cos(yaw), 0])
    right = np.cos(roll) * level + np.sin(roll) * np.cross(forward, level)
    pose = np.eye(4)
    pose[:3] = np.column_stack([right, np.cross(forward, right), forward, position])
    return pose


def orbit(count=12, step=12.0, start=0.0, **angles):
    """Poses that circle the table and look at it."""
    around = start + step * np.arange(count)
    return [
        look((2 * np.cos(np.radians(a)), 2 * np.sin(np.radians(a)), 1.4), a + 180, **angles) for a in around
    ]


def render(pose, furniture=FURNITURE, room=ROOM, ramp=None):
    """Depth, and each pixel's furniture counted from 1. `ramp` is the slope of a floor that rises along x."""
    rows, columns = np.indices(SIZE)
    rays = np.stack([columns, rows, np.ones(SIZE)], -1) @ (pose[:3, :3] @ np.linalg.inv(INTRINSICS)).T + 1e-12
    origin = pose[:3, 3]
    depth = np.maximum(*((np.array(corner) - origin) / rays for corner in room)).min(-1)
    if ramp is not None:
        normal = np.array([-ramp, 0, 1])
        hit = -(normal @ origin) / (rays @ normal)
        depth = np.where((hit > 0) & (hit < depth), hit, depth)
    owner = np.zeros(SIZE, int)
    for number, box in enumerate(furniture.values(), 1):
        low, high = ((np.array(corner) - origin) / rays for corner in box)
        enter, leave = np.minimum(low, high).max(-1), np.maximum(low, high).min(-1)
        hit = (enter > 0) & (enter < leave) & (enter < depth)
        depth[hit], owner[hit] = enter[hit], number
    return np.where(depth < 20, depth, 0), owner


def frames(poses, **scene):
    """Frames with colour and the furniture's masks, a second apart."""
    made = []
    for index, pose in enumerate(poses):
        depth, owner = render(pose, **scene)
        names = list(scene.get("furniture", FURNITURE))
        seen = [number for number in np.unique(owner) if number]
        masks = np.array([owner == number for number in seen], bool).reshape(-1, *SIZE)
        color = (owner[..., None] * [60, 30, 10] + 40).astype(np.uint8)
        detections = Detections(masks, [names[number - 1] for number in seen])
        made.append(Frame(depth, INTRINSICS, pose, color, 1.7e9 + index, detections=detections))
    return made
