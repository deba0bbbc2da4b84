"""`scenemem import`."""

from pathlib import Path
from typing import Annotated

import typer

from scenemem.cli.options import Database, Json, Memory, Scene, User, open_memory
from scenemem.cli.output import counted, print_json, printable
from scenemem.model.errors import InputError


def import_(
    memory: Memory,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="scenemem's JSON, a backup, Spark-DSG or AI2-THOR JSON.")
    ],
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite a scene that is not empty.")] = False,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="NUMBER=NAME", help="Name a class of a Spark-DSG file. May be repeated."),
    ] = None,
    scene: Scene = "default",
    database: Database = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Fill a scene from a file, in one transaction."""
    from scenemem.formats.files import read_graph, store_graph

    # The file comes first, so that a bad one leaves no new folder behind.
    imported = read_graph(file, labels=dict(map(_label, label or ())), scene=scene)
    with open_memory(memory, scene, database, user) as opened:
        imported = store_graph(opened, imported, replace=replace)
        counts = {
            "objects": len(opened.objects()),
            "rooms": len(opened.rooms()),
            "relations": len(opened.relations()),
        }
    if as_json:
        report = {"scene": scene, "format": imported.format} | counts
        print_json(report | {"left_out": imported.left_out, "notes": imported.notes})
        return
    held = ", ".join(counted(count, kind[:-1]) for kind, count in counts.items())
    typer.echo(f"Scene {scene!r} has {held}, read as {imported.format}.")
    if imported.left_out:
        typer.echo(
            f"Left out: {', '.join(f'{kind} ({count})' for kind, count in imported.left_out.items())}."
        )
    for note in imported.notes:
        typer.echo(printable(f"note: {note}"), err=True)


def _label(assignment: str) -> tuple[int, str]:
    number, _, name = assignment.partition("=")
    if not (number.strip().isdecimal() and name.strip()):
        raise InputError(f"--label must be NUMBER=NAME, got {assignment!r}")
    return int(number), name
