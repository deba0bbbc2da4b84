"""What a detector found in one frame."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from scenemem.model import converters, thor
from scenemem.model.arrays import Array, finite, numeric
from scenemem.model.categories import normalize_category
from scenemem.model.converters import MAX_DETECTIONS, Names
from scenemem.model.cutouts import Cutouts, cut_out
from scenemem.model.errors import InputError


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Detections:
    """N labelled masks, or N labelled boxes whose objects are cut out by depth. N may be 0.

    Args:
        masks: (N, H, W), true or non-zero on the object. They may overlap.
        labels: N free-text names. `categories` holds them as they are stored.
        scores: N values from 0 to 1; all 1 by default.
        boxes: (N, 4) pixels as x1, y1, x2, y2, in place of masks.
        ids: N instance ids from a tracker or simulator, None where there is none.
            An id must always mean the same thing.
        vocabulary: all that this detector can name. It neither outvotes nor erases anything else.
        embeddings: (N, D) appearance vectors.
    """

    cutouts: Cutouts | None
    labels: tuple[str, ...]
    categories: tuple[str, ...]
    scores: Array
    boxes: Array | None
    ids: tuple[str | None, ...] | None
    vocabulary: frozenset[str] | None
    embeddings: Array | None

    def __init__(
        self,
        masks: ArrayLike | None = None,
        labels: Sequence[str] = (),
        scores: ArrayLike | None = None,
        *,
        boxes: ArrayLike | None = None,
        ids: Sequence[Hashable | None] | None = None,
        vocabulary: Iterable[str] | None = None,
        embeddings: ArrayLike | None = None,
    ) -> None:
        if isinstance(labels, Set | Mapping):
            raise InputError(f"labels must be a list in order of the masks, got a {type(labels).__name__}")
        labels = _listed("labels", labels)
        count = len(labels)
        if count > MAX_DETECTIONS:
            raise InputError(f"a frame may have {MAX_DETECTIONS} detections, got {count}")
        if masks is None and boxes is None and count:
            raise InputError("detections need masks or boxes")
        categories = tuple(map(normalize_category, labels))
        vars(self).update(
            cutouts=None if masks is None else _masks(masks, count),
            labels=tuple(map(str, labels)),
            categories=categories,
            scores=np.ones(count) if scores is None else _scores(scores, count),
            boxes=None if boxes is None else _boxes(boxes, count),
            ids=None if ids is None else _ids(ids, count),
            vocabulary=None
            if vocabulary is None
            else frozenset(map(normalize_category, _listed("vocabulary", vocabulary))).union(categories),
            embeddings=None if embeddings is None else _embeddings(embeddings, count),
        )

    @cached_property
    def masks(self) -> Array | None:
        """(N, H, W) booleans, read-only; None where there are only boxes."""
        return None if self.cutouts is None else self.cutouts.whole()

    @classmethod
    def from_boxes(
        cls, boxes: ArrayLike, labels: Sequence[str], scores: ArrayLike | None = None, **options: Any
    ) -> Self:
        """(N, 4) pixels as x1, y1, x2, y2. `options` are `ids`, `vocabulary` and `embeddings`."""
        return cls(None, labels, scores, boxes=boxes, **options)

    @classmethod
    def from_instance_image(
        cls,
        image: ArrayLike,
        labels: Names,
        scores: Mapping[Any, float] | ArrayLike | None = None,
        *,
        tracked: bool = False,
        vocabulary: Iterable[str] | None = None,
    ) -> Self:
        """An (H, W) image of instance ids. Detections come in the order of their ids.

        Args:
            labels: a dict from id to label, whose missing ids are background; or a list for ids 1, 2, ...
            scores: a dict by id, or a list in the order of `labels`.
            tracked: whether an id means the same thing in every frame, as in a simulator.
        """
        fields = converters.instance_image(image, labels, scores)
        return cls(**{**fields, "ids": fields["ids"] if tracked else None}, vocabulary=vocabulary)

    @classmethod
    def from_detectron2(cls, result: Any, class_names: Names) -> Self:
        """A predictor's output or its `Instances`, with the metadata's `thing_classes`."""
        return cls(**converters.detectron2(result, class_names))

    @classmethod
    def from_transformers(cls, result: Any, id2label: Names | None = None) -> Self:
        """One image's result from a pipeline, or from a `post_process_*` method with `target_sizes`."""
        return cls(**converters.transformers(result, id2label))

    @classmethod
    def from_supervision(cls, result: Any, class_names: Names | None = None) -> Self:
        """`supervision.Detections`, named by `class_names` or else by its `data["class_name"]`."""
        return cls(**converters.supervision(result, class_names))

    @classmethod
    def from_thor(cls, event: Any) -> Self:
        """An AI2-THOR event's instance masks, less floor and walls. `ids` are its `objectId`s."""
        return cls(**thor.detection_fields(event))

    def select(self, which: ArrayLike) -> Self:
        """Some of the detections, by index or by N booleans: `found.select(found.scores > 0.8)`."""
        chosen = numeric("which", which)
        try:
            rows = np.arange(len(self))[chosen.ravel() if chosen.size else []]
        except IndexError as error:
            raise InputError(f"cannot select from {len(self)} detections: {error}") from None
        return type(self)(
            None if self.masks is None else self.masks[rows],
            [self.labels[row] for row in rows],
            self.scores[rows],
            boxes=None if self.boxes is None else self.boxes[rows],
            ids=None if self.ids is None else [self.ids[row] for row in rows],
            vocabulary=self.vocabulary,
            embeddings=None if self.embeddings is None else self.embeddings[rows],
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        found = ", ".join(
            f"{label} {score:.2f}" for label, score in zip(self.labels, self.scores, strict=True)
        )
        return f"Detections({found})"


def _listed(name: str, values: Iterable) -> tuple:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(f"{name} must be a list, got {values!r}")
    return tuple(values.tolist() if hasattr(values, "tolist") else values)


def _same_count(name: str, given: int, count: int) -> None:
    if given != count:
        raise InputError(f"there are {count} labels but {given} {name}")


def _masks(masks: ArrayLike, count: int) -> Cutouts | None:
    array = numeric("masks", masks)
    if array.ndim == 4 and array.shape[1] == 1:
        array = array[:, 0]
    if count == 0 and array.size == 0:
        return None
    if array.ndim != 3 or 0 in array.shape[1:]:
        raise InputError(f"masks must have shape (N, H, W), got {array.shape}")
    _same_count("masks", len(array), count)
    if array.dtype.kind == "f":
        if not (array.min() >= 0 and (array.max() <= 1 or np.isin(array, (0, 255)).all())):
            raise InputError("float masks must be probabilities from 0 to 1; threshold logits first")
        array = array > 0.5
    return cut_out(array)  # a copy, since a camera loop may refill its buffer while frames wait their turn


def _scores(scores: ArrayLike, count: int) -> Array:
    _same_count("scores", numeric("scores", scores).size, count)
    array = finite("scores", scores, (count,))
    if count and (array.min() < 0 or array.max() > 1):
        raise InputError(f"scores must be from 0 to 1, got {array.min():g} to {array.max():g}")
    return array


def _boxes(boxes: ArrayLike, count: int) -> Array | None:
    if count == 0 and numeric("boxes", boxes).size == 0:
        return None
    array = finite("boxes", boxes, (count, 4))
    if (array[:, 2:] < array[:, :2]).any():
        raise InputError("boxes must be x1, y1, x2, y2 with x1 <= x2 and y1 <= y2, not x, y, width, height")
    if np.abs(array).max() <= 1 and (array[:, 2:] > array[:, :2]).any():
        raise InputError("boxes must be in pixels, not in shares of the image")
    return array


def _ids(ids: Sequence[Hashable | None], count: int) -> tuple[str | None, ...]:
    listed = _listed("ids", ids)
    _same_count("ids", len(listed), count)
    return tuple(None if value is None else str(value) for value in listed)


def _embeddings(embeddings: ArrayLike, count: int) -> Array | None:
    array = numeric("embeddings", embeddings)
    if count == 0 and array.size == 0:
        return None
    if array.ndim != 2 or array.shape[1] == 0:
        raise InputError(f"embeddings must have shape (N, D), got {array.shape}")
    return finite("embeddings", array, (count, array.shape[1])).astype(np.float32)
