"""`load_segmenter`, and Hugging Face detection and instance segmentation models as segmenters."""

import inspect
import os
from collections.abc import Sequence
from numbers import Real
from typing import Any, Literal

from scenemem.model.arrays import Array
from scenemem.model.converters import PLACEHOLDERS
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError, require
from scenemem.perception.batching import BatchSegmenter
from scenemem.perception.detectron import is_detectron
from scenemem.perception.duplicates import drop_duplicate_boxes
from scenemem.perception.folding import streamlined
from scenemem.perception.mask_rcnn import load_mask_rcnn
from scenemem.perception.pretrained import load_config, load_model, load_processor, pick_device
from scenemem.perception.prompted import DEFAULT_PROMPTED, PROMPTED_TYPES, load_prompted
from scenemem.perception.sam import DEFAULT_REFINER, BoxRefiner

DEFAULT_SEGMENTER = "facebook/detr-resnet-50"
DEFAULT_THRESHOLD = 0.5  # Transformers' own
# These score by a softmax, which gives even doubtful boxes 0.7 or 0.8.
THRESHOLD_BY_MODEL_TYPE = {"detr": 0.9, "yolos": 0.9}
DEFAULT_IMAGE_SIZE = 640  # pixels on the shorter side; at 480, DETR's boxes differ from those at its own 800

_DETECTION = "AutoModelForObjectDetection"
# Transformers' auto classes, each with its table from model type to architecture.
_TASKS = {
    _DETECTION: "MODEL_FOR_OBJECT_DETECTION_MAPPING_NAMES",
    "AutoModelForUniversalSegmentation": "MODEL_FOR_UNIVERSAL_SEGMENTATION_MAPPING_NAMES",
    "AutoModelForInstanceSegmentation": "MODEL_FOR_INSTANCE_SEGMENTATION_MAPPING_NAMES",
}
_NEED_PROMPTS = frozenset({"oneformer", "videomt"})  # a task in words, or a video


def load_segmenter(
    name: str | os.PathLike[str] | None = None,
    *,
    prompts: Sequence[str] | None = None,
    weights: str | os.PathLike[str] | None = None,
    classes: Sequence[str] | None = None,
    refine: bool | str = False,
    threshold: float | None = None,
    device: str | None = None,
    image_size: int | Literal["auto"] | None = "auto",
) -> BatchSegmenter:
    """A callable from a frame to its `Detections`. It needs the `vision` extra, or Detectron2.

    Args:
        name: a Hugging Face name or folder; or Detectron2's model-zoo name, config file or trained folder.
            By default DETR, or OWL-ViT if there are prompts.
        prompts: the categories that a text-prompted detector is to look for.
        weights: for Detectron2, in place of those that `name` has.
        classes: for Detectron2, the class names in order, where `name` does not tell them.
        refine: turn a Hugging Face model's boxes into masks with SAM 2.1, or with the SAM model so named.
        threshold: the lowest score that is kept; by default 0.9 for DETR and YOLOS, 0.1 for OWL, else 0.5.
        device: a Torch device; CUDA if there is one, else the CPU.
        image_size: pixels on the shorter side, for models that take any size. None is the model's own;
            `auto` is that for Detectron2, and 640 for the others.
    """
    name = default_name(prompts) if name is None else name
    if not isinstance(name, str | os.PathLike) or not os.fspath(name).strip():
        raise InputError(f"a segmenter's name must be a model's name or a folder, got {name!r}")
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise InputError(f"threshold must be from 0 to 1, got {threshold!r}")
    if image_size not in (None, "auto") and not (isinstance(image_size, int) and 32 <= image_size <= 4096):
        raise InputError(f"image_size must be from 32 to 4096 pixels, got {image_size!r}")
    name = os.path.expanduser(name)  # noqa: PTH111 (Path would respell a name)
    if is_detectron(name):
        if refine or prompts is not None:
            raise InputError(f"{name!r} is a Detectron2 model, which takes neither refine nor prompts")
        size = None if image_size == "auto" else image_size
        return load_mask_rcnn(
            name, weights=weights, classes=classes, threshold=threshold, device=device, image_size=size
        )
    if weights is not None or classes is not None:
        raise InputError(f"weights and classes go with a Detectron2 config or zoo name, and not {name!r}")
    size = DEFAULT_IMAGE_SIZE if image_size == "auto" else image_size
    return _load_transformer(name, prompts, refine, threshold, pick_device(device), size)


def default_name(prompts: Sequence[str] | None) -> str:
    return DEFAULT_SEGMENTER if prompts is None else DEFAULT_PROMPTED


def _load_transformer(
    name: str,
    prompts: Sequence[str] | None,
    refine: bool | str,
    threshold: float | None,
    device: Any,
    image_size: int | None,
) -> BatchSegmenter:
    config = load_config(name)
    prompted = config.model_type in PROMPTED_TYPES
    if prompted and prompts is None:
        raise InputError(f"{name!r} must be told what to look for: pass prompts= (--prompt)")
    if prompts is not None and not prompted:
        raise InputError(f"prompts need an OWL-ViT or OWLv2 model such as {DEFAULT_PROMPTED!r}, not {name!r}")
    task = _DETECTION if prompted else _task(name, config)
    if refine and task != _DETECTION:
        raise InputError(f"refine turns boxes into masks, but {name!r} gives masks already")
    refiner = BoxRefiner(DEFAULT_REFINER if refine is True else str(refine), device) if refine else None
    if prompts is not None:
        return load_prompted(name, prompts, threshold, device, refiner)
    if threshold is None:
        threshold = THRESHOLD_BY_MODEL_TYPE.get(config.model_type, DEFAULT_THRESHOLD)
    model, processor = load_model(name, task, device), load_processor(name, "AutoImageProcessor")
    return ModelSegmenter(streamlined(model), processor, task == _DETECTION, threshold, image_size, refiner)


class ModelSegmenter(BatchSegmenter):
    """A Transformers model with classes of its own."""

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

    def detect(self, images: list[Array]) -> list[Detections]:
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
