"""From labelled images to a file of weights."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from scenemem.io.images import read_pixels
from scenemem.learning import training
from scenemem.learning.files import require_writable
from scenemem.learning.nodis import batches, linear_program
from scenemem.learning.nodis.backbone import load_backbone
from scenemem.learning.nodis.batches import Batch, Sample
from scenemem.learning.nodis.examples import Example
from scenemem.learning.nodis.network import Network, ObjectClassifier
from scenemem.learning.nodis.settings import KIND, UNKNOWN, Architecture, Recipe
from scenemem.learning.weights import save_weights
from scenemem.model.arrays import Array
from scenemem.model.errors import InputError
from scenemem.perception.pretrained import pick_device

UNNAMED = 0.05  # share of boxes taught as of unknown class, since users' detectors have other names
UNHINTED = 0.4  # share of images whose objects are to be classified from pixels alone
MISLABELLED = 0.15  # share of the other boxes for which the detector is made to be wrong
MAX_GRADIENT = 5.0
MOST_ABSENT = 0.01  # share of images: public sets lack a few, but more means a folder is missing


def train_nodis(
    examples: Sequence[Example],
    out: Path,
    recipe: Recipe,
    *,
    cache: Path,
    seed: int = 0,
    device: str | None = None,
    notes: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Write the weights and return their provenance. Run again after an interruption, it goes on."""
    require_writable(out)
    where = pick_device(device)
    architecture, samples = _prepared(examples, recipe.architecture, cache, where)
    started, rng = time.process_time(), training.seeded(seed)
    network = Network(architecture)
    if (prior := network.predicates.prior) is not None:
        for each in samples:
            np.add.at(prior.counts.numpy(), (*each.labels[each.triples[:, :2]].T, each.triples[:, 2]), 1)
    settings = {"recipe": msgspec.json.encode(recipe).decode(), "images": len(samples), "seed": seed}
    checkpoint = _fit(network.to(where), samples, recipe, settings, out.with_name(f"{out.name}.checkpoint"))
    network.eval()
    if network.objects is not None:
        occurrences = _occurrences(network.objects, samples, len(architecture.predicates), rng)
        sums = linear_program.dictionary(occurrences, len(architecture.classes), architecture.width)
        network.objects.dictionary.copy_(torch.from_numpy(sums))
    provenance = {
        **(notes or {}),
        "recipe": msgspec.to_builtins(recipe),
        "images": len(samples),
        "triples": sum(len(each.triples) for each in samples),
        "cpu_seconds": round(time.process_time() - started),
        "device": where.type,
        "torch": str(torch.__version__),
    }
    save_weights(out, network, kind=KIND, config=architecture, provenance=provenance)
    checkpoint.discard()
    return provenance


def loss(network: Network, batch: Batch) -> Tensor:
    """Cross-entropy of predicates and of classes, summed over the batch."""
    labels = batch.labels.masked_fill(_chance(batch.labels, UNNAMED), UNKNOWN)
    logits = network.predicates(batch.maps, batch.boxes, labels, batch.pairs, batch.targets)
    # Few unrelated pairs are drawn. With this shift the network still learns their true odds.
    logits = logits + functional.pad(batch.taught.log()[:, None, None], (0, logits.shape[-1] - 1))
    targets = torch.cat([batch.targets.sum(-1, keepdim=True) == 0, batch.targets], -1)
    total = -(targets * logits.log_softmax(-1)).sum()
    if network.objects is not None:
        classes = network.objects(
            batch.maps, batch.boxes, *_hints(batch.labels, len(network.architecture.classes))
        )
        total = total + functional.cross_entropy(
            classes.flatten(0, 1), batch.labels.flatten(), reduction="sum"
        )
    return total


