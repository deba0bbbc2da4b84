"""`scenemem ask`."""

import json
from typing import Annotated

import typer

from scenemem.cli.options import Database, Json, Memory, Scene, User, open_memory
from scenemem.cli.output import print_json, printable
from scenemem.model.errors import InputError


def ask(
    memory: Memory,
    question: Annotated[str, typer.Argument(metavar="QUESTION", help='Such as "What is on the table?"')],
    viewpoint: Annotated[
        str | None,
        typer.Option(metavar="X,Y,Z[,YAW]", help="Where you stand, in metres, and your heading in radians."),
    ] = None,
    alias: Annotated[
        list[str] | None,
        typer.Option(metavar="WORD=CATEGORY", help="Your own word for a category. May be repeated."),
    ] = None,
    cypher: Annotated[bool, typer.Option("--cypher", help="Print the statement behind the answer.")] = False,
    scene: Scene = "default",
    database: Database = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Answer a question in plain English."""
    aliases = _aliases(alias or [])
    place = None if viewpoint is None else _numbers(viewpoint)
    from scenemem import adapters

    with open_memory(memory, scene, database, user, read_only=True) as opened:
        answer = adapters.ask(opened, question, viewpoint=place, aliases=aliases)
    if as_json:
        print_json(answer)
        return
    typer.echo(printable(answer.text))
    if cypher:
        typer.echo(f"\n{answer.cypher}\n// {json.dumps(answer.parameters)}")


def _aliases(assignments: list[str]) -> dict[str, list[str]]:
    aliases: dict[str, list[str]] = {}
    for assignment in assignments:
        word, _, category = assignment.partition("=")
        if not (word and category):
            raise InputError(f"--alias must be WORD=CATEGORY, got {assignment!r}")
        aliases.setdefault(word, []).append(category)
    return aliases


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"--viewpoint must be X,Y,Z or X,Y,Z,YAW, got {text!r}") from None
