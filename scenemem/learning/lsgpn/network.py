"""LSGPN: two PointNets and two MLPs, triplet graph convolutions, and three heads."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from scenemem.learning.lsgpn.graphs import EDGE_MEASURES, TRAITS, Graphs
from scenemem.learning.lsgpn.measures import FINE, NODE_MEASURES
from scenemem.learning.lsgpn.settings import Architecture

CATEGORY_WIDTH, HINT_WIDTH = 32, 8


class Prediction(NamedTuple):
    """Logits of categories and relations, corrections to the boxes, and the last layer's embeddings."""

    categories: Tensor
    boxes: Tensor
    relations: Tensor
    nodes: Tensor
    edges: Tensor


class PointNet(nn.Module):
    """(n, points, channels) to (n, widths[-1]). The first three channels are scaled into the unit cube."""

    def __init__(self, channels: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.layers = _mlp(channels, *widths)

    def forward(self, points: Tensor, flags: Tensor | None = None) -> Tensor:
        points = points / (points.abs().amax(dim=(1, 2), keepdim=True) + FINE)
        return self.layers(points if flags is None else torch.cat([points, flags], dim=2)).max(dim=1).values


class TripletLayer(nn.Module):
    """Equations 2 to 4, with residuals.

    The MLP f1 is split by its inputs and outputs, so that the parts for subject and object run once a node
    and not once an edge: a linear map commutes with the gather before it and the mean after it.
    """

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.node_norm, self.edge_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.from_subject, self.from_object = (nn.Linear(width, hidden, bias=False) for _ in range(2))
        self.from_edge, self.to_edge = nn.Linear(width, hidden), nn.Linear(hidden, width)
        self.to_ends = nn.Linear(2 * hidden, width)
        self.f2 = _mlp(2 * width, hidden, width)

    def forward(self, nodes: Tensor, edges: Tensor, ends: Tensor, degrees: Tensor) -> tuple[Tensor, Tensor]:
        normed, (subjects, objects) = self.node_norm(nodes), ends
        triples = self.from_edge(self.edge_norm(edges))
        triples += self.from_subject(normed).index_select(0, subjects)
        triples += self.from_object(normed).index_select(0, objects)
        triples = triples.relu_()
        zeros = triples.new_zeros(len(nodes), triples.shape[1])
        sums = torch.cat([zeros.index_add(0, end, triples) for end in ends], dim=1)
        update = self.f2(torch.cat([normed, self.to_ends(sums / degrees)], dim=1))
        return nodes + update, edges + self.to_edge(triples)


class Network(nn.Module):
    """It carries the training set's `prior`, and the `relation_weights` of its loss."""

    prior: Tensor
    relation_weights: Tensor

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = sizes = architecture
        categories, relations = len(sizes.categories) + 1, len(sizes.predicates)
        self.register_buffer("prior", torch.zeros(relations, categories, categories, dtype=torch.int32))
        self.register_buffer("relation_weights", torch.ones(relations))
        self.category, self.hint = (
            nn.Embedding(categories, CATEGORY_WIDTH),
            nn.Embedding(relations + 1, HINT_WIDTH),
        )
        nn.init.normal_(self.category.weight, std=0.3)
        self.node_points, self.edge_points = PointNet(3, sizes.point_widths), PointNet(4, sizes.point_widths)
        node_inputs = sizes.point_widths[-1] + CATEGORY_WIDTH + sizes.measures * (TRAITS + NODE_MEASURES)
        edge_inputs = sizes.point_widths[-1] + HINT_WIDTH + sizes.measures * 2 * EDGE_MEASURES
        self.node_mlp = _mlp(node_inputs, sizes.hidden, sizes.width)
        self.edge_mlp = _mlp(edge_inputs, sizes.hidden, sizes.width)
        self.layers = nn.ModuleList(TripletLayer(sizes.width, sizes.hidden) for _ in range(sizes.layers))
        self.node_norm, self.edge_norm = nn.LayerNorm(sizes.width), nn.LayerNorm(sizes.width)
        self.category_head, self.box_head = nn.Linear(sizes.width, categories), nn.Linear(sizes.width, 6)
        self.relation_head = nn.Linear(sizes.width, relations)

    def forward(self, graphs: Graphs) -> Prediction:
        ends = graphs.edges.T.contiguous()
        nodes, edges = self._embed_nodes(graphs), self._embed_edges(graphs, *ends)
        degrees = torch.bincount(ends.flatten(), minlength=len(nodes)).clamp(min=1)[:, None]
        for layer in self.layers:
            nodes, edges = layer(nodes, edges, ends, degrees)
        nodes, edges = self.node_norm(nodes), self.edge_norm(edges)
        return Prediction(
            self.category_head(nodes), self.box_head(nodes), self.relation_head(edges), nodes, edges
        )

    def _embed_nodes(self, graphs: Graphs) -> Tensor:
        parts = [self.node_points(_turned(graphs.points, graphs.places)), self.category(graphs.categories)]
        if self.architecture.measures:
            parts += [graphs.traits, graphs.node_measures]
        return self.node_mlp(torch.cat(parts, dim=1))

    def _embed_edges(self, graphs: Graphs, subjects: Tensor, objects: Tensor) -> Tensor:
        """The merged cloud is on the subject's axes, and a fourth channel says whose each point is."""
        own, places = graphs.points[subjects], graphs.places[subjects]
        other = graphs.points[objects] + (graphs.places[objects] - places)[:, None, :3]
        whose = torch.cat([torch.ones_like(own[..., :1]), -torch.ones_like(own[..., :1])], dim=1)
        parts = [
            self.edge_points(_turned(torch.cat([own, other], dim=1), places), whose),
            self.hint(graphs.hints),
        ]
        if self.architecture.measures:
            reverse = torch.arange(len(subjects), device=subjects.device) ^ 1
            parts += [graphs.edge_measures, graphs.edge_measures[reverse]]
        return self.edge_mlp(torch.cat(parts, dim=1))


def _turned(points: Tensor, places: Tensor) -> Tensor:
    (x, y, z), cos, sin = points.unbind(dim=2), places[:, 3:4], places[:, 4:5]
    return torch.stack([x * cos + y * sin, y * cos - x * sin, z], dim=2)


def _mlp(*widths: int) -> nn.Sequential:
    layers = [layer for sides in pairwise(widths) for layer in (nn.Linear(*sides), nn.ReLU(inplace=True))]
    return nn.Sequential(*layers[:-1])
