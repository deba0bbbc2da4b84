"""The paper's data set: its split of AI2-THOR's rooms, and its starting points."""

import math
import re
from typing import Literal, NamedTuple, get_args

import numpy as np

from scenemem.model.errors import InputError
from scenemem.sim import grid
from scenemem.sim.generate import KINDS, generate_room
from scenemem.sim.room import Room
from scenemem.sim.thor_metadata import Source, load_room, room_files

Split = Literal["all", "train", "validation", "test"]

# The last two digits of a room's number. Generated rooms are split alike, by their seed.
NUMBERS = {"train": range(1, 27), "validation": range(27, 29), "test": range(29, 31), "all": range(1, 31)}
HEADINGS = 8
START_SHARE = 1 / 16  # of a room's places: about 10 in a small kitchen, 25 in a living room


class Start(NamedTuple):
    """Metres, and radians counter-clockwise from the x axis."""

    x: float
    y: float
    heading: float


def split_of(name: str) -> Split | None:
    """The split of a name such as `FloorPlan227`; None for a room that is not one of the paper's."""
    found = re.match(r"(?i)FloorPlan(\d+)", name)
    splits = (split for split in get_args(Split)[1:] if found and int(found[1]) % 100 in NUMBERS[split])
    return next(splits, None)


def rooms(folder: Source | None = None, split: Split = "all", count: int | None = None) -> list[Room]:
    """The rooms of a split, from a folder of AI2-THOR metadata or else generated.

    `count` takes that many at most, spread over the kinds of room. By default it is all of a folder's rooms,
    or one generated room of each kind. Files are assigned to splits by their names.
    """
    if split not in NUMBERS:
        raise InputError(f"split must be one of {', '.join(get_args(Split))}, got {split!r}")
    if count is not None and count < 1:
        raise InputError(f"count must be 1 or more, got {count}")
    if folder is None:
        recipes = [(kind, seed) for seed in NUMBERS[split] for kind in KINDS]
        return [generate_room(kind, seed) for kind, seed in recipes[: count or len(KINDS)]]
    files = [path for path in room_files(folder) if split in ("all", split_of(path.name))]
    if not files:
        first, last = NUMBERS[split][0], NUMBERS[split][-1]
        raise InputError(f"{folder} has no {split} room: FloorPlan files ending {first:02} to {last}")
    return [load_room(path) for path in _spread(files, count or len(files))]


def starting_points(room: Room, seed: int = 0) -> list[Start]:
    """A sixteenth of the places on the room's grid, each with one of the eight headings."""
    rng, places = np.random.default_rng(seed), grid.reachable(room)
    chosen = np.sort(rng.choice(len(places), math.ceil(len(places) * START_SHARE), replace=False))
    return [
        Start(x, y, int(rng.integers(HEADINGS)) * math.tau / HEADINGS) for x, y in places[chosen].tolist()
    ]


def _spread[Item](items: list[Item], count: int) -> list[Item]:
    count = min(count, len(items))
    return [items[int((index + 0.5) * len(items) / count)] for index in range(count)]
