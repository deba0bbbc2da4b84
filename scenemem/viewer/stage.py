"""One page's 3D scene. It is made of parts, and a part is sent only when what it shows has changed."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import viser

from scenemem.drawing.footprint import strips
from scenemem.drawing.style import FAINT, FLOORS, INK, MUTED, Color, color_of, shown, tint
from scenemem.model.arrays import Array
from scenemem.model.box import Box, Vector
from scenemem.model.graph import Relation, SceneObject
from scenemem.spatial.rooms import Room
from scenemem.viewer.mirror import Item
from scenemem.viewer.selection import label_place

Draw = Callable[[viser.SceneApi, str], Iterator[Any]]
"""Adds nodes whose names start with the given one, and yields their handles."""
Parts = dict[str, tuple[Hashable, Draw]]
"""By name: a value that differs whenever the part does, and how to draw it."""
Batches = Mapping[int, tuple[tuple[Item, Color], ...]]

LIT: Color = (255, 176, 0)
CHOSEN: Color = (0, 110, 255)
PATH: Color = (120, 150, 190)
FADED = 0.28
POINT_SIZES = np.array([0.005, 0.009, 0.015, 0.024])  # metres; viser has one size a cloud
THINNED_POINT_SIZE = 0.024  # for all of a far batch, which then takes one draw call
FRUSTUM = np.array([(0, 0, 0), (-4, -3, 6), (4, -3, 6), (4, 3, 6), (-4, 3, 6)]) * 0.015  # metres
FRUSTUM_EDGES = np.array([(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (2, 3), (3, 4), (4, 1)])
# Into `Box.corners`.
EDGES = np.array(
    [pair for i in range(4) for j in [(i + 1) % 4] for pair in ((i, j), (i + 4, j + 4), (i, i + 4))]
)
SIDES = np.array([(3, 2, 1, 0), (4, 5, 6, 7), *((i, (i + 1) % 4, (i + 1) % 4 + 4, i + 4) for i in range(4))])
TRIANGLES = np.array([(0, 1, 2), (0, 2, 3)])


class Layer:
    def __init__(self, scene: viser.SceneApi, name: str) -> None:
        self._scene, self._name = scene, name
        self._shown: dict[str, tuple[Hashable, list[Any]]] = {}

    def show(self, parts: Parts) -> None:
        for name, (key, handles) in list(self._shown.items()):
            if name not in parts or parts[name][0] != key:
                del self._shown[name]
                for handle in handles:
                    handle.remove()
        for name, (key, draw) in parts.items():
            if name not in self._shown:
                self._shown[name] = key, list(draw(self._scene, f"/{self._name}/{name}"))


def colored(items: Sequence[Item], lit: Collection[int] = ()) -> Batches:
    """If some objects are `lit`, the others fade."""
    batches = defaultdict(list)
    for item in items:
        batches[item.batch].append(
            (item, tint(color_of(item.thing.category), FADED if lit and item.thing.id not in lit else 1))
        )
    return {number: tuple(batch) for number, batch in batches.items()}


def surface_parts(batches: Batches, strides: Mapping[int, int]) -> Parts:
    return {
        str(number): ((batch, strides[number]), partial(_surfaces, batch, strides[number]))
        for number, batch in batches.items()
    }


def box_parts(batches: Batches) -> Parts:
    return {f"boxes {number}": (batch, partial(_boxes, batch)) for number, batch in batches.items()}


def relation_parts(
    edges: Sequence[Relation], items: Mapping[int, Item], structure: Sequence[SceneObject]
) -> Parts:
    """A line to a floor or wall ends at its nearest point."""
    ends: dict[int, Box | Vector | None] = {each.id: each.box for each in structure}
    ends |= {id: item.thing.center for id, item in items.items()}
    batches = defaultdict(list)
    for edge in edges:
        start, end = (edge.subject, edge.object) if edge.subject in items else (edge.object, edge.subject)
        if start in items and ends.get(end) is not None:
            batches[items[start].batch].append((ends[start], ends[end]))
    return {
        f"relations {number}": (tuple(pairs), partial(_links, pairs)) for number, pairs in batches.items()
    }


def place_parts(structure: Sequence[SceneObject], rooms: Sequence[Room]) -> Parts:
    boxes = tuple(box for each in structure if each.category != "ceiling" and (box := each.box))
    parts: Parts = {"structure": (boxes, partial(_outlines, boxes, FAINT, 1.0))}
    for index, room in enumerate(rooms):
        key = (room.category, room.center, room.area, index)
        parts[f"room {room.id}"] = key, partial(_room, room, FLOORS[index % len(FLOORS)])
    return parts


def path_parts(poses: Array) -> Parts:
    return {"camera path": (poses.tobytes(), partial(_path, poses))} if len(poses) else {}


def highlight_parts(lit: Sequence[SceneObject], chosen: Sequence[SceneObject]) -> Parts:
    parts: Parts = {}
    for name, things, color in (("answer", lit, LIT), ("chosen", chosen, CHOSEN)):
        if boxes := tuple(box for each in things if (box := each.box)):
            parts[name] = boxes, partial(_glow, boxes, color)
    return parts


def label_parts(things: Sequence[SceneObject]) -> Parts:
    labels = {
        each.id: (
            shown(each.category) + ("" if each.status == "present" else f" ({each.status})"),
            label_place(each),
        )
        for each in things
    }
    return {str(id): (label, partial(_label, *label)) for id, label in labels.items()}


def _surfaces(
    items: Sequence[tuple[Item, Color]], stride: int, scene: viser.SceneApi, name: str
) -> Iterator[Any]:
    """An object that was added or imported has no samples, and shows as a block."""
    by_size, blocks = defaultdict(list), []
    for item, color in items:
        if item.points is not None and len(item.points):
            size = _point_size(item.thing, len(item.points)) if stride == 1 else THINNED_POINT_SIZE
            by_size[size].append((item.points[::stride], color))
        elif item.points is not None and (box := item.thing.box):
            blocks.append((box, color))
    for size, clouds in by_size.items():
        points, colors = zip(*clouds, strict=True)
        each = np.repeat(np.array(colors, np.uint8), list(map(len, points)), axis=0)
        yield scene.add_point_cloud(
            f"{name} {size}",
            np.vstack(points),
            each,
            point_size=size,
            point_shape="circle",
            precision="float32",
        )
    if blocks:
        boxes, colors = zip(*blocks, strict=True)
        yield _blocks(scene, f"{name} blocks", boxes, np.array(colors), 0.6)


def _point_size(thing: SceneObject, count: int) -> float:
    """A radius of half the samples' spacing, had half of the box been seen."""
    x, y, z = thing.size or (0, 0, 0)
    return float(POINT_SIZES[np.abs(POINT_SIZES - math.sqrt((x * y + y * z + z * x) / count) / 2).argmin()])


