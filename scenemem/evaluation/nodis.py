"""The benchmark of NODIS: PredCls, SGCls and SGGen on labelled images."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from scenemem.evaluation.nodis_recall import RANKS, Recall, ranks
from scenemem.io.images import read_pixels
from scenemem.learning.nodis.backbone import FasterRcnn
from scenemem.learning.nodis.examples import Example, Labelled, Triple, as_labelled
from scenemem.learning.nodis.predictor import Labels, Nodis, Prediction
from scenemem.learning.training import progress
from scenemem.model.arrays import Array
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError

TASKS = ("predcls", "sgcls", "sggen")


def evaluate(
    model: Nodis,
    examples: Sequence[Example],
    *,
    labels: Labels = "ode",
    detector: Callable[[Array], Detections] | None = None,
    cache: Path | None = None,
) -> dict[str, Any]:
    """A task is None if it cannot be run: SGCls needs weights that read pixels, and SGGen detections too.

    Those come from `detector`, or else from the data, or else from a Faster R-CNN backbone.
    """
    backbone = model.backbone
    if backbone is None and detector is not None:
        raise InputError("these weights were trained without pixels, so no detector's boxes are scored")
    scored = [each for each in examples if backbone is None or each.image]
    if not scored:
        raise InputError(f"these weights read pixels, and none of the {len(examples)} images has a file")
    recalls: defaultdict[str, Recall] = defaultdict(Recall)
    right = named = 0
    with progress("images", len(scored)) as advance:
        for example in scored:
            predictions = _predictions(model, example, labels, detector, cache)
            for task, prediction in predictions.items():
                guesses = ranked(prediction, model.architecture.predicates)[: max(RANKS)]
                found = ranks(example.objects, example.triples, prediction.objects, guesses)
                recalls[task].add(example.triples, found)
            given = predictions["predcls"]
            said = {
                (given.kept[s], p, given.kept[o]) for s, p, o in ranked(given, model.architecture.predicates)
            }
            right += sum(triple in said for triple in example.triples)
            if seen := predictions.get("sgcls"):
                named += sum(
                    example.objects[n].label == o.label for n, o in zip(seen.kept, seen.objects, strict=True)
                )
            advance()
    triples = sum(len(each.triples) for each in scored)
    return {
        "predicate_accuracy": right / triples,
        "object_accuracy": named / sum(len(each.objects) for each in scored) if backbone else None,
        **{task: recalls[task].figures() if task in recalls else None for task in TASKS},
        "images": len(scored),
        "images_without_file": len(examples) - len(scored),
        "triples": triples,
    }


def ranked(prediction: Prediction, predicates: Sequence[str]) -> list[Triple]:
    """Each pair's likeliest predicate, by the product of its probability and its ends' scores."""
    scores = np.array([each.score for each in prediction.objects])
    sure, best = prediction.probabilities.max(1), prediction.probabilities.argmax(1).tolist()
    pairs, order = (
        prediction.pairs.tolist(),
        np.argsort(-sure * scores[prediction.pairs].prod(1), kind="stable"),
    )
    return [Triple(pairs[n][0], predicates[best[n]], pairs[n][1]) for n in order]


def _predictions(
    model: Nodis,
    example: Example,
    labels: Labels,
    detector: Callable[[Array], Detections] | None,
    cache: Path | None,
) -> dict[str, Prediction]:
    """The network is given every pair of boxes, and is never told which are labelled."""
    if (backbone := model.backbone) is None:
        return {"predcls": model.predict(example.objects, None)}
    image = read_pixels(Path(str(example.image)), "RGB")
    maps = torch.from_numpy(np.load(backbone.cached(image, cache))).float() if cache else backbone(image)
    nameless = [Labelled("", each.box, 0.0) for each in example.objects]
    predictions = {
        "predcls": model.predict(example.objects, image, "given", maps),
        "sgcls": model.predict(nameless, image, labels, maps),
    }
    if detector is None and example.detected is None and isinstance(backbone, FasterRcnn):
        detector = backbone.detect
    if (detected := as_labelled(detector(image)) if detector else example.detected) is not None:
        predictions["sggen"] = model.predict(detected, image, labels, maps)
    return predictions
