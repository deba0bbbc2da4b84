"""Visual Relationship Detection (Lu et al., 2016): its own JSON, or a line of JSON an image."""

import gzip
import zlib
from collections.abc import Hashable, Sequence
from pathlib import Path

import msgspec

from scenemem.io.text import blaming, read_json, read_text
from scenemem.learning.nodis.examples import Corners, Example, Labelled, example
from scenemem.model.errors import InputError

_LINES, _NATIVE = "{}.jsonl.gz", "annotations_{}.json"


class _End(msgspec.Struct, frozen=True):
    category: int
    bbox: tuple[float, float, float, float]  # y1, y2, x1, x2


class _Annotation(msgspec.Struct):
    subject: _End
    predicate: int
    object: _End


class _Line(msgspec.Struct):
    image: str
    boxes: list[Corners]
    classes: list[int]
    ix1: list[int]
    ix2: list[int]
    rel_classes: list[list[int]]


def is_in(folder: Path) -> bool:
    return any((folder / name.format(s)).exists() for name in (_LINES, _NATIVE) for s in ("train", "test"))


def read(folder: Path, split: str) -> list[Example]:
    images = [folder / "images", *(f / f"sg_{split}_images" for f in (folder, folder / "sg_dataset"))]
    if any(folder.glob(_LINES.format("*"))):
        return _read_lines(folder / _LINES.format(split), images)
    return _read_native(folder / _NATIVE.format(split), images)


def _read_native(path: Path, images: Sequence[Path]) -> list[Example]:
    classes, predicates = (
        read_json(path.with_name(n), list[str]) for n in ("objects.json", "predicates.json")
    )
    annotated, examples = read_json(path, dict[str, list[_Annotation]]), []
    with blaming(path):
        for name, annotations in annotated.items():
            objects: dict[Hashable, Labelled] = {}
            for end in (end for each in annotations for end in (each.subject, each.object)):
                y1, y2, x1, x2 = end.bbox
                objects[end] = Labelled(_named(classes, end.category), (x1, y1, x2, y2))
            triples = [(a.subject, _named(predicates, a.predicate), a.object) for a in annotations]
            examples.append(example(name, objects, triples, images))
    return examples


def _read_lines(path: Path, images: Sequence[Path]) -> list[Example]:
    classes, predicates = (read_text(path.with_name(n)).strip().splitlines() for n in ("obj.txt", "rel.txt"))
    with blaming(path):
        try:
            text = gzip.decompress(path.read_bytes()).decode("utf-8-sig")
        except (EOFError, zlib.error) as error:
            raise InputError(f"truncated or damaged ({error})") from None
    examples = []
    for number, row in enumerate(text.split("\n"), 1):
        if row.strip():
            with blaming(f"{path}, line {number}"):
                line = msgspec.json.decode(row, type=_Line, strict=False)
                examples.append(_from_line(line, classes, predicates, images))
    return examples


def _from_line(line: _Line, classes: list[str], predicates: list[str], images: Sequence[Path]) -> Example:
    if len(line.boxes) != len(line.classes) or not len(line.ix1) == len(line.ix2) == len(line.rel_classes):
        raise InputError("boxes and classes must be equally many, and so must ix1, ix2 and rel_classes")
    objects = [Labelled(_named(classes, n), box) for n, box in zip(line.classes, line.boxes, strict=True)]
    pairs = zip(line.ix1, line.rel_classes, line.ix2, strict=True)
    triples = [
        (subject, _named(predicates, n), object) for subject, numbers, object in pairs for n in numbers
    ]
    return example(line.image, dict(enumerate(objects)), triples, images)


def _named(names: Sequence[str], number: int) -> str:
    if not 0 <= number < len(names):
        raise InputError(f"number {number} has no name: the list of names has {len(names)}")
    return names[number]
