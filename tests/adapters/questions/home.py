"""A small home, and questions about it in the files of phrasings/."""

import json
from pathlib import Path

# Between the dining table and the sofa, facing the sofa.
VIEWPOINT = (2.0, 0.0, 1.5, 0.0)

# Category, x, y, the height of its bottom, size.
THINGS = [
    ("rug", 0, 0, -0.01, (2.4, 2.4, 0.01)),
    ("dining table", 0, 0, 0, (1.6, 0.9, 0.75)),
    ("mug", 0.5, 0.2, 0.75, (0.1, 0.1, 0.1)),
    ("mug", -0.7, -0.3, 0.75, (0.1, 0.1, 0.1)),
    ("laptop", 0.5, -0.1, 0.75, (0.35, 0.25, 0.2)),
    ("bowl", -0.25, 0.3, 0.75, (0.25, 0.25, 0.1)),
    ("apple", -0.25, 0.3, 0.77, (0.08, 0.08, 0.08)),
    ("backpack", 0, 0, 0, (0.3, 0.3, 0.3)),
    ("chair", 0, -0.8, 0, (0.45, 0.45, 0.9)),
    ("chair", 0, 0.8, 0, (0.45, 0.45, 0.9)),
    ("couch", 4, 0, 0, (0.9, 2.0, 0.8)),
    ("pillow", 4, 0.1, 0.45, (0.4, 0.4, 0.2)),
    ("side table", 4, 1.4, 0, (0.5, 0.5, 0.55)),
    ("book", 4, 1.4, 0.55, (0.2, 0.15, 0.04)),
    ("floor lamp", 4, -1.4, 0, (0.3, 0.3, 1.6)),
    ("painting", 4.45, 0, 1.3, (0.04, 0.8, 0.6)),
    ("CounterTop", -4, 0, 0, (0.6, 2.0, 0.9)),
    ("microwave", -4, -0.7, 0.9, (0.4, 0.5, 0.3)),
    ("mug", -4, 0.1, 0.9, (0.1, 0.1, 0.1)),
    ("knife", -4, 0.6, 0.9, (0.25, 0.03, 0.02)),
    ("knife", -4, 0.7, 0.9, (0.25, 0.03, 0.02)),
    ("refrigerator", -4, 1.5, 0, (0.7, 0.7, 1.8)),
    ("egg", -4, 1.4, 1.0, (0.05, 0.05, 0.06)),
    ("egg", -4, 1.6, 1.0, (0.05, 0.05, 0.06)),
    ("cabinet", -4, -3, 0, (0.5, 1.0, 1.0)),
    ("flux capacitor", -4, -3, 1.0, (0.2, 0.2, 0.2)),
    ("tv", 0, 4, 1.0, (1.0, 0.1, 0.6)),
    ("potted plant", 2, -3, 0, (0.4, 0.4, 0.7)),
]


def furnish(memory, things=THINGS):
    return [memory.add(name, (x, y, bottom + size[2] / 2), size) for name, x, y, bottom, size in things]


def phrasings(name):
    """(question, value, certain) for each line under a line `= VALUE`; `=? VALUE` is an uncertain answer."""
    for line in (
        (Path(__file__).parent / "phrasings" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    ):
        if line.startswith("="):
            mark, value = line.split(" ", 1)
        elif line and not line.startswith("#"):
            yield line, json.loads(value), mark == "="


def agrees(value, expected):
    if isinstance(expected, float):
        return isinstance(value, float) and abs(value - expected) < 0.01
    return type(value) is type(expected) and value == expected
