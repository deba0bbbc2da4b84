"""The objects' samples and boxes, as PLY and for Open3D."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from scenemem.drawing.style import color_of
from scenemem.memory import SceneMemory
from scenemem.model.arrays import Array
from scenemem.model.errors import require
from scenemem.model.graph import SceneObject

_VERTEX = np.dtype([("position", "<f4", 3), ("color", "u1", 3), ("object_id", "<i4")])
_PROPERTIES = ("float x", "float y", "float z", "uchar red", "uchar green", "uchar blue", "int object_id")


def write_ply(memory: SceneMemory, path: Path) -> None:
    """Binary. An object without samples, such as an imported one, gives the corners of its box."""
    parts, comments = [np.empty(0, _VERTEX)], []
    for thing, points in _sampled(memory):
        assert thing.box is not None
        part = np.empty(len(points) or 8, _VERTEX)
        part["position"] = points if len(points) else thing.box.corners()
        part["color"], part["object_id"] = color_of(thing.category), thing.id
        parts.append(part)
        comments.append(f"comment object {thing.id} {json.dumps(thing.category)}")
    vertices = np.concatenate(parts)
    header = ["ply", "format binary_little_endian 1.0", *comments, f"element vertex {len(vertices)}"]
    header += [*(f"property {each}" for each in _PROPERTIES), "end_header\n"]
    path.write_bytes("\n".join(header).encode("ascii") + vertices.tobytes())


def to_open3d(memory: SceneMemory) -> list[Any]:
    """For `draw_geometries`: one `PointCloud` of all samples, then an `OrientedBoundingBox` an object."""
    open3d = require("open3d", "sim")
    cloud, boxes = open3d.geometry.PointCloud(), []
    for thing, points in _sampled(memory):
        assert thing.box is not None
        part = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.astype(float)))
        cloud += part.paint_uniform_color(_color(thing))
        boxes.append(open3d.geometry.OrientedBoundingBox(thing.center, thing.box.rotation(), thing.size))
        boxes[-1].color = _color(thing)
    return [cloud, *boxes]


def _sampled(memory: SceneMemory) -> list[tuple[SceneObject, Array]]:
    return [(thing, memory.points(thing)) for thing in memory.objects() if thing.box]


def _color(thing: SceneObject) -> Array:
    return np.array(color_of(thing.category)) / 255
