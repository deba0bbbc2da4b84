"""Damaged files are read, or refused with `InputError`. Nothing else is raised."""

import copy
import gzip
import json
import re

import pytest

import scenemem as sm
from scenemem.io.coco import read_coco, write_coco
from scenemem.io.sequence import write_sequence
from scenemem.sim.thor_metadata import load_room
from scenemem.sim.thor_rearrangement import read_episodes
from tests.faults.tour import times
from tests.io.conftest import originals, saved  # noqa: F401 - fixtures

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, about 1e308

WORDS = ["", "0", "-1", "1e308", "-1e308", "1e-320", "nan", "inf", "9" * 30, "x", "é", "\0", "..", "\n", "#"]
VALUES = [None, True, 0, -1, 1e308, 1e-320, 99.0, 10**30, "", "nan", "a\0b", "Drawer", [], [[]], [0, 0], {}]


def with_bytes_changed(data, chance):
    at = chance.randrange(min(len(data), chance.choice([64, len(data)])))  # headers matter most
    return chance.choice(
        [data[:at], data[:at] + data[at + 8 :], data[:at] + chance.randbytes(2) + data[at + 2 :]]
    )


def with_a_word_changed(text, chance):
    word = chance.choice(list(re.finditer(r"\S+", text)))
    return text[: word.start()] + chance.choice(WORDS) + text[word.end() :]


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def with_a_value_changed(text, chance):
    root = json.loads(text)
    holder, key = chance.choice(list(places(root)))
    if chance.random() < 0.2:
        del holder[key]
    else:
        holder[key] = copy.deepcopy(chance.choice(VALUES))
    return json.dumps(root)


def damaged(path, chance):
    data = path.read_bytes()
    if path.suffix in (".png", ".jpg") or chance.random() < 0.2:
        return with_bytes_changed(data, chance)
    if path.suffix == ".gz":
        return gzip.compress(with_a_value_changed(gzip.decompress(data), chance).encode())
    return (with_a_value_changed if path.suffix == ".json" else with_a_word_changed)(
        data.decode(), chance
    ).encode()


def fuzz(folder, read, chance, rounds):
    read()
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    weights = [0.1 if path.suffix in (".png", ".jpg") else 1 for path in files]
    refused, escaped = 0, {}
    for path in chance.choices(files, weights, k=rounds):
        whole = path.read_bytes()
        path.write_bytes(data := damaged(path, chance))
        try:
            read()
        except sm.InputError:
            refused += 1
        except Exception as error:
            escaped.setdefault(repr(error)[:80], (error, path.name, data))
        path.write_bytes(whole)
    if escaped:
        for error, name, data in escaped.values():
            error.add_note(f"{name} held {data[:2000]!r}")
        raise ExceptionGroup("not our errors", [error for error, *_ in escaped.values()])
    assert refused


@pytest.mark.parametrize("layout", ["tum", "7scenes", "redwood", "replica", "scannet", "plain"])
def test_recordings(saved, tmp_path, layout, chance):  # noqa: F811
    folder = saved(layout)
    fuzz(tmp_path, lambda: list(sm.read_sequence(folder, stride=4)), chance, times(20, 300))


def test_recordings_with_detections(originals, tmp_path, chance):  # noqa: F811
    write_sequence(tmp_path, originals[:2])
    fuzz(tmp_path, lambda: list(sm.read_sequence(tmp_path)), chance, times(40, 800))


def test_coco(originals, tmp_path, chance):  # noqa: F811
    write_coco(tmp_path / "set", originals[:1])
    fuzz(tmp_path, lambda: read_coco(tmp_path / "set"), chance, times(40, 800))


def vector(*values):
    return dict(zip("xyz", values, strict=True))


def thing(kind, center, size, **more):
    box = {"center": vector(*center), "size": vector(*size)}
    pose = {"position": vector(*center), "rotation": vector(0, 90, 0)}
    return {"objectId": kind, "name": kind, "objectType": kind, "axisAlignedBoundingBox": box, **pose, **more}


def test_rooms(tmp_path, chance):
    corners = [[x, y, z] for x in (-0.05, 0.05) for y in (0.8, 0.9) for z in (-0.05, 0.05)]
    mug = {"parentReceptacles": ["DiningTable"], "objectOrientedBoundingBox": {"cornerPoints": corners}}
    objects = [
        thing("Floor", (0, -0.05, 0), (4, 0.1, 4)),
        thing("DiningTable", (0, 0.4, 0), (1, 0.8, 1), receptacle=True),
        thing("Mug", (0, 0.85, 0), (0.1, 0.1, 0.1), pickupable=True, **mug),
        thing("Window", (2, 1.5, 0), (0.1, 1, 1)),
        thing("Drawer", (-1.7, 0.5, 0), (0.5, 0.2, 0.5), openable=True, isOpen=True),
    ]
    bounds = {"center": vector(0, 1.3, 0), "size": vector(4, 2.6, 4)}
    file = tmp_path / "FloorPlan1.json"
    file.write_text(json.dumps({"sceneName": "FloorPlan1", "objects": objects, "sceneBounds": bounds}))
    layouts = {"FloorPlan1": {"layout": [[1, 1], [1, 1.25], [1.25, 1]]}}
    (tmp_path / "layouts.json.gz").write_bytes(gzip.compress(json.dumps(layouts).encode()))
    fuzz(tmp_path, lambda: load_room(file), chance, times(100, 2000))


def test_rearrangement_episodes(tmp_path, chance):
    poses = [{"name": "Mug", "position": vector(0, 1, 0), "rotation": vector(0, 0, 0)}]
    episode = {"scene": "FloorPlan1", "target_poses": poses, "starting_poses": poses}
    file = tmp_path / "episodes.jsonl.gz"
    file.write_bytes(gzip.compress(json.dumps(episode).encode()))
    fuzz(tmp_path, lambda: read_episodes(file), chance, times(40, 800))
