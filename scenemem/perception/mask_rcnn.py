"""Detectron2's Mask R-CNN as a segmenter."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.categories import normalize_category
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError, require
from scenemem.perception.batching import BatchSegmenter
from scenemem.perception.detectron import (
    CLASSES_FILE,
    build_model,
    detectron2,
    explaining,
    load_weights,
    read_config,
)
from scenemem.perception.pretrained import pick_device

DEFAULT_THRESHOLD = 0.5  # as in Detectron2's demo; its configs' 0.05 is for measuring AP


def load_mask_rcnn(
    name: str,
    *,
    weights: str | os.PathLike[str] | None = None,
    classes: Sequence[str] | None = None,
    threshold: float | None = None,
    device: str | None = None,
    image_size: int | None = None,
) -> "MaskRcnnSegmenter":
    """The Detectron2 side of `load_segmenter`, which describes the arguments."""
    config, folder = read_config(name, weights)
    if config.MODEL.META_ARCHITECTURE != "GeneralizedRCNN" or config.MODEL.LOAD_PROPOSALS:
        raise InputError(f"{name!r} is not a Mask R-CNN or Faster R-CNN")
    if not config.MODEL.WEIGHTS:
        raise InputError(f"{name!r} names no weights: pass weights= (--weights)")
    names = _class_names(config, folder, classes)
    config.MODEL.ROI_HEADS.SCORE_THRESH_TEST = DEFAULT_THRESHOLD if threshold is None else float(threshold)
    if image_size is not None:
        config.INPUT.MIN_SIZE_TEST = image_size
        config.INPUT.MAX_SIZE_TEST = max(config.INPUT.MAX_SIZE_TEST, 2 * image_size)
    model = build_model(config, pick_device(device))
    if unloaded := load_weights(model, config.MODEL.WEIGHTS):
        raise InputError(
            f"the weights {config.MODEL.WEIGHTS} do not fit {name!r}: {len(unloaded)} parameters, such as "
            f"{unloaded[0]}, are missing or have another shape"
        )
    return MaskRcnnSegmenter(model, config, names)


class MaskRcnnSegmenter(BatchSegmenter):
    """A model with its weights loaded. One without a mask head gives boxes."""

    def __init__(self, model: Any, config: Any, classes: Sequence[str]) -> None:
        self._model, self._classes, self._format = model.eval(), list(classes), config.INPUT.FORMAT
        self._resize = detectron2("data.transforms").ResizeShortestEdge(
            config.INPUT.MIN_SIZE_TEST, config.INPUT.MAX_SIZE_TEST, "choice"
        )
        self.vocabulary = frozenset(map(normalize_category, classes))

    def detect(self, images: list[Array]) -> list[Detections]:
        with require("torch", "vision").no_grad(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "torch.meshgrid")
            outputs = self._model([self._input(image) for image in images])
        found = [Detections.from_detectron2(output, self._classes) for output in outputs]
        return [some if some.masks is None else some.select(some.masks.any(axis=(1, 2))) for some in found]

    def _input(self, image: Array) -> dict[str, Any]:
        resized = self._resize.get_transform(image).apply_image(image)
        channels = resized[:, :, ::-1] if self._format == "BGR" else resized
        tensor = require("torch", "vision").from_numpy(np.array(channels.transpose(2, 0, 1), order="C"))
        return {"image": tensor, "height": image.shape[0], "width": image.shape[1]}


def _class_names(config: Any, folder: Path | None, given: Sequence[str] | None) -> Sequence[str]:
    """Those given, or those in a file beside the config, or those of the data set that it names."""
    if isinstance(given, str):
        raise InputError(f"classes must be a list, got {given!r}")
    if given is not None:
        names, source = list(given), "classes"
    elif folder is not None and (folder / CLASSES_FILE).is_file():
        source = str(folder / CLASSES_FILE)
        with explaining(f"cannot read {source}"):
            names = [line.strip() for line in Path(source).read_text("utf-8-sig").strip().splitlines()]
    else:
        dataset = next(iter(config.DATASETS.TRAIN), "unnamed")
        names = detectron2("data").MetadataCatalog.get(dataset).get("thing_classes", [])
        source = f"its data set {dataset!r}"
    if len(names) != (count := config.MODEL.ROI_HEADS.NUM_CLASSES):
        raise InputError(
            f"the model has {count} classes, but {source} names {len(names)}; list them in order in "
            f"{CLASSES_FILE} beside the config, one a line, or pass classes="
        )
    return names