def _prepared(
    examples: Sequence[Example], a: Architecture, cache: Path, device: torch.device
) -> tuple[Architecture, list[Sample]]:
    if not (examples := [each for each in examples if any(s != o for s, _, o in each.triples)]):
        raise InputError("no image has a relation between two objects")
    a = replace(
        a,
        classes=tuple(sorted({each.label for image in examples for each in image.objects})),
        predicates=tuple(sorted({each.predicate for image in examples for each in image.triples})),
    )
    if a.backbone is None:
        return a, [batches.sample(each, a, None, None) for each in examples]
    if absent := [each.name for each in examples if each.image is None]:
        missing = f"{len(absent)} of {len(examples)} images have no file, such as {absent[0]!a}"
        if len(absent) > MOST_ABSENT * len(examples):
            raise InputError(f"{missing}; the preset `boxes` trains without pixels")
        training.report(f"{missing}; they are left out")
        examples = [each for each in examples if each.image]
    backbone, samples = load_backbone(a.backbone, a.image_size, device), []
    with training.progress("features", len(examples)) as advance:
        for each in examples:
            image = read_pixels(Path(str(each.image)), "RGB")
            samples.append(batches.sample(each, a, image.shape, maps := backbone.cached(image, cache)))
            advance()
    return replace(a, backbone_channels=len(np.load(maps))), samples


def _fit(
    network: Network, samples: Sequence[Sample], recipe: Recipe, settings: dict[str, Any], path: Path
) -> training.Checkpoint:
    device, predicates = next(network.parameters()).device, len(network.architecture.predicates)
    steps = len(batches.grouped(samples, recipe.batch_size, np.random.default_rng(0)))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=recipe.weight_decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, recipe.learning_rate, total_steps=recipe.epochs * steps + 1, pct_start=0.15
    )
    checkpoint = training.Checkpoint(path, settings, network=network, optimiser=optimiser, schedule=schedule)
    # One divisor for all batches, so that a small batch of rare size counts for little.
    boxes_a_step = sum(len(each.labels) for each in samples) / steps
    for epoch in range(checkpoint.resume(), recipe.epochs):
        rng, total = training.seeded(settings["seed"], epoch + 1), 0.0
        with training.progress(f"epoch {epoch + 1}", steps) as advance:
            for group in batches.grouped(samples, recipe.batch_size, rng):
                value = loss(network, batches.batch(group, predicates, recipe.pairs_a_box, rng, device))
                optimiser.zero_grad()
                (value / boxes_a_step).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), MAX_GRADIENT)
                optimiser.step()
                schedule.step()
                total += value.item() / boxes_a_step / steps
                advance()
        checkpoint.save(epoch + 1)
        training.report(f"epoch {epoch + 1} of {recipe.epochs}: loss {total:.4f}")
    return checkpoint


def _hints(labels: Tensor, classes: int) -> tuple[Tensor, Tensor]:
    """The labels and scores of a made-up detector, which is less sure when it is wrong."""
    wrong = _chance(labels, MISLABELLED)
    scores = 0.5 + 0.5 * torch.rand(labels.shape, device=labels.device) - 0.2 * wrong
    hinted = ~_chance(labels[:, :1], UNHINTED)
    return torch.where(wrong, torch.randint_like(labels, classes + 1), labels), scores * hinted


def _chance(like: Tensor, share: float) -> Tensor:
    return torch.rand(like.shape, device=like.device) < share


@torch.no_grad()
def _occurrences(
    objects: ObjectClassifier, samples: Sequence[Sample], predicates: int, rng: np.random.Generator
) -> Iterator[tuple[int, Array]]:
    """Each object's class and its input to the O-ODE, with no hint of the class."""
    for group in batches.grouped(samples, 8, rng):
        batch = batches.batch(group, predicates, 1, rng, objects.dictionary.device)
        assert batch.maps is not None
        features = objects.features(
            batch.maps, batch.boxes, batch.labels, batch.boxes.new_zeros(batch.labels.shape)
        )
        yield from zip(batch.labels.flatten().tolist(), features.flatten(0, 1).cpu().numpy(), strict=True)
