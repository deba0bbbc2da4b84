"""Visual Genome's `scene_graphs.json` or `relationships.json`, cut down to its commonest names."""

from collections import Counter
from collections.abc import Hashable, Iterable
from pathlib import Path

import msgspec

from scenemem.io.text import blaming, read_json
from scenemem.learning.nodis.examples import Example, Labelled, Triple, example

FILES = ("scene_graphs.json", "relationships.json")
IMAGE_FOLDERS = ("VG_100K", "VG_100K_2", "images")
CLASSES, PREDICATES, TRAIN_SHARE = 150, 50, 0.7  # the sizes that papers use


class _Object(msgspec.Struct):
    object_id: int
    x: float
    y: float
    w: float
    h: float
    name: str = ""
    names: list[str] = []


class _Relationship(msgspec.Struct):
    """One file has the ends in place; the other has their ids."""

    predicate: str
    subject: _Object | None = None
    object: _Object | None = None
    subject_id: int | None = None
    object_id: int | None = None


class _Image(msgspec.Struct):
    image_id: int
    relationships: list[_Relationship]
    objects: list[_Object] = []


def is_in(folder: Path) -> bool:
    return any((folder / name).exists() for name in FILES)


def read(folder: Path, *, test: bool) -> list[Example]:
    """The first 70% of the file's images are for training, and they alone choose the names that are kept."""
    path = next(folder / name for name in FILES if (folder / name).exists())
    images, folders = read_json(path, list[_Image]), [folder / name for name in IMAGE_FOLDERS]
    with blaming(path):
        examples = [_example(image, folders) for image in images]
    train = examples[: round(TRAIN_SHARE * len(examples))]
    classes = _commonest((each.label for image in train for each in image.objects), CLASSES)
    predicates = _commonest((each.predicate for image in train for each in image.triples), PREDICATES)
    return [_narrowed(each, classes, predicates) for each in (examples[len(train) :] if test else train)]


def _example(image: _Image, folders: list[Path]) -> Example:
    inline = [end for each in image.relationships for end in (each.subject, each.object) if end]
    objects: dict[Hashable, Labelled] = {}
    nameless: set[int | None] = set()
    for each in image.objects + inline:
        if label := next(filter(str.strip, (each.name, *each.names)), None):
            objects.setdefault(
                each.object_id, Labelled(label, (each.x, each.y, each.x + each.w, each.y + each.h))
            )
        else:
            nameless.add(each.object_id)
    triples = []
    for r in image.relationships:
        subject = r.subject.object_id if r.subject else r.subject_id
        object = r.object.object_id if r.object else r.object_id
        if r.predicate.strip() and subject != object and nameless.isdisjoint((subject, object)):
            triples.append((subject, r.predicate, object))
    return example(f"{image.image_id}.jpg", objects, triples, folders)


def _commonest(names: Iterable[str], count: int) -> set[str]:
    return {name for name, _ in Counter(names).most_common(count)}


def _narrowed(image: Example, classes: set[str], predicates: set[str]) -> Example:
    """Several people often wrote the same triple; it counts once."""
    index = {old: new for new, old in enumerate(n for n, o in enumerate(image.objects) if o.label in classes)}
    triples = dict.fromkeys(
        Triple(index[s], p, index[o])
        for s, p, o in image.triples
        if p in predicates and s in index and o in index
    )
    return Example(image.name, [image.objects[old] for old in index], list(triples), image.image)
