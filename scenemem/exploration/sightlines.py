"""The truth about what each viewpoint of a room shows. For judges, demonstrators and training only.

A room has thousands of viewpoints. Rather than render them all, rays go from each place to points on each
thing, and the pixels are worked out from the share that gets through.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csgraph, csr_array
from scipy.spatial import KDTree

from scenemem.exploration.lattice import OFFSETS
from scenemem.model.arrays import Array
from scenemem.model.axes import camera_pose
from scenemem.sim import grid
from scenemem.sim.actions import EIGHTHS, TILT, TURN, AgentPose, Move
from scenemem.sim.raycast_env import CAMERA_HEIGHT
from scenemem.sim.render import Renderer
from scenemem.sim.room import Room

PITCHES = (TILT, 0.0, -TILT, 2 * TILT)  # the agent's own first
SIZE, FOV = 300, 90.0  # AI2-THOR's camera
LEAST_PIXELS = 16  # from which fusion starts an object
SAMPLES = (96, 256)  # on a small and on a large thing
SAMPLE_AREA = 0.004  # square metres
TRIES = 4  # likeliest viewpoints that are rendered before a thing is called invisible


@dataclass(frozen=True, eq=False)
class Sightlines:
    """Viewpoints are numbered: the place times eight, plus the heading.

    `names` are the things that cover 16 pixels from some place, heading and tilt. `pixels` is
    (viewpoints, names), at the agent's usual tilt, and `tilted` the same for each of `PITCHES`.
    """

    places: Array
    names: tuple[str, ...]
    pixels: Array
    tilted: Array | None = None

    @classmethod
    def of(cls, room: Room) -> Self:
        places, probe = grid.reachable(room), _Probe(room, SIZE, SIZE, FOV)
        pixels = probe.estimates(places)
        visible = probe.confirmed(places, pixels)
        names = tuple(room.things[index].name for index in visible)
        shape = len(PITCHES), len(places) * EIGHTHS, len(names)
        tilted = pixels[..., visible].swapaxes(0, 1).reshape(shape)
        return cls(places, names, tilted[0], tilted)

    @cached_property
    def shows(self) -> Array:
        """(viewpoints, names) booleans."""
        return self.pixels >= LEAST_PIXELS

    @cached_property
    def ways(self) -> Array:
        """(places, 9): where a step at each bearing leads, or -1; the last is staying."""
        gaps, ways = KDTree(self.places).query(self.places[:, None] + grid.STEP * OFFSETS)
        clear = gaps < grid.STEP / 4
        clear[:, 1::2] &= clear[:, ::2] & clear[:, [2, 4, 6, 0]]
        return np.column_stack([np.where(clear, ways, -1), np.arange(len(self.places))])

    @cached_property
    def steps(self) -> Array:
        """(places, places) fewest steps."""
        rows, bearings = np.nonzero(self.ways >= 0)
        graph = csr_array((np.ones(len(rows)), (rows, self.ways[rows, bearings])))
        return csgraph.shortest_path(graph, unweighted=True).astype(int)

    def viewpoint(self, pose: AgentPose) -> int:
        place = np.hypot(*(self.places - pose[:2]).T).argmin()
        return int(place) * EIGHTHS + round(pose.heading / TURN) % EIGHTHS

    def pose(self, viewpoint: int) -> AgentPose:
        place, heading = divmod(viewpoint, EIGHTHS)
        x, y = self.places[place].tolist()
        return AgentPose(x, y, heading * TURN)

    def after(self, viewpoint: int, move: Move) -> int | None:
        """Where a move ends; None if it is blocked."""
        place, heading = divmod(viewpoint, EIGHTHS)
        reached = self.ways[place, -1 if move.direction is None else (heading + move.direction) % EIGHTHS]
        return None if reached < 0 else int(reached) * EIGHTHS + (heading + move.turn) % EIGHTHS

    def move(self, viewpoint: int, following: int) -> Move:
        place, heading = divmod(viewpoint, EIGHTHS)
        bearing = self.ways[place].tolist().index(following // EIGHTHS)
        return Move(None if bearing == EIGHTHS else bearing - heading, following - viewpoint)


class _Probe(Renderer):
    def estimates(self, places: Array) -> Array:
        """(places, pitches, headings, things) pixels."""
        points, facets, owners = self._samples()
        poses = [camera_pose((0, 0, 0), h * TURN, pitch) for pitch in PITCHES for h in range(EIGHTHS)]
        axes = np.array(poses, np.float32)[:, :3, :3].transpose(2, 0, 1)
        focal, things = float(self.intrinsics[0, 0]), np.eye(len(self.room.things), dtype=np.float32)
        pixels = np.zeros((len(places), len(poses), len(things)), np.float32)
        for place, eye in enumerate(np.column_stack([places, np.full(len(places), CAMERA_HEIGHT)])):
            offsets = (points - eye).astype(np.float32)
            rays = np.column_stack([np.broadcast_to(eye.astype(np.float32), offsets.shape), offsets])
            reached = (
                self._scene.cast_rays(self._open3d.core.Tensor.from_numpy(rays))["t_hit"].numpy() > 0.9998
            )
            across, down, depth = axes @ offsets[reached].T
            inside = np.maximum(np.abs(across), np.abs(down)) * focal < depth * (SIZE / 2)
            facing = np.abs((facets[reached] * offsets[reached]).sum(axis=1))
            covered = inside * facing * focal**2 / np.maximum(depth * depth * depth, 1e-3)
            pixels[place] = covered @ things[owners[reached]]
        return pixels.reshape(len(places), len(PITCHES), EIGHTHS, len(things))

    def confirmed(self, places: Array, pixels: Array) -> list[int]:
        """The things that a rendering from one of their likeliest viewpoints does show."""
        visible: set[int] = set()
        for thing in np.argsort(pixels.max(axis=(0, 1, 2))).tolist():
            own = pixels[..., thing]
            for flat in np.argsort(-own, axis=None)[:TRIES].tolist():
                place, pitch, heading = np.unravel_index(flat, own.shape)
                if thing in visible or own[place, pitch, heading] < LEAST_PIXELS / 2:
                    break
                view = self.render(
                    camera_pose((*places[place], CAMERA_HEIGHT), heading * TURN, PITCHES[pitch])
                )
                counts = np.bincount(view.instances[view.instances >= 0])
                visible.update(np.flatnonzero(counts >= LEAST_PIXELS).tolist())
        return sorted(visible)

    def _samples(self) -> tuple[Array, Array, Array]:
        """Points on the things, each one's normal times the area that it stands for, and each one's thing."""
        rng, parts = np.random.default_rng(0), [(np.zeros((0, 3)), np.zeros((0, 3)), np.zeros(0, int))]
        for index, mesh in self._meshes():
            a, b, c = mesh.triangles.transpose(1, 0, 2)
            normals = np.cross(b - a, c - a) / 2
            areas = np.linalg.norm(normals, axis=1)
            if index < 0 or not areas.sum():
                continue
            count = int(np.clip(areas.sum() / SAMPLE_AREA, *SAMPLES))
            picked = np.searchsorted(areas.cumsum(), (np.arange(count) + 0.5) / count * areas.sum())
            points = (rng.dirichlet(np.ones(3), count)[..., None] * mesh.triangles[picked]).sum(axis=1)
            facets = normals[picked] / areas[picked, None] * areas.sum() / count
            parts.append((points, facets, np.full(count, index)))
        points, facets, owners = (np.concatenate(part) for part in zip(*parts, strict=True))
        return points, facets.astype(np.float32), owners
