"""`scenemem eval rooms`."""

import dataclasses
from collections import Counter
from typing import Annotated

import typer

from scenemem.cli.eval import options
from scenemem.cli.options import Json
from scenemem.cli.output import print_json, print_table

FRAMES_A_ROOM = 36  # three full turns


def rooms(
    houses: Annotated[int, typer.Option(min=1, help="Generated houses, with seeds from --seed up.")] = 4,
    size: Annotated[int, typer.Option(min=1, help="Rooms in a house.")] = 4,
    noise: options.Noise = "none",
    frames: Annotated[int | None, typer.Option(min=1, help="Frames a house. Default: 36 a room.")] = None,
    goals: Annotated[int, typer.Option(min=0, help="Objects a house to plan a path to.")] = 40,
    seed: options.Seed = 0,
    as_json: Json = False,
) -> None:
    """Score rooms, their doors and objects, and paths, in generated houses."""
    from scenemem.evaluation.rooms import count_paths, count_rooms, figures
    from scenemem.evaluation.trial import Conditions, Trial
    from scenemem.sim.generate import generate_house

    conditions = Conditions(noise=noise, frames=frames or FRAMES_A_ROOM * size, seed=seed)
    counts: Counter[str] = Counter()
    for index in range(houses):
        house = generate_house(seed + index, size)
        with (
            options.room_progress(house.name, index, houses) as advance,
            Trial(house, conditions, on_frame=advance) as trial,
        ):
            outcome = trial.tour()
            counts.update(count_rooms(trial.memory.rooms(), outcome))
            counts.update(count_paths(trial.memory, outcome, goals, seed))
    report = figures(counts)
    if as_json:
        print_json(report | {"conditions": dataclasses.asdict(conditions)})
    else:
        print_table(("", ""), ((name.replace("_", " "), options.figure(n)) for name, n in report.items()))
