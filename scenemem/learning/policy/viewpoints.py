"""What every viewpoint of a room shows, kept on disk, so that an episode renders nothing."""

import hashlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np

from scenemem.exploration.sightlines import FOV, Sightlines
from scenemem.learning.files import replacing
from scenemem.learning.policy.senses import SIDE, GraphReader, graph_fingerprint, thumbnail
from scenemem.model.arrays import Array
from scenemem.model.axes import camera_pose, intrinsics
from scenemem.model.frame import Frame
from scenemem.model.local_graph import GraphVectors
from scenemem.sim import truth
from scenemem.sim.raycast_env import CAMERA_HEIGHT, RaycastEnvironment
from scenemem.sim.render import Renderer
from scenemem.sim.room import Room
from scenemem.sim.view import View

VERSION = 1  # of the cached files

Arrays = dict[str, Array]


class Viewpoints:
    """`sight` is for AI2-THOR's camera; the images are smaller.

    `edges` are the (n, 2) ends of the true edges, as indices into `sight.names`, and -1 for structure.
    """

    def __init__(self, room: Room, cache: Path) -> None:
        self.room = room
        described = repr((VERSION, room, room.things, room.walls, room.fixtures, room.reachable))
        self._stem = cache / hashlib.sha256(described.encode()).hexdigest()[:20]
        self._images = made = self._cached("views", self._render)
        self.sight = Sightlines(made["places"], tuple(made["names"].tolist()), made["pixels"])
        self.edges, self.thumbnails = made["edges"], made["thumbnails"]

    def __len__(self) -> int:
        return len(self.thumbnails)

    def view(self, viewpoint: int, timestamp: float) -> View:
        depth = self._images["depth"][viewpoint].astype(np.float32)
        frame = Frame(depth, intrinsics(SIDE, SIDE, FOV), _camera(self.sight, viewpoint), None, timestamp)
        return View(frame, self._images["instances"][viewpoint].astype(np.int32), self.room)

    @cached_property
    def environment(self) -> RaycastEnvironment:
        return _Replay(self)

    def graph(self, viewpoint: int) -> GraphVectors:
        """LSGPN's embeddings of what a viewpoint shows. Ids are the same all over the room."""
        made = self.graphs
        nodes, edges = (slice(*made[f"{part}_ends"][viewpoint : viewpoint + 2]) for part in ("node", "edge"))
        return GraphVectors(
            dict(zip(made["node_keys"][nodes].tolist(), made["nodes"][nodes], strict=True)),
            dict(zip(map(tuple, made["edge_keys"][edges].tolist()), made["edges"][edges], strict=True)),
        )

    @cached_property
    def graphs(self) -> Arrays:
        return self._cached(f"graphs-{graph_fingerprint()}", self._embed)

    def _cached(self, part: str, make: Callable[[], Arrays]) -> Arrays:
        path = self._stem.with_name(f"{self._stem.name}-{part}.npz")
        if not path.exists():
            arrays = make()
            with replacing(path) as draft, draft.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
        with np.load(path) as stored:
            return dict(stored)

    def _render(self) -> Arrays:
        sight, renderer = Sightlines.of(self.room), Renderer(self.room, SIDE, SIDE, FOV)
        views = renderer.views(_camera(sight, viewpoint) for viewpoint in range(len(sight.pixels)))
        rows = [
            (v.frame.depth.astype(np.float16), v.instances.astype(np.int16), thumbnail(v.frame))
            for v in views
        ]
        depth, instances, thumbnails = map(np.array, zip(*rows, strict=True))
        numbers = {name: number for number, name in enumerate(sight.names)}
        edges = [
            [numbers[end] if isinstance(end, str) else -1 for end in (edge.subject, edge.object)]
            for edge in truth.true_edges(self.room)
            if all(end in numbers or not isinstance(end, str) for end in (edge.subject, edge.object))
        ]
        return {
            "places": sight.places,
            "names": np.array(sight.names, str),
            "pixels": sight.pixels,
            "edges": np.array(sorted(edges), int).reshape(-1, 2),
            "depth": depth,
            "instances": instances,
            "thumbnails": thumbnails,
        }

    def _embed(self) -> Arrays:
        reader, made = GraphReader(), {}
        views = (self.view(viewpoint, float(viewpoint)) for viewpoint in range(len(self)))
        graphs = [reader.local(view.frame, view.detections()) for view in views]
        for part, sets in (("node", [g.nodes for g in graphs]), ("edge", [g.edges for g in graphs])):
            made[f"{part}_ends"] = np.cumsum([0, *map(len, sets)])
            made[f"{part}_keys"] = np.array([key for each in sets for key in each], int)
            made[f"{part}s"] = np.array([row for each in sets for row in each.values()], np.float32)
        return made


def _camera(sight: Sightlines, viewpoint: int) -> Array:
    x, y, heading, pitch = sight.pose(viewpoint)
    return camera_pose((x, y, CAMERA_HEIGHT), heading, pitch)


class _Replay(RaycastEnvironment):
    def __init__(self, viewpoints: Viewpoints) -> None:
        super().__init__(viewpoints.room, SIDE, SIDE, FOV)
        self._viewpoints = viewpoints

    def _view(self, timestamp: float) -> View:
        return self._viewpoints.view(self._viewpoints.sight.viewpoint(self._pose), timestamp)
