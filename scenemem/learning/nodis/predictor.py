"""A trained NODIS: a graph from an image and its detections, and a memory's relation predictor."""

import os
from collections.abc import Sequence
from functools import cached_property
from numbers import Real
from typing import Literal, NamedTuple, Self, get_args

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from scenemem.fusion.local_edges import agreeing
from scenemem.learning.nodis import linear_program
from scenemem.learning.nodis.backbone import Backbone, load_backbone
from scenemem.learning.nodis.batches import all_pairs
from scenemem.learning.nodis.examples import Labelled, as_labelled, corners, shares
from scenemem.learning.nodis.graph import ImageGraph, rgb, stated_once
from scenemem.learning.nodis.network import Network
from scenemem.learning.nodis.settings import KIND, MAX_BOXES, UNKNOWN, Architecture
from scenemem.learning.weights import SHIPPED, load_weights
from scenemem.model.arrays import Array
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError
from scenemem.model.graph import Relation
from scenemem.model.local_graph import LocalGraph, LocalScene
from scenemem.perception.pretrained import pick_device
from scenemem.relations.rules import relate_all
from scenemem.relations.vocabulary import FAMILY

SHIPPED_WEIGHTS = SHIPPED / "nodis.safetensors"
LEAST_PROBABILITY = 0.4  # F1 peaks at about half of its own best value

Labels = Literal["given", "ode", "lp"]
"""Who names the objects: the detector, the O-ODE or the linear program."""


class Prediction(NamedTuple):
    """`objects` are those at the indices `kept`, and `pairs` index them in turn.

    `probabilities` is (pairs, predicates); what a row lacks of 1 is the chance of no relation.
    """

    kept: list[int]
    objects: list[Labelled]
    pairs: Array
    probabilities: Array


