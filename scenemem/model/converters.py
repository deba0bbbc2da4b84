"""Other libraries' results as the arguments of `Detections`. None of those libraries is imported."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scenemem.model.arrays import Array, numeric
from scenemem.model.errors import InputError

Fields = dict[str, Any]
Names = Mapping[Any, str] | Sequence[str]  # by class number or instance id

MAX_DETECTIONS = 1000
# Class lists fill their unused numbers with these.
PLACEHOLDERS = frozenset({"", "n/a", "__background__"})
# COCO lists these (plate, desk, door, ...) but has no example of them, so its models never find one.
UNLABELLED_IN_COCO = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83, 91)


def instance_image(image: ArrayLike, labels: Names, scores: Mapping[Any, float] | ArrayLike | None) -> Fields:
    """One mask for each named id that the image holds, with those ids under "ids"."""
    ids = numeric("image", image)
    if ids.ndim == 3 and ids.shape[2] == 1:
        ids = ids[:, :, 0]
    if ids.ndim != 2 or (ids.dtype.kind == "f" and (ids != np.round(ids)).any()):
        raise InputError(f"image must be whole numbers of shape (H, W), got {ids.dtype} of shape {ids.shape}")
    names = _numbered("labels", labels, first=1)
    present = [int(id) for id in np.unique(ids).tolist() if id in names]
    if not isinstance(labels, Mapping) and ids.max(initial=0) > len(names):
        raise InputError(
            f"the image holds id {ids.max():g}, but a list of {len(names)} labels names ids 1 to "
            f"{len(names)}; pass a dict from id to label"
        )
    if len(present) > MAX_DETECTIONS:
        raise InputError(f"a frame may have {MAX_DETECTIONS} detections, got {len(present)}")
    return {
        "masks": ids == np.array(present, ids.dtype)[:, None, None],
        "labels": [names[id] for id in present],
        "scores": None if scores is None else _scores_of(present, scores, list(names)),
        "ids": present,
    }


def detectron2(result: Any, class_names: Names) -> Fields:
    instances: Any = result.get("instances") if isinstance(result, Mapping) else result
    if not hasattr(instances, "pred_classes"):
        raise InputError(f"expected Detectron2 Instances with pred_classes, got {type(result).__name__}")
    names = _numbered("class_names", class_names)
    masks, boxes = getattr(instances, "pred_masks", None), getattr(instances, "pred_boxes", None)
    return {
        "masks": getattr(masks, "tensor", masks),
        "boxes": getattr(boxes, "tensor", boxes),
        "labels": _named(instances.pred_classes, names),
        "scores": getattr(instances, "scores", None),
        "vocabulary": vocabulary(names),
    }


def supervision(result: Any, class_names: Names | None) -> Fields:
    if not hasattr(result, "xyxy"):
        raise InputError(f"expected supervision Detections, got {type(result).__name__}")
    names = None if class_names is None else _numbered("class_names", class_names)
    if names is not None and result.class_id is not None:
        labels = _named(result.class_id, names)
    elif "class_name" in result.data or not len(result.xyxy):
        labels = result.data.get("class_name", [])
    else:
        raise InputError("these detections have no data['class_name']: they need class_id and class_names")
    tracks = result.tracker_id
    return {
        "masks": result.mask,
        "boxes": result.xyxy,
        "labels": labels,
        "scores": result.confidence,
        "ids": None if tracks is None else [None if id < 0 else id for id in tracks.tolist()],
        "vocabulary": None if names is None else vocabulary(names),
    }


def transformers(result: Any, id2label: Names | None) -> Fields:
    names = None if id2label is None else _numbered("id2label", id2label)
    if isinstance(result, list) and len(result) == 1 and _is_post_processed(result[0]):
        result = result[0]
    if _is_post_processed(result):
        fields = _segments(result, names) if "segments_info" in result else _boxes(result, names)
    elif isinstance(result, list) and all(isinstance(item, Mapping) and "label" in item for item in result):
        fields = _pipeline(result)
    else:
        raise InputError(
            "expected one image's result from a Transformers pipeline or post_process_* method, "
            f"got {type(result).__name__}; pass the results of a batch one by one"
        )
    return {**fields, "vocabulary": None if names is None else vocabulary(names)}


def vocabulary(names: Mapping[int, str]) -> list[str]:
    unused = UNLABELLED_IN_COCO if (names.get(12), names.get(90)) == ("street sign", "toothbrush") else ()
    return [
        name
        for number, name in names.items()
        if number not in unused and str(name).strip().lower() not in PLACEHOLDERS
    ]


def _is_post_processed(result: Any) -> bool:
    return isinstance(result, Mapping) and ("segments_info" in result or {"boxes", "scores"} <= result.keys())


def _boxes(result: Mapping, names: dict[int, str] | None) -> Fields:
    classes = result.get("text_labels") or result.get("labels")
    if classes is None:
        raise InputError("this Transformers result has no labels")
    return {
        "masks": result.get("masks"),
        "boxes": result["boxes"],
        "labels": classes if all(isinstance(name, str) for name in classes) else _named(classes, names),
        "scores": result["scores"],
    }


def _segments(result: Mapping, names: dict[int, str] | None) -> Fields:
    segments = result["segments_info"]
    if not segments:
        return {}
    if isinstance(result["segmentation"], list):
        raise InputError("run-length masks are not read: post-process without return_coco_annotation")
    image = numeric("segmentation", result["segmentation"])
    if image.ndim == 3:
        masks = image
    else:
        segments = list({segment["id"]: segment for segment in segments}.values())  # fused parts share an id
        masks = np.stack([image == segment["id"] for segment in segments])
    return {
        "masks": masks,
        "labels": _named([segment["label_id"] for segment in segments], names),
        "scores": [segment.get("score", 1.0) for segment in segments],
    }


def _pipeline(items: list[Mapping]) -> Fields:
    fields: Fields = {
        "labels": [item["label"] for item in items],
        "scores": [1.0 if item.get("score") is None else item["score"] for item in items],
    }
    if all("mask" in item for item in items):
        fields["masks"] = [np.asarray(item["mask"]) for item in items]
    elif all("box" in item for item in items):
        fields["boxes"] = [[item["box"][side] for side in ("xmin", "ymin", "xmax", "ymax")] for item in items]
    return fields


def _numbered(name: str, values: Any, first: int = 0) -> dict[int, Any]:
    if isinstance(values, Mapping):
        try:
            return {int(key): value for key, value in values.items()}  # JSON keeps numbers as text
        except (TypeError, ValueError):
            raise InputError(f"the keys of {name} must be whole numbers, got {list(values)[:3]}") from None
    if isinstance(values, str | bytes) or not isinstance(values, Sequence | np.ndarray):
        raise InputError(f"{name} must be a list or a dict, got {values!r}")
    return dict(enumerate(values, first))


def _named(classes: ArrayLike, names: dict[int, str] | None) -> list[str]:
    if names is None:
        raise InputError("this result holds class numbers: pass id2label=model.config.id2label")
    numbers = numeric("classes", classes).ravel().tolist()
    if unknown := sorted(set(numbers) - names.keys()):
        raise InputError(f"class {unknown[0]} is not among the {len(names)} class names")
    return [names[number] for number in numbers]


def _scores_of(present: list[int], scores: Mapping[Any, float] | ArrayLike, ids: list[int]) -> Array:
    if isinstance(scores, Mapping):
        by_id = _numbered("scores", scores)
    else:
        listed = numeric("scores", scores).ravel()
        if len(listed) != len(ids):
            raise InputError(f"there are {len(ids)} labels but {len(listed)} scores")
        by_id = dict(zip(ids, listed, strict=True))
    if missing := [id for id in present if id not in by_id]:
        raise InputError(f"scores has nothing for id {missing[0]}")
    return np.array([by_id[id] for id in present])
