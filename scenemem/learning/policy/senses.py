"""What the paper's policy takes from a frame: a small image, and the scene graph's embeddings."""

import hashlib
import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from scenemem.fusion import local_scene
from scenemem.fusion.graph_vectors import ALPHA
from scenemem.fusion.settings import FusionSettings
from scenemem.fusion.sighting import look
from scenemem.learning.lsgpn.predictor import SHIPPED_WEIGHTS, Lsgpn
from scenemem.model.arrays import Array
from scenemem.model.categories import STRUCTURE_CATEGORIES
from scenemem.model.detections import Detections
from scenemem.model.frame import Frame
from scenemem.model.graph import SceneObject
from scenemem.model.protocols import Body

SIDE = 100  # pixels of the frames that policies are trained on
THUMBNAIL = 20  # pixels
FAR = 5.0  # metres: the depth that is white
STRUCTURE_IDS = {category: -number for number, category in enumerate(sorted(STRUCTURE_CATEGORIES), 1)}
MOST_OBJECTS = 24  # the largest in a frame; LSGPN's time grows with the pairs
LIFTING = FusionSettings()


def thumbnail(frame: Frame) -> Array:
    """(4, 20, 20) bytes: colour and depth."""
    color = np.zeros((1, 1, 3), np.uint8) if frame.color is None else frame.color
    depth = (np.nan_to_num(_picked(frame.depth)) / FAR).clip(0, 1) * 255
    return np.concatenate([_picked(color).transpose(2, 0, 1), depth[None].astype(np.uint8)])


def _picked(image: Array) -> Array:
    rows, columns = (
        ((np.arange(THUMBNAIL) + 0.5) * side / THUMBNAIL).astype(int) for side in image.shape[:2]
    )
    return image[np.ix_(rows, columns)]


@cache
def predictor() -> Lsgpn:
    return Lsgpn.load()


@cache
def graph_fingerprint() -> str:
    """Embeddings mean something only with the weights that made them."""
    return hashlib.sha256(SHIPPED_WEIGHTS.read_bytes()).hexdigest()[:12]


class Embedded(NamedTuple):
    """A local graph's nodes, or its edges: what each is in the global graph, and (n, width) embeddings."""

    keys: Sequence[Hashable]
    vectors: Array


Graph = tuple[Embedded, Embedded]


def local_graph(frame: Frame, detections: Detections, identify: Callable[[int, Body], int]) -> Graph:
    """LSGPN on one frame. `identify` gets each object, after its detection's index."""
    small, found = _thinned(frame, detections)
    areas = np.zeros(len(found)) if found.masks is None else found.masks.sum(axis=(1, 2))
    kept = np.sort(np.argsort(-areas, kind="stable")[:MOST_OBJECTS])
    scene = local_scene.alone(look(small, found.select(kept), LIFTING))
    vectors, width = predictor()(scene).vectors, predictor().network.architecture.width
    ids = {
        each.id: STRUCTURE_IDS.get(each.category) or identify(kept[each.id], each) for each in scene.bodies
    }
    nodes = {ids[id]: row for id, row in vectors.nodes.items()}
    edges = {(ids[subject], ids[object]): row for (subject, object), row in vectors.edges.items()}
    first, second = (
        Embedded(list(rows), np.array(list(rows.values()), np.float32).reshape(-1, width))
        for rows in (nodes, edges)
    )
    return first, second


def _thinned(frame: Frame, detections: Detections) -> tuple[Frame, Detections]:
    """To about the size of the frames in training."""
    stride = max(1, round(len(frame.depth) / SIDE))
    first = stride // 2
    camera = np.array([[1, 0, -first], [0, 1, -first], [0, 0, stride]]) @ frame.intrinsics / stride
    small = Frame(frame.depth[first::stride, first::stride], camera, frame.pose, None, frame.timestamp)
    masks = None if detections.masks is None else detections.masks[:, first::stride, first::stride]
    boxes = None if detections.boxes is None else detections.boxes / stride
    return small, Detections(masks, detections.labels, detections.scores, boxes=boxes)


def nearest_of_its_kind(objects: Sequence[SceneObject], body: Body) -> int:
    """The id of the remembered object that a sighting is; 0 for one that the memory does not hold."""
    kin = ((each.center, each.id) for each in objects if each.category == body.category)
    return min(((math.dist(at, body.box.center), id) for at, id in kin if at), default=(0.0, 0))[1]


class Averages:
    """The global graph's nodes, or its edges: a moving average of each one's embedding (section 3)."""

    def __init__(self, width: int) -> None:
        self._rows: dict[Hashable, int] = {}
        self._table = np.zeros((0, width), np.float32)

    def add(self, seen: Embedded) -> Array:
        """Returns the mean of all so far."""
        known = len(self._rows)
        rows = np.array([self._rows.setdefault(key, len(self._rows)) for key in seen.keys], int)
        if len(self._rows) > known:
            self._table = np.concatenate([self._table, seen.vectors[rows >= known]])
        self._table[rows] = ALPHA * self._table[rows] + (1 - ALPHA) * seen.vectors
        return self._table.sum(axis=0) / max(len(self._rows), 1)