def _boxes(items: Sequence[tuple[Item, Color]], scene: viser.SceneApi, name: str) -> Iterator[Any]:
    colors = np.array([color for _, color in items], np.uint8)
    each = np.repeat(colors, 2 * len(EDGES), axis=0).reshape(-1, 2, 3)
    yield _lines(scene, name, np.array([item.corners for item, _ in items])[:, EDGES], each, 1.0)


def _links(pairs: Sequence[tuple[Any, Any]], scene: viser.SceneApi, name: str) -> Iterator[Any]:
    """Dark at the subject."""
    segments = [(start, _nearest(end, start) if isinstance(end, Box) else end) for start, end in pairs]
    colors = np.tile(np.array([INK, MUTED], np.uint8), (len(pairs), 1, 1))
    yield _lines(scene, name, np.array(segments), colors, 1.5)


def _nearest(box: Box, point: Vector) -> Array:
    rotation, half = box.rotation(), np.array(box.size) / 2
    return rotation @ np.clip(np.subtract(point, box.center) @ rotation, -half, half) + box.center


def _room(room: Room, color: Color, scene: viser.SceneApi, name: str) -> Iterator[Any]:
    corners = strips(room.footprint).reshape(-1, 2)
    vertices = np.column_stack([corners, np.full(len(corners), room.center[2])])
    faces = (np.arange(0, len(corners), 4)[:, None, None] + TRIANGLES).reshape(-1, 3)
    yield scene.add_mesh_simple(name, vertices, faces, color=color, cast_shadow=False, receive_shadow=False)


def _path(poses: Array, scene: viser.SceneApi, name: str) -> Iterator[Any]:
    corners = FRUSTUM @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]
    steps = np.stack([corners[:-1, 0], corners[1:, 0]], axis=1)
    yield _lines(scene, name, np.vstack([steps, corners[:, FRUSTUM_EDGES].reshape(-1, 2, 3)]), PATH, 1.0)


def _glow(boxes: Sequence[Box], color: Color, scene: viser.SceneApi, name: str) -> Iterator[Any]:
    yield from _outlines(boxes, color, 4.0, scene, name)
    yield _blocks(scene, f"{name} glow", boxes, color, 0.35)


def _outlines(
    boxes: Sequence[Box], color: Color, width: float, scene: viser.SceneApi, name: str
) -> Iterator[Any]:
    if boxes:
        yield _lines(scene, name, np.array([box.corners() for box in boxes])[:, EDGES], color, width)


def _label(text: str, place: Vector, scene: viser.SceneApi, name: str) -> Iterator[Any]:
    yield scene.add_label(name, text, position=place, anchor="bottom-center")


def _lines(scene: viser.SceneApi, name: str, ends: Array, colors: Array | Color, pixels: float) -> Any:
    if isinstance(colors, np.ndarray):  # viser reads a line's own colours as linear, not as sRGB
        colors = (255 * (colors / 255) ** 2.2).astype(np.uint8)
    return scene.add_line_segments(
        name, ends.reshape(-1, 2, 3), colors, thickness=pixels, thickness_units="screen"
    )


def _blocks(
    scene: viser.SceneApi, name: str, boxes: Sequence[Box], colors: Array | Color, opacity: float
) -> Any:
    return scene.add_batched_meshes_simple(
        name,
        Box((0, 0, 0), (1, 1, 1)).corners(),
        SIDES[:, TRIANGLES].reshape(-1, 3),
        np.array([(math.cos(box.yaw / 2), 0, 0, math.sin(box.yaw / 2)) for box in boxes]),
        np.array([box.center for box in boxes]),
        batched_scales=np.maximum([box.size for box in boxes], 1e-3),
        batched_colors=np.asarray(colors, np.uint8),
        opacity=opacity,
        lod="off",
        flat_shading=True,
        cast_shadow=False,
        receive_shadow=False,
    )
