"""OWL-ViT and OWLv2, which find what a list of words names."""

from collections.abc import Sequence
from typing import Any

from scenemem.model.arrays import Array
from scenemem.model.categories import normalize_categories
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError, require
from scenemem.perception.batching import BatchSegmenter
from scenemem.perception.duplicates import drop_duplicate_boxes
from scenemem.perception.pretrained import load_model, load_processor
from scenemem.perception.sam import BoxRefiner

DEFAULT_PROMPTED = "google/owlvit-base-patch32"
PROMPTED_TYPES = frozenset({"owlvit", "owlv2"})
DEFAULT_THRESHOLD = 0.1  # Transformers' own; these models score low even when right
TEMPLATE = "a photo of a {}"  # as on the models' cards
MAX_BOXES = 300  # the best of an image's; OWLv2 gives thousands


def load_prompted(
    name: str, prompts: Sequence[str], threshold: float | None, device: Any, refiner: BoxRefiner | None
) -> "PromptedSegmenter":
    categories = normalize_categories("prompts", prompts)
    model = load_model(name, "AutoModelForZeroShotObjectDetection", device)
    threshold = DEFAULT_THRESHOLD if threshold is None else threshold
    return PromptedSegmenter(model, load_processor(name, "AutoProcessor"), categories, threshold, refiner)


class PromptedSegmenter(BatchSegmenter):
    """The prompts are encoded once, so a long list costs a frame almost nothing."""

    def __init__(
        self, model: Any, processor: Any, categories: list[str], threshold: float, refiner: BoxRefiner | None
    ) -> None:
        self._model, self._processor, self._refiner = model, processor, refiner
        self._categories, self._threshold = categories, threshold
        self._queries = self._encoded(categories)
        self.vocabulary = frozenset(categories)

    def detect(self, images: list[Array]) -> list[Detections]:
        model, processor = self._model, self._processor.image_processor
        with require("torch", "vision").inference_mode():
            inputs = processor(images=images, input_data_format="channels_last", return_tensors="pt")
            grid = model.image_embedder(inputs["pixel_values"].to(model.device))[0]
            patches = grid.flatten(1, 2)
            outputs = require("transformers.utils", "vision").ModelOutput(
                logits=model.class_predictor(patches, self._queries.expand(len(images), -1, -1))[0],
                pred_boxes=model.box_predictor(patches, grid),
            )
            sizes = [image.shape[:2] for image in images]
            results = processor.post_process_object_detection(outputs, self._threshold, sizes)
        found = [self._detections(result) for result in results]
        return found if self._refiner is None else list(map(self._refiner, images, found))

    def _encoded(self, categories: list[str]) -> Any:
        tokenizer, most = self._processor.tokenizer, self._model.config.text_config.max_position_embeddings
        texts = [TEMPLATE.format(category) for category in categories]
        for category, text in zip(categories, texts, strict=True):
            if len(tokenizer(text, verbose=False)["input_ids"]) > most:
                raise InputError(f"the prompt {category!r} is too long for the model; use a few words")
        tokens = tokenizer(texts, padding=True, return_tensors="pt").to(self._model.device)
        clip = getattr(self._model, self._model.config.model_type)
        with require("torch", "vision").inference_mode():
            pooled = clip.text_model(tokens["input_ids"], tokens["attention_mask"]).pooler_output
            return clip.text_projection(pooled)

    def _detections(self, result: dict[str, Any]) -> Detections:
        best = result["scores"].argsort(descending=True)[:MAX_BOXES]
        kept = {name: result[name][best] for name in ("scores", "labels", "boxes")}
        return drop_duplicate_boxes(Detections.from_transformers(kept, self._categories))
