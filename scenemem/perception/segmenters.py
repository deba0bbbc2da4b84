"""Hugging Face detection and instance segmentation models as segmenters."""

import inspect
import os
from collections.abc import Iterable
from itertools import groupby
from numbers import Real
from typing import Any

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.converters import PLACEHOLDERS
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError, require
from scenemem.model.frame import Frame
from scenemem.perception.duplicates import drop_duplicate_boxes
from scenemem.perception.pretrained import load_config, load_model, load_processor, pick_device
from scenemem.perception.sam import DEFAULT_REFINER, BoxRefiner

DEFAULT_SEGMENTER = "facebook/detr-resnet-50"
DEFAULT_THRESHOLD = 0.5  # Transformers' own
# These score by a softmax, which gives even doubtful boxes 0.7 or 0.8.
THRESHOLD_BY_MODEL_TYPE = {"detr": 0.9, "yolos": 0.9}
DEFAULT_IMAGE_SIZE = 480  # pixels on the shorter side: a depth camera's own resolution
IMAGES_A_PASS = 8  # bounds the memory that a batch takes

_DETECTION = "AutoModelForObjectDetection"
# Transformers' auto classes, each with its table from model type to architecture.
_TASKS = {
    _DETECTION: "MODEL_FOR_OBJECT_DETECTION_MAPPING_NAMES",
    "AutoModelForUniversalSegmentation": "MODEL_FOR_UNIVERSAL_SEGMENTATION_MAPPING_NAMES",
    "AutoModelForInstanceSegmentation": "MODEL_FOR_INSTANCE_SEGMENTATION_MAPPING_NAMES",
}
_NEED_PROMPTS = frozenset({"oneformer", "videomt"})  # a task in words, or a video


def load_segmenter(
    name: str | os.PathLike[str] = DEFAULT_SEGMENTER,
    *,
    refine: bool | str = False,
    threshold: float | None = None,
    device: str | None = None,
    image_size: int | None = DEFAULT_IMAGE_SIZE,
) -> "ModelSegmenter":
    """A callable from a frame to its `Detections`. It needs the `vision` extra.

    Args:
        name: a Hugging Face name or a local folder, of a detection or instance segmentation model.
        refine: turn a detection model's boxes into masks with SAM 2.1, or with the SAM model so named.
        threshold: the lowest score that is kept; by default 0.9 for DETR and YOLOS, else 0.5.
        device: a Torch device; CUDA if there is one, else the CPU.
        image_size: pixels on the shorter side, for models that take any size. None is the model's own.
    """
    if not isinstance(name, str | os.PathLike) or not os.fspath(name).strip():
        raise InputError(f"a segmenter's name must be a Hugging Face name or a folder, got {name!r}")
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise InputError(f"threshold must be from 0 to 1, got {threshold!r}")
    if image_size is not None and not (isinstance(image_size, int) and 32 <= image_size <= 4096):
        raise InputError(f"image_size must be from 32 to 4096 pixels, got {image_size!r}")
    name, chosen = os.path.expanduser(name), pick_device(device)  # noqa: PTH111 (Path would respell a name)
    config = load_config(name)
    task = _task(name, config)
    if threshold is None:
        threshold = THRESHOLD_BY_MODEL_TYPE.get(config.model_type, DEFAULT_THRESHOLD)
    if refine and task != _DETECTION:
        raise InputError(f"refine turns boxes into masks, but {name!r} gives masks already")
    refiner = BoxRefiner(DEFAULT_REFINER if refine is True else str(refine), chosen) if refine else None
    model, processor = load_model(name, task, chosen), load_processor(name, "AutoImageProcessor")
    return ModelSegmenter(model, processor, task == _DETECTION, threshold, image_size, refiner)


class ModelSegmenter:
    """What `load_segmenter` returns. `vocabulary` is all the categories that it can name."""

    def __init__(
        self,
        model: Any,
        processor: Any,
        gives_boxes: bool,
        threshold: float,
        image_size: int | None,
        refiner: BoxRefiner | None,
    ) -> None:
        self._model, self._processor, self._refiner = model, processor, refiner
        self._gives_boxes, self._threshold = gives_boxes, threshold
        self._resize = _resize_options(processor, image_size)
        self._names = {number: name.strip() or "N/A" for number, name in model.config.id2label.items()}
        self.vocabulary = Detections.from_transformers([], self._names).vocabulary

    def __call__(self, frame: Frame, /) -> Detections:
        return self.batch([frame])[0]

    def batch(self, frames: Iterable[Frame]) -> list[Detections]:
        """The detections of each frame, several frames a pass. This is quicker on a GPU."""
        found: list[Detections] = []
        # Padding changes a model's output, so only images of one size share a pass.
        for _, same_size in groupby(map(_color, frames), key=np.shape):
            images = list(same_size)
            for start in range(0, len(images), IMAGES_A_PASS):
                found += self._detect(images[start : start + IMAGES_A_PASS])
        return found

    def _detect(self, images: list[Array]) -> list[Detections]:
        torch = require("torch", "vision")
        with torch.inference_mode():
            inputs = self._processor(
                images=images, input_data_format="channels_last", return_tensors="pt", **self._resize
            ).to(self._model.device)
            results = self._post_process(self._model(**inputs), [image.shape[:2] for image in images])
        found = [self._detections(result) for result in results]
        return found if self._refiner is None else list(map(self._refiner, images, found))

    def _post_process(self, outputs: Any, sizes: list[tuple[int, ...]]) -> list[dict[str, Any]]:
        options = {"threshold": self._threshold, "target_sizes": sizes}
        if self._gives_boxes:
            return self._processor.post_process_object_detection(outputs, **options)
        method = self._processor.post_process_instance_segmentation
        if "return_binary_maps" in inspect.signature(method).parameters:
            options["return_binary_maps"] = True  # or a table's mask would paint over the cup on it
        return method(outputs, **options)

    def _detections(self, result: dict[str, Any]) -> Detections:
        found = Detections.from_transformers(result, self._names)
        return drop_duplicate_boxes(found.select([name not in PLACEHOLDERS for name in found.categories]))


def _task(name: str, config: Any) -> str:
    """The auto class that loads this checkpoint with all of its heads."""
    tables = require("transformers.models.auto.modeling_auto", "vision")
    architectures = config.architectures or [config.model_type]
    for task, table in _TASKS.items():
        if getattr(tables, table).get(config.model_type) in architectures:
            if config.model_type in _NEED_PROMPTS:
                raise InputError(f"{name!r} needs more than an image; call it in a segmenter of your own")
            return task
    raise InputError(
        f"{name!r} is a {architectures[0]}, not a detection or instance segmentation model with its own "
        f"classes; try {DEFAULT_SEGMENTER!r}"
    )


def _resize_options(processor: Any, image_size: int | None) -> dict[str, Any]:
    """Nothing for a model that was trained at one fixed size."""
    size = dict(processor.size or {})
    shortest, longest = size.get("shortest_edge"), size.get("longest_edge")
    if image_size is None or not shortest or not longest or shortest == longest:
        return {}
    return {"size": {"shortest_edge": image_size, "longest_edge": max(longest, 2 * image_size)}}


def _color(frame: Frame) -> Array:
    if not isinstance(frame, Frame):
        raise InputError(f"a segmenter takes a Frame, got {type(frame).__name__}")
    if frame.color is None:
        raise InputError("the frame has no colour image to segment: pass color=, or pass detections")
    return frame.color