class Nodis:
    """`Nodis.load().graph(image, detections)`, or `SceneMemory(..., relations=Nodis.load(path))`.

    With `keeps_rules`, a memory keeps its geometric relations, and takes only other predicates from here.
    """

    def __init__(self, network: Network, *, keeps_rules: bool = False) -> None:
        self.network, self.architecture, self.keeps_rules = network.eval(), network.architecture, keeps_rules
        self._device = next(network.parameters()).device
        self._numbers = {name: number for number, name in enumerate(self.architecture.classes, 1)}

    @classmethod
    def load(
        cls,
        weights: str | os.PathLike[str] | None = None,
        *,
        keeps_rules: bool = False,
        device: str | None = None,
    ) -> Self:
        """By default the shipped weights. The backbone is fetched by its name."""
        path = SHIPPED_WEIGHTS if weights is None else weights
        network = load_weights(path, kind=KIND, config=Architecture, build=Network)
        return cls(network.to(pick_device(device)), keeps_rules=keeps_rules)

    @cached_property
    def backbone(self) -> Backbone | None:
        a = self.architecture
        return load_backbone(a.backbone, a.image_size, self._device) if a.backbone else None

    def graph(
        self,
        image: ArrayLike | str | os.PathLike[str],
        detections: Detections,
        *,
        labels: Labels = "given",
        threshold: float = LEAST_PROBABILITY,
    ) -> ImageGraph:
        """The relations at least as probable as `threshold`, among the 50 detections of highest score."""
        if not isinstance(detections, Detections):
            raise InputError(f"detections must be a Detections, got {type(detections).__name__}")
        if not (isinstance(threshold, Real) and 0 <= threshold <= 1):
            raise InputError(f"threshold must be from 0 to 1, got {threshold!r}")
        pixels = rgb(image)
        _require_within(detections, pixels.shape[:2])
        objects = as_labelled(detections)
        prediction = self.predict(objects, pixels, labels)
        relations = stated_once(agreeing(self._relations(prediction, prediction.kept, threshold)))
        named = dict(sorted(zip(prediction.kept, prediction.objects, strict=True)))
        return ImageGraph(named, relations, pixels)

    def __call__(self, scene: LocalScene, /) -> LocalGraph:
        """Floors and walls have no box in the image, so they get no relation from here."""
        if scene.frame.color is None and self.architecture.backbone:
            raise InputError("NODIS reads the colour image, and the frame has none: pass color=")
        ids, objects = [], []
        boxes = np.zeros((0, 4)) if scene.detections is None else corners(scene.detections)
        for body, score, masks in zip(scene.bodies, scene.scores, scene.masks, strict=True):
            if masks:
                (x1, y1), (x2, y2) = boxes[list(masks), :2].min(0), boxes[list(masks), 2:].max(0)
                ids.append(body.id)
                objects.append(Labelled(body.category, (x1, y1, x2, y2), score))
        prediction = self.predict(objects, scene.frame.color)
        relations = self._relations(prediction, [ids[n] for n in prediction.kept], LEAST_PROBABILITY)
        if self.keeps_rules:
            relations = [each for each in relations if each.predicate not in FAMILY]
            taken = [{each.subject, each.object} for each in relations]
            relations += [r for r in relate_all(scene.remembered) if {r.subject, r.object} not in taken]
        return LocalGraph(relations)

    @torch.inference_mode()
    def predict(
        self,
        objects: Sequence[Labelled],
        image: Array | None,
        labels: Labels = "given",
        maps: Tensor | None = None,
    ) -> Prediction:
        """Every pair's probabilities, whatever the order of `objects`. `maps` saves running the backbone."""
        if labels not in get_args(Labels):
            raise InputError(f"labels must be one of {', '.join(get_args(Labels))}, got {labels!r}")
        ranked = sorted(
            range(len(objects)), key=lambda n: (-objects[n].score, objects[n].box, objects[n].label)
        )
        # Training saw sequences in random order, so these are shuffled too, the same way each time.
        rng = np.random.default_rng(0)
        kept = rng.permutation(ranked[:MAX_BOXES]).tolist()
        chosen, pairs = [objects[n] for n in kept], rng.permutation(all_pairs(len(kept)))
        nothing = np.zeros((0, len(self.architecture.predicates)), np.float32)
        if not kept or (len(kept) == 1 and labels == "given"):
            return Prediction(kept, chosen, pairs, nothing)
        shape = None
        if self.backbone is not None:
            if image is None:
                raise InputError("these weights read pixels, and there is no image")
            maps, shape = (self.backbone(image) if maps is None else maps)[None].to(self._device), image.shape
        boxes = self._batched(shares(np.array([each.box for each in chosen]), shape))
        if labels != "given":
            chosen = self._renamed(chosen, maps, boxes, labels)
        if not len(pairs):
            return Prediction(kept, chosen, pairs, nothing)
        logits = self.network.predicates(maps, boxes, self._classes(chosen), self._batched(pairs))
        return Prediction(kept, chosen, pairs, logits[0].softmax(-1)[:, 1:].cpu().numpy())

    def _renamed(
        self, objects: list[Labelled], maps: Tensor | None, boxes: Tensor, labels: Labels
    ) -> list[Labelled]:
        if (classifier := self.network.objects) is None or maps is None:
            raise InputError("these weights were trained without pixels, so they cannot name objects")
        inputs = (
            maps,
            boxes,
            self._classes(objects),
            self._batched(np.array([o.score for o in objects], np.float32)),
        )
        if labels == "ode":
            sure, best = classifier(*inputs)[0, :, 1:].softmax(-1).max(-1)
            numbers, scores = (best + 1).tolist(), sure.tolist()
        else:
            affinity = classifier.features(*inputs)[0] @ classifier.dictionary.T
            numbers = linear_program.assign(affinity.cpu().numpy()).tolist()
            scores = [float(number != UNKNOWN) for number in numbers]
        names = ("unknown", *self.architecture.classes)
        return [
            Labelled(names[n], o.box, score) for o, n, score in zip(objects, numbers, scores, strict=True)
        ]

    def _relations(self, prediction: Prediction, ids: Sequence[int], threshold: float) -> list[Relation]:
        names = self.architecture.predicates
        return [
            Relation(ids[subject], names[row.argmax()], ids[object], float(row.max()))
            for (subject, object), row in zip(prediction.pairs, prediction.probabilities, strict=True)
            if row.max() >= threshold
        ]

    def _classes(self, objects: Sequence[Labelled]) -> Tensor:
        return self._batched(np.array([self._numbers.get(each.label, UNKNOWN) for each in objects]))

    def _batched(self, values: ArrayLike) -> Tensor:
        return torch.as_tensor(values, device=self._device)[None]


def _require_within(detections: Detections, shape: tuple[int, ...]) -> None:
    height, width = shape
    if detections.masks is not None and detections.masks.shape[1:] != shape:
        raise InputError(f"the image is {height} by {width}, but its masks are {detections.masks.shape[1:]}")
    for label, (x1, y1, x2, y2) in zip(detections.labels, corners(detections), strict=True):
        if x1 > width or y1 > height or x2 < 0 or y2 < 0:
            raise InputError(
                f"the box of {label!r} lies outside the image, which is {width} wide and {height} high"
            )
