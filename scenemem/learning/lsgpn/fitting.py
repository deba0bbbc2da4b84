"""Training LSGPN on examples."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import torch

from scenemem.learning import training
from scenemem.learning.lsgpn.examples import Example, Node
from scenemem.learning.lsgpn.graphs import STRUCTURE_TRAIT, UNKNOWN, Graphs, Proposer, batched
from scenemem.learning.lsgpn.loss import IGNORED, Targets, effective_number_weights, loss
from scenemem.learning.lsgpn.measures import scaled
from scenemem.learning.lsgpn.network import Network
from scenemem.learning.lsgpn.settings import PREDICATES, Recipe
from scenemem.model.categories import STRUCTURE_CATEGORIES
from scenemem.model.errors import InputError
from scenemem.perception.pretrained import pick_device
from scenemem.relations.rules import relate_all

WARM_UP = 0.1  # share of the steps
LARGEST_GRADIENT = 1.0
NODE_STEP, EDGE_STEP = 64, 256  # a batch is padded to multiples of these


class Sample(NamedTuple):
    graphs: Graphs
    targets: Targets


def untrained(examples: Sequence[Example], recipe: Recipe, seed: int = 0) -> Network:
    """A random network with the examples' categories, and their counts as its prior."""
    names = {node.true_category for example in examples for node in example.nodes} | STRUCTURE_CATEGORIES
    categories = tuple(sorted({name.replace(" ", "") for name in names if name}))
    training.seeded(seed)
    network = Network(replace(recipe.architecture, categories=categories))
    prior = network.prior.numpy()
    proposer = Proposer(network.architecture, prior)
    for example in examples:
        numbers = _true_categories(example, proposer)
        counted = np.outer(numbers != UNKNOWN, numbers != UNKNOWN) & ~np.eye(len(numbers), dtype=bool)
        subjects, objects = counted.nonzero()
        np.add.at(prior, (_true_relations(example)[counted], numbers[subjects], numbers[objects]), 1)
    return network


def prepared(examples: Iterable[Example], network: Network) -> list[Sample]:
    proposer, samples = Proposer(network.architecture, network.prior.cpu().numpy()), []
    for example in examples:
        bodies = example.bodies()
        graphs = proposer(bodies, [node.score for node in example.nodes], example.camera, relate_all(bodies))
        subjects, objects = graphs.edges.numpy().T
        targets = Targets(
            torch.from_numpy(_true_categories(example, proposer)),
            torch.from_numpy(scaled(np.array([_box_error(node) for node in example.nodes], np.float32))),
            torch.from_numpy(_true_relations(example)[subjects, objects]),
        )
        samples.append(Sample(graphs, targets))
    return samples


def fit(
    network: Network,
    samples: Sequence[Sample],
    recipe: Recipe,
    *,
    seed: int = 0,
    device: str | None = None,
    checkpoint: Path | None = None,
    on_epoch: Callable[[int, float], object] | None = None,
) -> None:
    """Train in place, going on from `checkpoint` if it exists. `on_epoch` gets epochs done and mean loss."""
    relations = torch.cat([torch.zeros(0, dtype=torch.int64), *(each.targets.relations for each in samples)])
    if not relations.any():
        raise InputError("the training frames show no relation; give more frames, or rooms with more in them")
    categories = torch.cat([each.targets.categories for each in samples])
    class_counts = torch.bincount(categories, minlength=network.prior.shape[1])
    relation_counts = torch.bincount(relations, minlength=len(PREDICATES))
    where = pick_device(device)
    class_weights = effective_number_weights(class_counts, recipe.class_beta).to(where)
    network.relation_weights.copy_(effective_number_weights(relation_counts, recipe.relation_beta))
    network.to(where).train()

    steps = math.ceil(len(samples) / recipe.batch)
    optimizer, schedule = _optimizer(network, recipe, steps * recipe.epochs)
    settings = msgspec.to_builtins(recipe) | {"seed": seed, "data": relation_counts.tolist()}
    saved = training.Checkpoint(checkpoint, settings, network=network, optimizer=optimizer, schedule=schedule)
    for epoch in range(saved.resume(), recipe.epochs):
        rng, total = training.seeded(seed, epoch), 0.0
        with training.progress(f"epoch {epoch + 1} of {recipe.epochs}", steps) as advance:
            for chosen in np.array_split(rng.permutation(len(samples)), steps):
                graphs, targets = _batch([samples[index] for index in chosen], recipe, where)
                with training.mixed_precision(where):
                    prediction = network(graphs)
                error = loss(prediction, targets, class_weights, network.relation_weights, recipe)
                optimizer.zero_grad()
                error.backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), LARGEST_GRADIENT, foreach=True)
                optimizer.step()
                schedule.step()
                total += error.item()
                advance()
        saved.save(epoch + 1)
        if on_epoch:
            on_epoch(epoch + 1, total / steps)
    network.cpu().eval()


