"""A COCO data set as seeded batches for Detectron2."""

import hashlib
import warnings
from collections import defaultdict
from typing import Any

import msgspec
import numpy as np

from scenemem.io.coco import Annotation, Coco, Runs
from scenemem.perception.detectron import detectron2, explaining, with_detectron2


class Batches:
    """`batches[step]` depends on the seed and the step alone, so a resumed run sees what it would have."""

    def __init__(self, coco: Coco, config: Any, size: int, seed: int) -> None:
        self._records, self._size, self._seed = _records(coco), size, seed
        self._mapper = detectron2("data").DatasetMapper(config, is_train=True)

    def __getitem__(self, step: int) -> list[dict[str, Any]]:
        count, batch = len(self._records), []
        # Detectron2's augmentations draw from NumPy's global generator.
        outer = np.random.get_state()  # noqa: NPY002
        np.random.seed([self._seed, step])  # noqa: NPY002
        try:
            for drawn in range(step * self._size, (step + 1) * self._size):
                order = np.random.default_rng([self._seed, drawn // count]).permutation(count)
                record = self._records[order[drawn % count]]
                with explaining(f"cannot use {record['file_name']}"), warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "The given NumPy array is not writable")
                    batch.append(self._mapper(record))
        finally:
            np.random.set_state(outer)  # noqa: NPY002
        return batch


def class_names(coco: Coco) -> list[str]:
    """Only those with examples: a memory doubts what a detector could name and does not find."""
    return [name for name, count in coco.counts().items() if count]


def fingerprint(coco: Coco) -> str:
    """The same for a copy of the data set in another folder."""
    return hashlib.sha256(msgspec.json.encode([coco.categories, coco.annotations])).hexdigest()[:16]


def _records(coco: Coco) -> list[dict[str, Any]]:
    """Detectron2's data set format. Like its own trainer, this leaves out images with nothing in them."""
    names, mode = class_names(coco), detectron2("structures").BoxMode.XYWH_ABS
    numbers = {item.id: names.index(item.name) for item in coco.categories if item.name in names}
    by_image = defaultdict(list)
    for item in coco.annotations:
        place = {"bbox": item.bbox, "bbox_mode": mode, "segmentation": _mask(item)}
        by_image[item.image_id].append(
            place | {"category_id": numbers[item.category_id], "iscrowd": item.iscrowd}
        )
    return [
        msgspec.structs.asdict(picture) | {"annotations": by_image[picture.id]}
        for picture in coco.images
        if picture.id in by_image
    ]


def _mask(annotation: Annotation) -> Any:
    mask = annotation.segmentation
    if not isinstance(mask, Runs):
        return mask
    runs = {"size": list(mask.size), "counts": mask.counts}
    if isinstance(mask.counts, str):
        return runs
    return with_detectron2("pycocotools.mask").frPyObjects(runs, *mask.size)
