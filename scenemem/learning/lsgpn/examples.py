"""Training examples: noisy partial clouds from the simulator with true labels, cached a file a room."""

import hashlib
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np

from scenemem.fusion import local_scene
from scenemem.fusion.fuse import fuse
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.settings import FusionSettings
from scenemem.fusion.sighting import look
from scenemem.learning.files import replacing
from scenemem.learning.lsgpn.camera import Camera
from scenemem.model.box import Box
from scenemem.model.categories import STRUCTURE_CATEGORIES
from scenemem.model.local_graph import LocalScene
from scenemem.model.protocols import Body
from scenemem.relations.shape import Shape
from scenemem.sim.noise import Noise
from scenemem.sim.render import Renderer
from scenemem.sim.room import Room
from scenemem.sim.tour import tour
from scenemem.sim.truth import Edge, Structure, true_edges

CAMERAS = ((300, 300, 90.0), (640, 480, 60.0), (400, 300, 60.0))  # width, height, vertical degrees
TURN = 50  # degrees between frames: more places for as many frames
CLEAN_EVERY = 9  # frames; simulators give perfect masks
FUSED_EVERY = 4  # frames; these also give an example with the memory's shapes and categories
BOXES_EVERY = 8  # rooms; these are drawn as solid boxes
CACHE_VERSION = 1

End = str | Structure | None
"""What a body truly is: a thing's name, structure, or None for a phantom."""


class Node(msgspec.Struct, frozen=True, array_like=True):
    category: str
    box: Box
    points: bytes
    spacing: float
    score: float
    true_category: str | None
    true_box: Box | None


class Example(msgspec.Struct, frozen=True, array_like=True):
    """One frame. `edges` are the true ones, between indices into `nodes`."""

    nodes: list[Node]
    edges: list[tuple[int, str, int]]
    camera: Camera
    fused: bool = False

    def bodies(self) -> list[Body]:
        return [
            Body(id, n.category, n.box, np.frombuffer(n.points, np.float32).reshape(-1, 3).copy(), n.spacing)
            for id, n in enumerate(self.nodes)
        ]


def cached_examples(room: Room, frames: int, seed: int, folder: Path) -> list[Example]:
    key = hashlib.sha256(f"{CACHE_VERSION} {frames} {seed} {room.name} {_layout(room)}".encode())
    path = folder / f"{key.hexdigest()[:20]}.msgpack"
    if not path.exists():
        with replacing(path) as draft:
            draft.write_bytes(msgspec.msgpack.encode(list(render_examples(room, frames, seed))))
    return msgspec.msgpack.decode(path.read_bytes(), type=list[Example])


def render_examples(room: Room, frames: int, seed: int = 0) -> Iterator[Example]:
    """Tour the room. Frames that show no object give no example."""
    seed += zlib.crc32(room.name.encode())
    style = "shapes" if seed % BOXES_EVERY else "boxes"
    renderer = Renderer(room, *CAMERAS[seed % len(CAMERAS)], style=style)  # type: ignore[arg-type]
    noisy, clean, truth = Noise("standard", seed), Noise("none"), true_edges(room)
    memory, settings = SceneMap(), FusionSettings()
    sources: defaultdict[int, Counter[str | None]] = defaultdict(Counter)
    for number, rendered in enumerate(renderer.views(tour(room, frames, TURN, seed)), 1):
        frame, detections = (noisy if number % CLEAN_EVERY else clean)(rendered)
        view = look(frame, detections, settings)
        if not view.sightings:
            continue
        scene = local_scene.alone(view)
        yield _example(scene, true_ends(scene, dict(enumerate(detections.sources))), room, truth, False)
        memory.begin()
        ids = fuse(memory, view, (), settings)
        for id, source in zip(ids, detections.sources, strict=True):
            sources[id or 0][source] += 1
        if number % FUSED_EVERY == 0 and any(ids):
            scene = local_scene.aligned(memory, view, ids)
            names = {id: seen.most_common(1)[0][0] for id, seen in sources.items()}
            yield _example(scene, true_ends(scene, names), room, truth, True)


def true_ends(scene: LocalScene, names: Mapping[int, str | None]) -> list[End]:
    """`names` gives the thing behind each object's id."""
    return [
        Structure(body.category) if body.category in STRUCTURE_CATEGORIES else names[body.id]
        for body in scene.bodies
    ]


def _example(
    scene: LocalScene, ends: Sequence[End], room: Room, truth: Collection[Edge], fused: bool
) -> Example:
    bodies, nodes = scene.remembered if fused else scene.bodies, []
    for body, score, end in zip(bodies, scene.scores, ends, strict=True):
        true = room.thing(end) if isinstance(end, str) else body if end else None
        category, box = (true.category, true.box) if true else (None, None)
        nodes.append(Node(body.category, body.box, body.points.tobytes(), body.spacing, score, category, box))
    return Example(nodes, sorted(_edges(bodies, ends, truth)), Camera.of(scene.frame), fused)


def _edges(
    bodies: Sequence[Body], ends: Sequence[End], truth: Collection[Edge]
) -> Iterator[tuple[int, str, int]]:
    """Each piece of a thing gets the thing's edges. Of several walls, the nearest is meant."""
    shown: defaultdict[End, list[int]] = defaultdict(list)
    for index, end in enumerate(ends):
        shown[end].append(index)

    def meant(end: End, partner: int) -> list[int]:
        if isinstance(end, Structure):
            return [min(shown[end], key=lambda index: Shape(bodies[index]).gap(Shape(bodies[partner])))]
        return shown[end]

    for subject, predicate, object in truth:
        if subject not in shown or object not in shown:
            continue
        if isinstance(subject, Structure):
            yield from ((s, predicate, o) for o in shown[object] for s in meant(subject, o))
        else:
            yield from ((s, predicate, o) for s in shown[subject] for o in meant(object, s))


def _layout(room: Room) -> list[tuple[str, Box]]:
    return [(thing.category, thing.box) for thing in room.things]
