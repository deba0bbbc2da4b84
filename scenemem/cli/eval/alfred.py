"""`scenemem eval alfred`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from scenemem.cli.eval import options
from scenemem.cli.ground import Parser, load_parser
from scenemem.cli.options import Json
from scenemem.cli.output import counted, print_json, print_table

Data = Annotated[
    Path,
    typer.Option(
        metavar="DIR", envvar="SCENEMEM_DATA", help="The folder that holds alfred/ and ithor/layouts.json.gz."
    ),
]
HELD_OUT = "held-out"
PLANS = {"plans": "", "shut_away": " with a target that is shut away"}
SHARES = ("right", "right_new", "right_without_inventory", "refused")


def alfred(
    data: Data,
    commands: Annotated[
        str,
        typer.Option(
            metavar="SPLIT",
            help=f"One of ALFRED's splits, or {HELD_OUT}: the rooms that training can leave out.",
        ),
    ] = "valid_seen",
    parser: Parser = None,
    plans: Annotated[
        int,
        typer.Option(
            min=0,
            help="Commands to run in each room, and half as many with a shut-away target; 0 only parses.",
        ),
    ] = 12,
    rooms: options.Rooms = None,
    split: options.Split = "all",
    count: options.Count = None,
    noise: options.Noise = "none",
    frames: options.Frames = 120,
    width: Annotated[int, typer.Option(min=64, max=1920, help="Of the tour's images, in pixels.")] = 640,
    seed: options.Seed = 0,
    as_json: Json = False,
) -> None:
    """Score the parsing of ALFRED's commands, and their plans after a tour."""
    from scenemem.adapters.alfred.dataset import read_examples
    from scenemem.evaluation.alfred import parser_figures

    network, training = load_parser(parser), read_examples(data, "train")
    if commands == HELD_OUT:
        examples = [example for example in training if example.held_out]
        training = [example for example in training if not example.held_out]
    else:
        examples = read_examples(data, commands)
    report = {"split": commands} | parser_figures(network, examples, training)
    if plans:
        from scenemem.evaluation.alfred_plans import attempt_room, plan_figures, possible
        from scenemem.evaluation.trial import Conditions
        from scenemem.sim import dataset

        conditions = Conditions(noise=noise, frames=frames, seed=seed, width=width, height=width * 3 // 4)
        chosen, attempts = dataset.rooms(rooms, split, count), []
        for index, room in enumerate(chosen):
            with options.room_progress(room.name, index, len(chosen)) as advance:
                in_view = possible(room, examples, plans, seed)
                shut = possible(room, examples, plans // 2, seed, shut=True)
                attempts += attempt_room(room, in_view, conditions, network, advance, shut)
        for key in PLANS:
            made = [each for each in attempts if each.shut == (key == "shut_away")]
            report[key] = {"rooms": len({each.room for each in made})} | plan_figures(made)
    (print_json if as_json else _print)(report)


def _print(report: Mapping[str, Any]) -> None:
    typer.echo(f"{counted(report['commands'], 'command')}, {report['new']} with a goal that is new\n")
    print_table(
        ("", "right", "of the new", "with no inventory", "refused", "ms"),
        [
            (
                name,
                *(options.figure(report[key][share]) for share in SHARES),
                f"{report[key]['milliseconds']:.1f}",
            )
            for key, name in (("goal", "goal alone"), ("steps", "with steps"))
        ],
    )
    for key, which in PLANS.items():
        if not (plans := report.get(key)) or not plans["commands"]:
            continue
        typer.echo(
            f"\n{counted(plans['commands'], 'command')}{which} in {counted(plans['rooms'], 'room')}: "
            f"{plans['parsed_right']} parsed right, {plans['reached']} of those reached the goal; "
            f"{plans['collisions']} of {counted(plans['paths'], 'path')} collided"
        )
        if plans["failures"]:
            typer.echo()
            print_table(("room", "command", "why it failed"), (row.values() for row in plans["failures"]))
