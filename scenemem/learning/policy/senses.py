"""What the paper's policy takes from a frame: a small image, and the scene graph's embeddings."""

import hashlib
from functools import cache

import numpy as np

from scenemem.learning.lsgpn.predictor import SHIPPED_WEIGHTS, Lsgpn
from scenemem.memory import IN_MEMORY, SceneMemory
from scenemem.model.arrays import Array
from scenemem.model.detections import Detections
from scenemem.model.frame import Frame
from scenemem.model.local_graph import GraphVectors

SIDE = 100  # pixels of the frames that policies are trained on
THUMBNAIL = 20  # pixels
FAR = 5.0  # metres: the depth that is white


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


class GraphReader:
    """A scratch memory that LSGPN relates, so that the user's memory may relate as it likes."""

    def __init__(self) -> None:
        self.memory = SceneMemory(IN_MEMORY, relations=predictor(), check_frames=False)

    def local(self, frame: Frame, detections: Detections) -> GraphVectors:
        """The frame is first thinned to about the size of those in training."""
        stride = max(1, round(len(frame.depth) / SIDE))
        first = stride // 2
        camera = np.array([[1, 0, -first], [0, 1, -first], [0, 0, stride]]) @ frame.intrinsics / stride
        small = Frame(frame.depth[first::stride, first::stride], camera, frame.pose, None, frame.timestamp)
        masks = None if detections.masks is None else detections.masks[:, first::stride, first::stride]
        boxes = None if detections.boxes is None else detections.boxes / stride
        self.memory.observe(small, Detections(masks, detections.labels, detections.scores, boxes=boxes))
        return self.memory.local_graph.vectors
