"""Images of a person who wears the hat above them and holds the cup beside them, as Visual Genome files."""

import json
from dataclasses import replace

import numpy as np
from PIL import Image

from scenemem.learning.nodis.settings import Architecture

COLORS = {"person": (220, 40, 40), "hat": (40, 220, 40), "cup": (40, 40, 220)}
TINY = Architecture(
    backbone=None,
    image_size=64,
    channels=8,
    grid=2,
    semantic=8,
    position=4,
    visual=16,
    mask_channels=2,
    width=16,
)
TINY = replace(TINY, geometry=24, dropout=0.0)


def scene(seed):
    """An image, and labels and boxes: person, worn hat, held cup, and a hat that lies on the ground."""
    x, y = np.random.default_rng(seed).integers(0, 16, 2).tolist()
    labels = ["person", "hat", "cup", "hat"]
    boxes = np.array([[10, 20, 40, 80], [12, 4, 38, 22], [38, 40, 60, 60], [56, 64, 80, 80]]) + [x, y] * 2
    image = np.full((96, 96, 3), 200, np.uint8)
    for label, (x1, y1, x2, y2) in zip(labels, boxes, strict=True):
        image[y1:y2, x1:x2] = COLORS[label]
    return image, labels, boxes.tolist()


def write_genome(folder, count, *, pixels=False):
    (folder / "VG_100K").mkdir(parents=True)
    images = []
    for id in range(count):
        image, labels, boxes = scene(id)
        if pixels:
            Image.fromarray(image).save(folder / "VG_100K" / f"{id}.jpg")
        objects = [
            {"object_id": 10 + n, "names": [label], "x": x1, "y": y1, "w": x2 - x1, "h": y2 - y1}
            for n, (label, (x1, y1, x2, y2)) in enumerate(zip(labels, boxes, strict=True))
        ]
        relationships = [
            {"subject_id": 10, "predicate": "WEARING", "object_id": 11},
            {"subject_id": 10, "predicate": "holding", "object_id": 12},
        ]
        images.append({"image_id": id, "objects": objects, "relationships": relationships})
    (folder / "scene_graphs.json").write_text(json.dumps(images))
    return folder
