"""`scenemem backup`."""

from typing import Annotated

import typer

from scenemem.cli.options import Database, Json, Memory, User, open_memory
from scenemem.cli.output import print_json, printable


def backup(
    memory: Memory,
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="A new folder. It opens as a memory.")],
    scene: Annotated[str, typer.Option(help="Any one of its scenes, if none is named default.")] = "default",
    database: Database = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Copy all scenes to a folder, while writers go on."""
    with open_memory(memory, scene, database, user, read_only=True) as opened:
        written = str(opened.backup(folder))
    if as_json:
        print_json({"folder": written})
    else:
        typer.echo(printable(f"Wrote {written}."))
