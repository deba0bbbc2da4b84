"""`scenemem eval questions`."""

import dataclasses
from typing import Annotated

import typer

from scenemem.cli.eval import options
from scenemem.cli.options import Json
from scenemem.cli.output import counted, print_json, print_table

SCORES = ("accuracy", "asked", "wrong", "wrong_and_certain", "refused")


def questions(
    rooms: options.Rooms = None,
    split: options.Split = "all",
    count: options.Count = None,
    noise: options.Noise = "standard",
    preset: options.Preset = "default",
    style: options.Style = "shapes",
    frames: options.Frames = 120,
    seed: options.Seed = 0,
    errors: Annotated[bool, typer.Option("--errors", help="List every wrong answer.")] = False,
    as_json: Json = False,
) -> None:
    """Score answers to existence, counting and spatial questions."""
    from scenemem.evaluation.questions import evaluate_room, figures, mistakes
    from scenemem.evaluation.trial import Conditions
    from scenemem.sim import dataset

    conditions = Conditions(noise=noise, preset=preset, style=style, frames=frames, seed=seed)
    chosen, results = dataset.rooms(rooms, split, count), []
    for index, room in enumerate(chosen):
        with options.room_progress(room.name, index, len(chosen)) as advance:
            results += evaluate_room(room, conditions, on_frame=advance)
    scores = figures(results)
    if as_json:
        report = scores | {
            "rooms": [room.name for room in chosen],
            "conditions": dataclasses.asdict(conditions),
        }
        print_json(report | ({"errors": mistakes(results)} if errors else {}))
        return
    typer.echo(f"{counted(len(chosen), 'room')} drawn as {style}, noise {noise}, preset {preset}\n")
    print_table(
        ("objects", "questions", *(score.replace("_", " ") for score in SCORES)),
        (
            (scope.replace("_", " "), kind, *(options.figure(each[score]) for score in SCORES))
            for scope, kinds in scores.items()
            for kind, each in kinds.items()
        ),
    )
    if errors:
        typer.echo()
        print_table(
            ("room", "objects", "question", "truth", "answer"), (m.values() for m in mistakes(results))
        )