def _optimizer(
    network: Network, recipe: Recipe, steps: int
) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
    rate, decay = recipe.learning_rate, recipe.weight_decay
    if recipe.optimizer == "sgd":
        sgd = torch.optim.SGD(network.parameters(), rate, weight_decay=decay)
        return sgd, torch.optim.lr_scheduler.ConstantLR(sgd, factor=1.0)
    adamw = torch.optim.AdamW(network.parameters(), rate, weight_decay=decay, fused=True)
    # With ten steps or fewer, the warm-up would have no length.
    return adamw, torch.optim.lr_scheduler.OneCycleLR(adamw, rate, max(steps, 11), pct_start=WARM_UP)


def _batch(samples: Sequence[Sample], recipe: Recipe, device: torch.device) -> Sample:
    """With some categories, and most frames' hints, hidden."""
    samples = [*samples, _padding(samples)]
    graphs = batched([each.graphs for each in samples])
    lengths = torch.tensor([len(each.graphs.edges) for each in samples])
    hinted = (torch.rand(len(samples)) < recipe.hinted).repeat_interleave(lengths)
    structure = graphs.traits[:, STRUCTURE_TRAIT] > 0
    draws = torch.rand(len(graphs.categories)).masked_fill(structure, 1.0)
    graphs = graphs._replace(
        categories=graphs.categories.masked_fill(draws < recipe.category_dropout, UNKNOWN),
        traits=graphs.traits * (draws >= recipe.category_dropout / 2)[:, None],
        hints=graphs.hints.masked_fill(~hinted, UNKNOWN),
    )
    columns = zip(*(each.targets for each in samples), strict=True)
    return Sample(graphs.to(device), Targets(*(torch.cat(column).to(device) for column in columns)))


def _padding(samples: Sequence[Sample]) -> Sample:
    """A frame that the loss ignores. A CPU compiles bfloat16 code for each shape, so shapes must be few."""
    nodes = NODE_STEP - sum(len(each.graphs.places) for each in samples) % NODE_STEP
    edges = -sum(len(each.graphs.edges) for each in samples) % EDGE_STEP
    fields = samples[0].graphs._asdict()
    rows = dict.fromkeys(fields, nodes) | dict.fromkeys(("edges", "edge_measures", "hints"), edges)
    return Sample(
        Graphs(*(tensor.new_zeros(rows[name], *tensor.shape[1:]) for name, tensor in fields.items())),
        Targets(
            torch.full((nodes,), IGNORED), torch.full((nodes, 6), math.nan), torch.full((edges,), IGNORED)
        ),
    )


def _true_categories(example: Example, proposer: Proposer) -> np.ndarray:
    names = (node.true_category for node in example.nodes)
    return np.array([proposer.number(name) if name else UNKNOWN for name in names], np.int64)


def _true_relations(example: Example) -> np.ndarray:
    relations = np.zeros((len(example.nodes), len(example.nodes)), np.int64)
    for subject, predicate, object in example.edges:
        relations[subject, object] = PREDICATES.index(predicate)
    return relations


def _box_error(node: Node) -> list[float]:
    """The true box less the seen one: its centre on the seen box's axes, long side, short side and height."""
    seen, true = node.box, node.true_box
    if true is None:
        return [math.nan] * 6
    shift = np.subtract(true.center, seen.center) @ seen.rotation()
    sides = [(max(box.size[:2]), min(box.size[:2]), box.size[2]) for box in (true, seen)]
    return [*shift, *np.subtract(sides[0], sides[1])]
