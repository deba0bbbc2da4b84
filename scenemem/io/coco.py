"""Frames and their masks as a COCO instance segmentation data set."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from scenemem.io.text import blaming, read_json
from scenemem.io.writer import new_folder
from scenemem.model.arrays import Array
from scenemem.model.categories import normalize_categories
from scenemem.model.detections import Detections
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame

ANNOTATIONS_FILE = "annotations.json"
MIN_PIXELS = 20  # a smaller mask has no shape to learn

Item = Frame | tuple[Frame, Detections | None]


class Picture(msgspec.Struct):
    id: int
    file_name: str
    height: int
    width: int


class Category(msgspec.Struct):
    id: int
    name: str


class Runs(msgspec.Struct):
    """Lengths of the runs of 0 and of 1, down the columns; or COCO's compressed form of them."""

    size: tuple[int, int]
    counts: list[int] | str


class Annotation(msgspec.Struct):
    id: int
    image_id: int
    category_id: int
    segmentation: Runs | list[list[float]]
    bbox: tuple[float, float, float, float]  # x, y, width, height
    area: float
    iscrowd: int = 0


class Coco(msgspec.Struct):
    images: list[Picture]
    categories: list[Category]
    annotations: list[Annotation]
    info: dict = {}

    def counts(self) -> dict[str, int]:
        """The masks of each category, by its name."""
        by_id = Counter(annotation.category_id for annotation in self.annotations)
        return {category.name: by_id[category.id] for category in self.categories}


def write_coco(
    path: str | os.PathLike[str],
    items: Iterable[Item],
    *,
    categories: Iterable[str] | None = None,
    min_pixels: int = MIN_PIXELS,
) -> Coco:
    """Write `images/` and `annotations.json` into a new folder, which appears whole or not at all.

    Args:
        items: frames that carry detections, or (frame, detections) pairs. Frames with None are left out,
            since nobody looked at them; those with no masks are kept, as examples of background.
        categories: keep only these, numbered in this order. By default all, in the order of their names.
        min_pixels: smaller masks are left out.
    """
    chosen = None if categories is None else normalize_categories("categories", categories)
    coco = Coco([], [], [])
    names: list[str] = []  # of each annotation
    with new_folder(Path(path).expanduser(), "a data set") as folder:
        (folder / "images").mkdir(parents=True)
        for number, (color, found) in enumerate(_labelled(items), 1):
            picture = Picture(number, f"images/{number:06d}.png", *color.shape[:2])
            Image.fromarray(color).save(folder / picture.file_name)
            coco.images.append(picture)
            for name, mask in zip(found.categories, () if found.masks is None else found.masks, strict=True):
                if (chosen is None or name in chosen) and np.count_nonzero(mask) >= max(min_pixels, 1):
                    coco.annotations.append(_annotation(len(names) + 1, number, mask))
                    names.append(name)
        if not names:
            of = f" of {', '.join(chosen)}" if chosen else ""
            raise InputError(f"the frames have no mask{of} with {min_pixels} pixels or more")
        numbers = {name: number for number, name in enumerate(chosen or sorted(set(names)), 1)}
        coco.categories = [Category(number, name) for name, number in numbers.items()]
        for annotation, name in zip(coco.annotations, names, strict=True):
            annotation.category_id = numbers[name]
        (folder / ANNOTATIONS_FILE).write_bytes(msgspec.json.encode(coco))
    return coco


def read_coco(path: str | os.PathLike[str]) -> Coco:
    """A folder that holds `annotations.json`, or such a file. Images are named from the file's folder.

    In the result, each `file_name` is a whole path.
    """
    file = Path(path).expanduser()
    file = file / ANNOTATIONS_FILE if file.is_dir() else file
    coco = read_json(file, Coco)
    pictures, categories = ({item.id for item in part} for part in (coco.images, coco.categories))
    with blaming(file):
        if not coco.annotations:
            raise InputError("it has no annotations")
        for annotation in coco.annotations:
            if annotation.image_id not in pictures or annotation.category_id not in categories:
                raise InputError(f"annotation {annotation.id} names an image or category that is not listed")
            if not annotation.segmentation:
                raise InputError(f"annotation {annotation.id} has a box but no mask")
        for picture in coco.images:
            picture.file_name = str(file.parent / picture.file_name)
            if not Path(picture.file_name).is_file():
                raise InputError(f"its image {picture.file_name} is missing")
    return coco


def run_lengths(mask: Array) -> Runs:
    flat = mask.ravel(order="F")
    changes = np.flatnonzero(np.diff(flat, prepend=False))
    return Runs((mask.shape[0], mask.shape[1]), np.diff(changes, prepend=0, append=flat.size).tolist())


def _labelled(items: Iterable[Item]) -> Iterator[tuple[Array, Detections]]:
    for index, item in enumerate(items):
        frame, found = (item, None) if isinstance(item, Frame) else item
        found = frame.detections if found is None else found
        if found is None:
            continue
        if frame.color is None:
            raise InputError(f"frame {index} has no colour image")
        if len(found) and found.masks is None:
            raise InputError(f"frame {index} has boxes but no masks")
        if found.masks is not None and found.masks.shape[1:] != frame.color.shape[:2]:
            raise InputError(
                f"frame {index} has masks of {found.masks.shape[1:]}, but colour of {frame.color.shape[:2]}"
            )
        yield frame.color, found


def _annotation(id: int, image_id: int, mask: Array) -> Annotation:
    (top, bottom), (left, right) = (np.flatnonzero(mask.any(axis))[[0, -1]].tolist() for axis in (1, 0))
    box = (left, top, right - left + 1, bottom - top + 1)
    return Annotation(id, image_id, 0, run_lengths(mask), box, int(np.count_nonzero(mask)))
