"""A trained LSGPN as a memory's relation predictor."""

import os
from collections.abc import Sequence
from typing import Self

import torch

from scenemem.learning.lsgpn.camera import Camera
from scenemem.learning.lsgpn.decoding import decode
from scenemem.learning.lsgpn.graphs import Proposer
from scenemem.learning.lsgpn.network import Network
from scenemem.learning.lsgpn.settings import KIND, PREDICATES, Architecture
from scenemem.learning.weights import SHIPPED, load_weights
from scenemem.model.errors import InputError
from scenemem.model.local_graph import GraphVectors, LocalGraph, LocalScene
from scenemem.model.protocols import Body
from scenemem.perception.pretrained import pick_device
from scenemem.relations.rules import relate_all

SHIPPED_WEIGHTS = SHIPPED / "lsgpn.safetensors"


class Lsgpn:
    """`SceneMemory(..., relations=Lsgpn.load("mine.safetensors"))`

    With `keeps_rules`, it reads the remembered shapes and the rules' answer for them, and corrects that.
    """

    def __init__(self, network: Network, *, keeps_rules: bool = False) -> None:
        self.network, self.keeps_rules = network, keeps_rules
        self.proposer = Proposer(network.architecture, network.prior.cpu().numpy())

    @classmethod
    def load(
        cls,
        weights: str | os.PathLike[str] | None = None,
        *,
        keeps_rules: bool = False,
        device: str | None = "cpu",
    ) -> Self:
        """By default the shipped weights, on the CPU, where one frame is too small a job for a GPU."""
        path = SHIPPED_WEIGHTS if weights is None else weights
        network = load_weights(path, kind=KIND, config=Architecture, build=Network)
        if network.architecture.predicates != PREDICATES:
            raise InputError(f"{path} was trained on other predicates than {', '.join(PREDICATES)}")
        return cls(network.to(pick_device(device)), keeps_rules=keeps_rules)

    def __call__(self, scene: LocalScene, /) -> LocalGraph:
        bodies = scene.remembered if self.keeps_rules else scene.bodies
        return self.predict(bodies, scene.scores, Camera.of(scene.frame))

    @torch.inference_mode()
    def predict(self, bodies: Sequence[Body], scores: Sequence[float], camera: Camera) -> LocalGraph:
        if not bodies:
            return LocalGraph([])
        graphs = self.proposer(bodies, scores, camera, relate_all(bodies) if self.keeps_rules else None)
        weights = self.network.relation_weights
        prediction = self.network(graphs.to(weights.device))
        # Class weights in the loss shift the logits by their logarithms; undone, these are probabilities.
        probabilities = (prediction.relations - weights.log()).softmax(dim=1).cpu().numpy()
        ids, edges = [body.id for body in bodies], graphs.edges.numpy()
        relations = decode(probabilities, edges, ids)
        rows = {(ids[a], ids[b]): row for row, (a, b) in enumerate(edges.tolist())}
        nodes, vectors = prediction.nodes.cpu().numpy(), prediction.edges.cpu().numpy()
        return LocalGraph(
            relations,
            GraphVectors(
                dict(zip(ids, nodes, strict=True)),
                {(r.subject, r.object): vectors[rows[r.subject, r.object]] for r in relations},
            ),
        )
