"""How well a segmenter's masks match a COCO data set's."""

import contextlib
import io
from typing import Any

import msgspec
import numpy as np
from PIL import Image

from scenemem.io.coco import Coco
from scenemem.io.text import blaming
from scenemem.model.categories import normalize_category
from scenemem.model.errors import InputError
from scenemem.perception.batching import BatchSegmenter
from scenemem.perception.detectron import with_detectron2
from scenemem.perception.mask_rcnn import DEFAULT_THRESHOLD

AP_THRESHOLD = 0.05  # load a segmenter with this to measure its AP, as COCO's entrants do


def score_segmenter(segmenter: BatchSegmenter, coco: Coco) -> dict[str, Any]:
    """COCO's mask `ap` and `ap50`, and `precision` and `recall` at a score of 0.5 and an IoU of 0.5.

    Only categories in the segmenter's vocabulary count. `categories` has the figures of each.
    """
    known, counts = segmenter.vocabulary, coco.counts()
    ids = {normalize_category(item.name): item.id for item in coco.categories}
    ids = {name: id for name, id in ids.items() if known is None or name in known}
    if not any(counts[item.name] for item in coco.categories if item.id in ids.values()):
        raise InputError("the data set has no mask of a category that the segmenter knows")
    judge = _judged(coco, _results(segmenter, coco, ids), sorted(ids.values()))
    by_category = {name: _figures(judge, [id]) for name, id in ids.items()}
    return _figures(judge, list(ids.values())) | {"images": len(coco.images), "categories": by_category}


def _results(segmenter: BatchSegmenter, coco: Coco, ids: dict[str, int]) -> list[dict[str, Any]]:
    encode, results = with_detectron2("pycocotools.mask").encode, []
    for picture in coco.images:
        with blaming(picture.file_name), Image.open(picture.file_name) as image:
            color = np.asarray(image.convert("RGB"))
        (found,) = segmenter.detect([color])
        if len(found) and found.masks is None:
            raise InputError("this segmenter gives boxes, and only masks are scored")
        masks = () if found.masks is None else found.masks
        for name, mask, score in zip(found.categories, masks, found.scores, strict=True):
            if name in ids:
                shape = {"segmentation": encode(np.asfortranarray(mask, np.uint8)), "area": mask.sum()}
                results.append(shape | {"image_id": picture.id, "category_id": ids[name], "score": score})
    return results


def _judged(coco: Coco, results: list[dict[str, Any]], ids: list[int]) -> Any:
    def indexed(annotations: list[dict[str, Any]]) -> Any:
        # From 1, since the evaluator takes id 0 for no match.
        numbered = [annotation | {"id": id} for id, annotation in enumerate(annotations, 1)]
        index = with_detectron2("pycocotools.coco").COCO()
        index.dataset = plain | {"annotations": numbered}
        index.createIndex()
        return index

    plain = msgspec.to_builtins(coco)
    with contextlib.redirect_stdout(io.StringIO()):  # pycocotools prints its progress
        evaluator = with_detectron2("pycocotools.cocoeval").COCOeval
        judge = evaluator(indexed(plain["annotations"]), indexed(results), "segm")
        judge.params.catIds, judge.params.areaRng = ids, judge.params.areaRng[:1]  # all sizes together
        judge.evaluate()
        judge.accumulate()
    return judge


def _figures(judge: Any, ids: list[int]) -> dict[str, Any]:
    """None for a share of nothing."""
    curves = judge.eval["precision"][:, :, np.isin(judge.params.catIds, ids), 0, -1]
    right = kept = true = 0
    for image in judge.evalImgs:
        if image is not None and image["category_id"] in ids:
            counted = (np.array(image["dtScores"]) >= DEFAULT_THRESHOLD) & (image["dtIgnore"][0] == 0)
            right += int(np.count_nonzero(image["dtMatches"][0][counted]))
            kept += int(counted.sum())
            true += int(np.count_nonzero(image["gtIgnore"] == 0))
    return {
        "ap": float(curves[curves >= 0].mean()) if true else None,
        "ap50": float(curves[0][curves[0] >= 0].mean()) if true else None,
        "precision": right / kept if kept else None,
        "recall": right / true if true else None,
        "masks": true,
    }
