"""Frozen feature maps of an image: a timm model's, or those of torchvision's Faster R-CNN."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from scenemem.learning.files import replacing
from scenemem.learning.nodis.settings import FASTER_RCNN
from scenemem.model.arrays import Array
from scenemem.model.converters import PLACEHOLDERS
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError, MissingExtra, require

STRIDE = 16  # pixels a cell, as in the paper's detector
PYRAMID_LEVEL = "2"  # the one with that stride
LEAST_SCORE = 0.2  # of Faster R-CNN's boxes; recall wants doubtful ones too


class Backbone:
    """Called with (H, W, 3) RGB bytes, it gives (channels, rows, columns) of the image made square."""

    def __init__(self, name: str, size: int, model: Any, mean: Any, spread: Any) -> None:
        self.name, self.size, self.model = name, size, model.eval().requires_grad_(False)
        self._mean, self._spread = (torch.tensor(values)[:, None, None] for values in (mean, spread))

    @torch.no_grad()
    def __call__(self, image: Array) -> Tensor:
        pixels = (self._square(image) - self._mean) / self._spread
        return self._maps(pixels[None].to(next(self.model.parameters()).device))[0]

    def cached(self, image: Array, folder: Path) -> Path:
        """A file with the image's feature map, which is computed once."""
        key = hashlib.sha256(f"{self.name} {self.size} {image.shape}".encode() + image.tobytes())
        path = folder / "features" / f"{key.hexdigest()[:32]}.npy"
        if not path.exists():
            with replacing(path) as draft, draft.open("wb") as file:
                np.save(file, self(image).half().cpu().numpy())
        return path

    def _maps(self, pixels: Tensor) -> Tensor:
        return self.model(pixels)[-1]

    def _square(self, image: Array) -> Tensor:
        resized = Image.fromarray(image).resize((self.size, self.size), Image.Resampling.BILINEAR)
        return torch.from_numpy(np.array(resized)).permute(2, 0, 1) / 255


class FasterRcnn(Backbone):
    """Any of torchvision's with a feature pyramid. It also proposes boxes, named by `classes`."""

    def __init__(self, name: str, size: int, model: Any, classes: list[str]) -> None:
        super().__init__(name, size, model, model.transform.image_mean, model.transform.image_std)
        model.transform.min_size, model.transform.max_size = (size,), size
        self.classes = classes

    @torch.no_grad()
    def detect(self, image: Array) -> Detections:
        found = self.model([self._square(image).to(next(self.model.parameters()).device)])[0]
        height, width = image.shape[:2]
        boxes = found["boxes"].cpu().numpy() * np.array([width, height] * 2) / self.size
        labels = [self.classes[number] for number in found["labels"].tolist()]
        detections = Detections.from_boxes(boxes, labels, found["scores"])
        return detections.select([name not in PLACEHOLDERS for name in detections.categories])

    def _maps(self, pixels: Tensor) -> Tensor:
        return self.model.backbone(pixels)[PYRAMID_LEVEL]


def load_backbone(name: str, size: int, device: torch.device) -> Backbone:
    """`name` is `fasterrcnn_resnet50_fpn` or its `_v2`, or a timm model on Hugging Face."""
    try:
        backbone = _faster_rcnn(name, size) if name.startswith(FASTER_RCNN) else _timm(name, size)
    except MissingExtra:
        raise
    except Exception as error:  # the hub client, urllib, timm and torch share no base class
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot load the backbone {name!r}: {cause}") from error
    backbone.model.to(device)
    return backbone


def _faster_rcnn(name: str, size: int) -> Backbone:
    models = require("torchvision.models", "learn")
    weights = models.get_model_weights(name).DEFAULT
    model = models.get_model(name, weights=weights, box_score_thresh=LEAST_SCORE)
    return FasterRcnn(name, size, model, weights.meta["categories"])


def _timm(name: str, size: int) -> Backbone:
    timm = require("timm", "learn")
    with torch.random.fork_rng(devices=[]):
        # Stage n has a stride of 2 ** (n + 1); the stages after it are not run.
        stage = STRIDE.bit_length() - 2
        model = timm.create_model(f"hf-hub:{name}", pretrained=True, features_only=True, out_indices=(stage,))
    return Backbone(name, size, model, model.pretrained_cfg["mean"], model.pretrained_cfg["std"])
