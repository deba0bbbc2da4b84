"""One frame's detections on disk: `N.json` names them, and the pixel values of `N.png` place them."""

from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from scenemem.io.images import read_pixels, require_whole
from scenemem.io.text import blaming, read_json
from scenemem.model.arrays import Array
from scenemem.model.detections import MAX_DETECTIONS, Detections
from scenemem.model.errors import InputError


class _Found(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    label: str
    value: int | list[int] | None = None  # masks that overlap share the values of their common parts
    box: tuple[float, float, float, float] | None = None
    score: float = 1.0
    id: str | int | None = None
    embedding: list[float] | None = None


class _Labels(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    detections: list[_Found]
    vocabulary: list[str] | None = None


def check_detections(path: Path) -> None:
    """Refuse what `read_detections` would, short of decoding the image."""
    labels = _read_labels(path)
    masked = _has_masks(labels)
    if masked:
        require_whole(path.with_suffix(".png"))
    _detections(path, labels, np.zeros((len(labels.detections), 1, 1), bool) if masked else None)


def read_detections(path: Path) -> Detections:
    labels = _read_labels(path)
    if not _has_masks(labels):
        return _detections(path, labels, None)
    image = read_pixels(path.with_suffix(".png"))
    if image.ndim != 2:
        raise InputError(f"{path.with_suffix('.png')} must have one channel or a palette, not colours")
    masks = np.zeros((len(labels.detections), *image.shape), bool)
    for mask, found in zip(masks, labels.detections, strict=True):
        for value in found.value if isinstance(found.value, list) else [found.value]:
            mask |= image == value
    return _detections(path, labels, masks)


def write_detections(path: Path, detections: Detections) -> None:
    found = [
        _Found(label, score=float(score))
        for label, score in zip(detections.labels, detections.scores, strict=True)
    ]
    if detections.masks is not None:
        image, values = _flattened(detections.masks)
        Image.fromarray(image).save(path.with_suffix(".png"), optimize=True)
    for index, item in enumerate(found):
        if detections.masks is not None:
            item.value = values[index][0] if len(values[index]) == 1 else values[index]
        if detections.boxes is not None:
            item.box = tuple(detections.boxes[index].tolist())
        if detections.ids is not None:
            item.id = detections.ids[index]
        if detections.embeddings is not None:
            item.embedding = detections.embeddings[index].tolist()
    vocabulary = None if detections.vocabulary is None else sorted(detections.vocabulary)
    path.write_bytes(msgspec.json.encode(_Labels(found, vocabulary)) + b"\n")


def _read_labels(path: Path) -> _Labels:
    labels = read_json(path, _Labels)
    if len(labels.detections) > MAX_DETECTIONS:
        raise InputError(
            f"{path}: a frame may have {MAX_DETECTIONS} detections, got {len(labels.detections)}"
        )
    for key in ("value", "box", "embedding"):
        if len({getattr(found, key) is None for found in labels.detections}) > 1:
            raise InputError(f"{path}: either all detections have a '{key}' or none has")
    return labels


def _has_masks(labels: _Labels) -> bool:
    return any(found.value is not None for found in labels.detections)


def _detections(path: Path, labels: _Labels, masks: Array | None) -> Detections:
    found = labels.detections
    with blaming(path):
        return Detections(
            masks,
            [item.label for item in found],
            [item.score for item in found],
            boxes=[item.box for item in found if item.box] or None,
            ids=[item.id for item in found] if any(item.id is not None for item in found) else None,
            vocabulary=labels.vocabulary,
            embeddings=[item.embedding for item in found if item.embedding] or None,
        )


def _flattened(masks: Array) -> tuple[Array, list[list[int]]]:
    """An image with one value for each combination of masks (0 for none), and each mask's values."""
    image = np.zeros(masks.shape[1:], np.int64)
    for mask in masks:
        image[mask] = np.unique(image[mask], return_inverse=True)[1] + image.max() + 1
    used = np.union1d(image, [0])
    if len(used) > 2**16:
        raise InputError(f"the masks overlap in {len(used):,} ways, and an image holds {2**16:,}")
    image = np.searchsorted(used, image).astype(np.uint8 if len(used) <= 2**8 else np.uint16)
    return image, [np.unique(image[mask]).tolist() for mask in masks]
