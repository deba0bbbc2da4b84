"""Reads ALFRED's commands, with what each one's room holds."""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scenemem.adapters.alfred.tasks import Arguments
from scenemem.model.categories import normalize_category
from scenemem.model.errors import InputError

HELD_OUT_EVERY = 7  # rooms whose number divides by this: some of each kind
LAST_TUNING_ROOM = 26  # of each kind, as in the paper's split


@dataclass(frozen=True)
class Example:
    """One person's wording of one episode.

    `subgoals` has the action and the last argument of each step. `inventory` has the categories in
    the room, and is empty where the floor plan is not listed.
    `source` is the category of the place where the target was first picked up.
    """

    goal: str
    arguments: Arguments | None  # None for text that is no command
    steps: tuple[str, ...] = ()
    subgoals: tuple[tuple[str, str], ...] = ()
    room: str = ""
    inventory: frozenset[str] = frozenset()
    source: str | None = None

    @property
    def held_out(self) -> bool:
        number = room_number(self.room)
        return number % HELD_OUT_EVERY == 0 and number % 100 <= LAST_TUNING_ROOM


def room_number(room: str) -> int:
    """Kitchens are 1 to 30; living rooms, bedrooms and bathrooms start at 201, 301 and 401."""
    return int(room.removeprefix("FloorPlan"))


def read_examples(data: Path, split: str) -> list[Example]:
    """`data` holds alfred/SPLIT.jsonl.gz, alfred/SPLIT_scenes.jsonl.gz and ithor/layouts.json.gz."""
    try:
        (layouts,) = _lines(data / "ithor" / "layouts.json.gz")
        scenes = _lines(data / "alfred" / f"{split}_scenes.jsonl.gz")
        loose = [{_category(pose["objectName"]) for pose in row["scene"]["object_poses"]} for row in scenes]
        episodes = list(zip(_lines(data / "alfred" / f"{split}.jsonl.gz"), loose, strict=True))
        # An episode lists what can be carried. The floor plan adds the rest.
        portable = set().union(*loose)
        fixed = {room: set(map(_category, plan["objects"])) - portable for room, plan in layouts.items()}
        examples: list[Example] = []
        for episode, things in episodes:
            furniture = fixed.get(episode["floor_plan"])
            examples += _examples(episode, frozenset(things | furniture if furniture else ()))
        return examples
    except (OSError, EOFError, ValueError, KeyError) as error:
        raise InputError(f"cannot read ALFRED's {split} split from {data}: {error}") from error


def _lines(path: Path) -> Iterator[Any]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def _category(name: str) -> str:
    return normalize_category(name.partition("_")[0])


def _examples(episode: dict[str, Any], inventory: frozenset[str]) -> Iterator[Example]:
    given = episode["pddl_params"]
    target, *others = (given[f"{key}_target"] for key in ("object", "parent", "mrecep", "toggle"))
    receptacle, container, toggle = (_category(name) if name else None for name in others)
    arguments = Arguments(
        episode["task_type"], _category(target), receptacle, container, toggle, given["object_sliced"]
    )
    actions = [step["discrete_action"] for step in episode["high_pddl"]]
    subgoals = tuple((action["action"], "".join(action["args"][-1:])) for action in actions)
    sources = (
        _category(step["planner_action"]["coordinateReceptacleObjectId"][0])
        for step, subgoal in zip(episode["high_pddl"], subgoals, strict=True)
        if subgoal == ("PickupObject", target.lower())
        and "coordinateReceptacleObjectId" in step["planner_action"]
    )
    source = None if arguments.sliced else next(sources, None)
    for text in episode["anns"]:
        steps = tuple(text["high_descs"])
        yield Example(text["task_desc"], arguments, steps, subgoals, episode["floor_plan"], inventory, source)
