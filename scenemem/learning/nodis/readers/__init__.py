"""Labelled images from VRD, Visual Genome or the simulator, told apart by the files in their folder."""

from pathlib import Path
from typing import Literal

from scenemem.learning.nodis.examples import Example
from scenemem.learning.nodis.readers import visual_genome, vrd
from scenemem.model.errors import InputError

Split = Literal["train", "fit", "held-out", "test"]
"""`fit` and `held-out` are the two parts of `train`, for choosing settings."""

HELD_OUT_EVERY = 8  # images, or the simulator's rooms


def read_examples(data: Path | None, split: Split, *, cache: Path, frames: int = 16) -> list[Example]:
    """No `data` means generated rooms. Rooms are rendered into `cache`, `frames` of each."""
    if data is not None and not data.is_dir():
        raise InputError(f"{data} is not a folder")
    test = split == "test"
    if data is not None and vrd.is_in(data):
        examples = _part(vrd.read(data, "test" if test else "train"), split)
    elif data is not None and visual_genome.is_in(data):
        examples = _part(visual_genome.read(data, test=test), split)
    elif data is None or any(data.rglob("FloorPlan*")):
        from scenemem.learning.nodis.readers import simulator

        rooms = _part(simulator.rooms(data, test=test), split)
        examples = [each for room in rooms for each in simulator.read(room, frames, cache)]
    else:
        raise InputError(
            f"{data} holds neither VRD (annotations_train.json or train.jsonl.gz), Visual Genome "
            "(scene_graphs.json or relationships.json) nor AI2-THOR rooms (FloorPlan files)"
        )
    if not (examples := [each for each in examples if each.triples]):
        raise InputError(f"the {split} split of {data or 'the generated rooms'} has no image with a relation")
    return examples


def _part(items: list, split: Split) -> list:
    if split in ("train", "test"):
        return items
    return [item for n, item in enumerate(items, 1) if (n % HELD_OUT_EVERY == 0) == (split == "held-out")]
