"""Colour, depth and instance images of a room, by casting rays with Open3D."""

import colorsys
import zlib
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from scenemem.model.arrays import Array, rigid_transform
from scenemem.model.errors import InputError, require
from scenemem.model.frame import Frame
from scenemem.model.jit import kernel
from scenemem.sim.assembly import Assembly, Style, box_mesh
from scenemem.sim.axes import intrinsics
from scenemem.sim.room import Room, Thing
from scenemem.sim.solids import Mesh, normals
from scenemem.sim.view import CEILING, FIXTURE, FLOOR, NOTHING, WALL, View

MAX_SIDE = 4096  # pixels
STRUCTURE_COLORS = {
    FLOOR: (168, 140, 110),
    WALL: (228, 223, 212),
    CEILING: (245, 245, 242),
    FIXTURE: (175, 175, 178),
}
# Brightness of a face that looks along x, y and z: all differ, so that every edge shows.
FACE_LIGHT = np.array([0.72, 0.85, 1.0])


class Renderer:
    """A camera in one room; make another for a changed room.

    Args:
        fov: the vertical field of view in degrees.
        style: `shapes`, or `boxes` to draw each thing as its plain solid box.
    """

    def __init__(
        self, room: Room, width: int = 300, height: int = 300, fov: float = 90.0, style: Style = "shapes"
    ) -> None:
        if not all(isinstance(side, int | np.integer) and 2 <= side <= MAX_SIDE for side in (width, height)):
            raise InputError(
                f"width and height must be from 2 to {MAX_SIDE} pixels, got {width!r} and {height!r}"
            )
        if not 1 <= fov <= 170:
            raise InputError(f"fov must be from 1 to 170 degrees, got {fov!r}")
        self._open3d = require("open3d", "sim")
        self.room = room
        self.assembly = Assembly(room, style)
        self.intrinsics = intrinsics(width, height, fov)
        self._shape = (height, width)
        self._load(list(self._meshes()))

    def render(self, pose: ArrayLike, timestamp: float = 0.0) -> View:
        """The view from a 4x4 camera-to-world pose."""
        pose = rigid_transform("pose", pose)
        rays = np.empty((*self._shape, 6), np.float32)
        _aim(rays, pose, self.intrinsics)
        hits = self._scene.cast_rays(self._open3d.core.Tensor.from_numpy(rays))
        # A miss is the largest unsigned number; signed, it is -1, the tables' last row.
        triangles = hits["primitive_ids"].numpy().view(np.int32).reshape(self._shape).astype(np.intp)
        depth = hits["t_hit"].numpy().reshape(self._shape)
        frame = Frame(depth, self.intrinsics, pose, self._colors.take(triangles, axis=0), timestamp)
        return View(frame, self._instances.take(triangles), self.room)

    def views(self, poses: Iterable[ArrayLike], *, fps: float = 1.0, start: float = 0.0) -> Iterator[View]:
        """A view for each pose, `1 / fps` seconds apart."""
        return (self.render(pose, start + index / fps) for index, pose in enumerate(poses))

    def surface_points(self, name: str, spacing: float = 0.02) -> Array:
        """(n, 3) points all over a thing's true surface, seen or not, about `spacing` metres apart."""
        return self.assembly.surface_points(name, spacing)

    def _meshes(self) -> Iterator[tuple[int, Mesh]]:
        room = self.room
        for index, thing in enumerate(room.things):
            if thing.name not in self.assembly.hidden:
                yield index, self.assembly.mesh(thing.name)
        yield FIXTURE, self.assembly.fixtures
        for wall in room.walls:
            yield from ((WALL, box_mesh(box)) for box in wall.solids(room.ceiling_height))
        for category, box in room.structure():
            if category != "wall":
                yield (FLOOR if category == "floor" else CEILING), box_mesh(box)

    def _load(self, meshes: list[tuple[int, Mesh]]) -> None:
        triangles = np.concatenate([mesh.triangles for _, mesh in meshes])
        counts = [len(mesh.tints) for _, mesh in meshes]
        paint = [STRUCTURE_COLORS[i] if i < 0 else _color(self.room.things[i]) for i, _ in meshes]
        facing = normals(triangles) ** 2
        light = facing @ FACE_LIGHT / np.maximum(facing.sum(axis=1), 1e-30)
        light *= np.concatenate([mesh.tints for _, mesh in meshes])
        self._colors = np.vstack([np.repeat(paint, counts, axis=0) * light[:, None], (0, 0, 0)]).astype(
            np.uint8
        )
        self._instances = np.append(np.repeat([i for i, _ in meshes], counts), NOTHING).astype(np.int32)
        self._scene = self._open3d.t.geometry.RaycastingScene()
        corners = triangles.reshape(-1, 3).astype(np.float32)
        self._scene.add_triangles(corners, np.arange(len(corners), dtype=np.uint32).reshape(-1, 3))


@kernel
def _aim(rays: Array, pose: Array, camera: Array) -> None:
    """Each ray is one metre long on the camera's z axis, so the length of a hit is planar depth."""
    for row in range(rays.shape[0]):
        y = (row - camera[1, 2]) / camera[1, 1]
        for column in range(rays.shape[1]):
            x = (column - camera[0, 2]) / camera[0, 0]
            for axis in range(3):
                rays[row, column, axis] = pose[axis, 3]
                rays[row, column, 3 + axis] = pose[axis, 0] * x + pose[axis, 1] * y + pose[axis, 2]


def _color(thing: Thing) -> tuple[int, ...]:
    """A hue for the category and a brightness for the thing, the same in every run."""
    hue, brightness = (zlib.crc32(text.encode()) / 2**32 for text in (thing.category, thing.name))
    saturation = 0.75 if thing.pickupable else 0.4
    return tuple(round(255 * v) for v in colorsys.hsv_to_rgb(hue, saturation, 0.7 + 0.25 * brightness))
