"""`scenemem ground`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scenemem.cli.options import Database, Json, Memory, Scene, User, open_memory
from scenemem.cli.output import print_json, printable
from scenemem.model.errors import InputError

if TYPE_CHECKING:
    from scenemem.adapters.alfred.network import Network

Parser = Annotated[
    Path | None,
    typer.Option("--parser", metavar="FILE", help="From `scenemem train alfred`, if not the shipped one."),
]


def ground(
    memory: Memory,
    command: Annotated[str, typer.Argument(metavar="COMMAND", help='Such as "Put a clean mug on the desk"')],
    step: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A step-by-step instruction. May be repeated.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(metavar="X,Y", help="Where the robot stands. Default: the camera's last place."),
    ] = None,
    parser: Parser = None,
    scene: Scene = "default",
    database: Database = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Turn a command into a task, objects and a plan with paths."""
    place = None if start is None else _place(start)
    from scenemem import adapters

    network = load_parser(parser)
    with open_memory(memory, scene, database, user, read_only=True) as opened:
        grounding = adapters.ground(opened, command, steps=step, start=place, parser=network)
    if as_json:
        print_json(grounding)
    else:
        typer.echo("\n".join(map(printable, str(grounding).splitlines())))


def load_parser(path: Path | None) -> "Network":
    from scenemem.adapters.alfred.network import Network, shipped

    return shipped() if path is None else Network(path)


def _place(text: str) -> tuple[float, float]:
    try:
        x, y = map(float, text.split(","))
    except ValueError:
        raise InputError(f"--start must be X,Y, got {text!r}") from None
    return x, y
