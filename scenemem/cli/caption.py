"""`scenemem caption`."""

from typing import Annotated

import typer

from scenemem.cli.options import Database, Json, Memory, Scene, User, open_memory
from scenemem.cli.output import print_json, printable
from scenemem.model.errors import InputError


def caption(
    memory: Memory,
    max_words: Annotated[
        int | None, typer.Option(metavar="N", help="At most this many words, if not 150.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Mention every object.")] = False,
    scene: Scene = "default",
    database: Database = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Describe the scene in plain English."""
    if everything and max_words is not None:
        raise InputError("give --all or --max-words, not both")
    from scenemem import adapters

    limit = {"max_words": max_words} if everything or max_words is not None else {}
    with open_memory(memory, scene, database, user, read_only=True) as opened:
        text = adapters.caption(opened, **limit)
    if as_json:
        print_json({"caption": text})
    else:
        typer.echo("\n".join(map(printable, text.split("\n"))))
