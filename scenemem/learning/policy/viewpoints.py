"""What every viewpoint of a room shows, kept on disk, so that an episode renders nothing."""

import hashlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from scenemem.exploration.sightlines import FOV, Sightlines
from scenemem.learning.files import replacing
from scenemem.learning.policy.senses import SIDE, Embedded, Graph, graph_fingerprint, local_graph, thumbnail
from scenemem.model.arrays import Array
from scenemem.model.axes import camera_pose, intrinsics
from scenemem.model.frame import Frame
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
        with np.load(self._cached("views", self._render)) as made:
            self.sight = Sightlines(made["places"], tuple(made["names"].tolist()), made["pixels"])
            self.edges, self.thumbnails = made["edges"], made["thumbnails"]

    def __len__(self) -> int:
        return len(self.thumbnails)

    def view(self, viewpoint: int, timestamp: float) -> View:
        depth, instances = (images[viewpoint] for images in self._images)
        camera = intrinsics(SIDE, SIDE, FOV), _camera(self.sight, viewpoint)
        return View(
            Frame(depth.astype(np.float32), *camera, None, timestamp), instances.astype(np.int32), self.room
        )

    @cached_property
    def environment(self) -> RaycastEnvironment:
        return _Replay(self)

    @cached_property
    def graphs(self) -> list[Graph]:
        """LSGPN's embeddings of what each viewpoint shows. A thing has one key all over the room."""
        with np.load(self._cached(f"local-{graph_fingerprint()}", self._embed)) as made:
            return list(zip(_unpacked(made, "node"), _unpacked(made, "edge"), strict=True))

    @cached_property
    def _images(self) -> tuple[Array, Array]:
        with np.load(self._cached("views", self._render)) as made:
            return made["depth"], made["instances"]

    def _cached(self, part: str, make: Callable[[], Arrays]) -> Path:
        path = self._stem.with_name(f"{self._stem.name}-{part}.npz")
        if not path.exists():
            arrays = make()
            with replacing(path) as draft, draft.open("wb") as file:
                np.savez(file, allow_pickle=False, **arrays)
        return path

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
        numbers = {thing.name: number for number, thing in enumerate(self.room.things)}

        def graph(viewpoint: int) -> Graph:
            view = self.view(viewpoint, 0.0)
            detections = view.detections()
            return local_graph(
                view.frame, detections, lambda index, _: numbers[str(detections.sources[index])]
            )

        nodes, edges = zip(*map(graph, range(len(self))), strict=True)
        del self._images  # the LSTM has no more use for them
        return _packed(nodes, "node") | _packed(edges, "edge")


def _packed(sets: Sequence[Embedded], part: str) -> Arrays:
    numbers: dict[Hashable, int] = {}
    keys = [numbers.setdefault(key, len(numbers)) for each in sets for key in each.keys]
    return {
        f"{part}_ends": np.cumsum([0, *(len(each.keys) for each in sets)]),
        f"{part}_keys": np.array(keys, int),
        f"{part}s": np.concatenate([each.vectors for each in sets]),
    }


def _unpacked(made: Mapping[str, Array], part: str) -> list[Embedded]:
    keys, vectors = made[f"{part}_keys"].tolist(), made[f"{part}s"]
    return [Embedded(keys[a:b], vectors[a:b]) for a, b in pairwise(made[f"{part}_ends"].tolist())]


def _camera(sight: Sightlines, viewpoint: int) -> Array:
    x, y, heading, pitch = sight.pose(viewpoint)
    return camera_pose((x, y, CAMERA_HEIGHT), heading, pitch)


class _Replay(RaycastEnvironment):
    def __init__(self, viewpoints: Viewpoints) -> None:
        super().__init__(viewpoints.room, SIDE, SIDE, FOV)
        self._viewpoints = viewpoints

    def _view(self, timestamp: float) -> View:
        return self._viewpoints.view(self._viewpoints.sight.viewpoint(self._pose), timestamp)
