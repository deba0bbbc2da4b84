import gzip
import json

import pytest

from scenemem.learning.nodis.examples import Labelled
from scenemem.learning.nodis.readers import read_examples
from scenemem.model.errors import InputError

LINE = {"image": "a.jpg", "boxes": [[1, 2, 30, 40], [5, 0, 9, 8]], "classes": [0, 1]}
LINE |= {"ix1": [0], "ix2": [1], "rel_classes": [[1]]}
OBJECTS = [Labelled("person", (1, 2, 30, 40)), Labelled("top hat", (5, 0, 9, 8))]
PERSON = {"object_id": 7, "name": "Person", "x": 1, "y": 2, "w": 29, "h": 38}
HAT = {"object_id": 3, "names": ["top hat", "hat"], "x": 5, "y": 0, "w": 4, "h": 8}


def lines(*rows):
    text = gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode())
    return {
        "train.jsonl.gz": text,
        "obj.txt": b"\xef\xbb\xbfperson\r\ntop hat\r\n",
        "rel.txt": b"on\nnext to",
    }


def read(folder, files, split="train"):
    for name, content in files.items():
        (folder / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return read_examples(folder, split, cache=folder)


def genome(*relationships, objects=()):
    return [{"image_id": 1, "objects": list(objects), "relationships": list(relationships)}]


NATIVE = {"subject": {"category": 0, "bbox": [2, 40, 1, 30]}, "object": {"category": 1, "bbox": [0, 8, 5, 9]}}
BY_ID = {"subject_id": 7, "predicate": "Next To ", "object_id": 3}


@pytest.mark.parametrize(
    "files",
    [
        lines(LINE),
        {
            "annotations_train.json": {"a.jpg": [NATIVE | {"predicate": 1}], "bare.jpg": []},
            "objects.json": ["person", "top hat"],
            "predicates.json": ["on", "next to"],
        },
        {"relationships.json": genome({"subject": PERSON, "predicate": "next to", "object": HAT})},
        {"scene_graphs.json": genome(BY_ID, BY_ID, BY_ID | {"predicate": ""}, objects=[PERSON, HAT])},
    ],
)
def test_every_format_reads_alike(tmp_path, files):
    (example,) = read(tmp_path, files)
    assert (example.objects, example.triples, example.image) == (OBJECTS, [(0, "next_to", 1)], None)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds neither VRD"),
        (lines(LINE, LINE | {"classes": [0, -1]}), "line 2: number -1 has no name"),
        (lines(LINE | {"ix2": [5]}), "relates object 5"),
        (lines(LINE | {"ix2": []}), "equally many"),
        (lines(LINE | {"boxes": [[9, 9, 1, 1]] * 2}), "has a box from"),
        (lines(LINE) | {"train.jsonl.gz": lines(LINE)["train.jsonl.gz"][:30]}, "truncated"),
        ({"annotations_test.json": {}}, "objects.json is missing"),
        ({"scene_graphs.json": genome(BY_ID, objects=[PERSON])}, "relates object 3"),
        ({"scene_graphs.json": genome(objects=[PERSON])}, "no image with a relation"),
    ],
)
def test_bad_data_says_why(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, files)


def test_the_splits_share_no_image(tmp_path):
    images = [genome(BY_ID, objects=[PERSON, HAT])[0] | {"image_id": id} for id in range(20)]
    splits = ("fit", "held-out", "test")
    names = [{each.name for each in read(tmp_path, {"scene_graphs.json": images}, s)} for s in splits]
    assert list(map(len, names)) == [13, 1, 6] and len(set.union(*names)) == 20


def test_vrds_two_formats_agree(data_dir, tmp_path):
    converted = read_examples(data_dir / "vrd", "test", cache=tmp_path)
    native = {
        each.name: each for each in read_examples(data_dir / "vrd/json_dataset", "test", cache=tmp_path)
    }
    assert sum(len(each.triples) for each in converted) == 7474
    assert sum(each.image is not None for each in converted) == 61

    def corners(example, first):  # the native files count pixels from 1
        return {(each.box[0] - first, each.box[1] - first) for each in example.objects}

    assert sum(corners(each, 0) == corners(native[each.name], 1) for each in converted) > 0.9 * len(converted)
