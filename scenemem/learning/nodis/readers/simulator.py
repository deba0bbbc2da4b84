"""Frames of simulated rooms, with true boxes and relations, and the boxes of a faulty detector."""

import hashlib
import zlib
from collections.abc import Iterator
from pathlib import Path

import msgspec
from PIL import Image

from scenemem.io.text import read_json
from scenemem.learning.files import replacing
from scenemem.learning.nodis.examples import Example, Triple, as_labelled
from scenemem.sim import dataset
from scenemem.sim.noise import Noise
from scenemem.sim.render import Renderer
from scenemem.sim.room import Room
from scenemem.sim.tour import tour
from scenemem.sim.truth import true_edges

CAMERAS = ((320, 240, 60.0), (320, 240, 60.0), (256, 256, 90.0))  # width, height, vertical degrees
TURN = 100  # degrees between frames: few frames then visit several places
LEAST_PIXELS = 20  # a smaller thing is not labelled
GENERATED = {"train": 104, "validation": 8}  # all that each split has
CACHE_VERSION = 1


def rooms(folder: Path | None, *, test: bool) -> list[Room]:
    split: dataset.Split = "validation" if test else "train"
    return dataset.rooms(folder, split, None if folder else GENERATED[split])


def read(room: Room, frames: int, cache: Path) -> list[Example]:
    """The room is rendered once."""
    key = f"{CACHE_VERSION} {frames} {room.name} {[(thing.category, thing.box) for thing in room.things]}"
    path = cache.resolve() / hashlib.sha256(key.encode()).hexdigest()[:20] / "examples.json"
    if not path.exists():
        with replacing(path) as draft:
            draft.write_bytes(msgspec.json.encode(list(_render(room, frames, path.parent))))
    examples = read_json(path, list[Example])
    return [msgspec.structs.replace(each, image=str(path.parent / str(each.image))) for each in examples]


def _render(room: Room, frames: int, folder: Path) -> Iterator[Example]:
    seed, truth = zlib.crc32(room.name.encode()), true_edges(room)
    renderer = Renderer(room, *CAMERAS[seed % len(CAMERAS)])
    noise = Noise("standard", seed, min_pixels=LEAST_PIXELS)
    for number, view in enumerate(renderer.views(tour(room, frames, TURN, seed))):
        true = view.detections(min_pixels=LEAST_PIXELS)
        index: dict[object, int] = {name: n for n, name in enumerate(true.sources)}
        triples = sorted(Triple(index[s], p, index[o]) for s, p, o in truth if s in index and o in index)
        if triples and view.frame.color is not None:
            Image.fromarray(view.frame.color).save(folder / f"{number}.png", compress_level=1)
            detected = as_labelled(noise(view)[1])
            yield Example(f"{room.name} {number}", as_labelled(true), triples, f"{number}.png", detected)
