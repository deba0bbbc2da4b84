"""Boxes become masks, by a Segment Anything model."""

from typing import Any

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError, require
from scenemem.perception.pretrained import load_config, load_model, load_processor

DEFAULT_REFINER = "facebook/sam2.1-hiera-tiny"

# The image processor and the model that take box prompts, by the checkpoint's model type.
_CLASSES = {
    "sam": ("SamProcessor", "SamModel"),
    "sam2": ("Sam2Processor", "Sam2Model"),
    "sam2_video": ("Sam2Processor", "Sam2Model"),
}


class BoxRefiner:
    def __init__(self, name: str, device: Any) -> None:
        kind = load_config(name).model_type
        if kind not in _CLASSES:
            raise InputError(f"refine needs a SAM or SAM 2 model, but {name!r} is a {kind} model")
        processor, model = _CLASSES[kind]
        self._processor = load_processor(name, processor)
        self._model = load_model(name, model, device)

    def __call__(self, image: Array, detections: Detections) -> Detections:
        if detections.boxes is None:
            return detections
        torch = require("torch", "vision")
        inputs = self._processor(
            images=image,
            input_boxes=[detections.boxes.tolist()],
            input_data_format="channels_last",
            return_tensors="pt",
        )
        with torch.inference_mode():
            logits = self._model(
                pixel_values=inputs["pixel_values"].to(self._model.device),
                input_boxes=inputs["input_boxes"].to(self._model.device, torch.float32),
                multimask_output=False,
            ).pred_masks
            # SAM pads its input, so it needs the size before padding too; SAM 2 does not.
            sizes = [inputs[key] for key in ("original_sizes", "reshaped_input_sizes") if key in inputs]
            masks = self._processor.post_process_masks(logits, *sizes)[0]
        return Detections(
            np.asarray(masks.cpu()),
            detections.labels,
            detections.scores,
            boxes=detections.boxes,
            vocabulary=detections.vocabulary,
        )
