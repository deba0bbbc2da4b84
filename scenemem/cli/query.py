"""`scenemem query`."""

import json
from typing import Annotated, Any

import typer

from scenemem.cli.options import Database, Json, Memory, Scene, User, open_memory
from scenemem.cli.output import print_json, print_table
from scenemem.model.errors import InputError


def query(
    memory: Memory,
    cypher: Annotated[str, typer.Argument(metavar="CYPHER", help="One statement. $scene is bound.")],
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="Bind $NAME. VALUE is JSON, or else text. May be repeated."),
    ] = None,
    write: Annotated[bool, typer.Option("--write", help="Let the statement change the graph.")] = False,
    scene: Scene = "default",
    database: Database = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Run a Cypher statement and print its rows."""
    parameters = dict(map(_parameter, param or ()))
    with open_memory(memory, scene, database, user, read_only=not write) as opened:
        rows = opened.query(cypher, parameters, write=write)
    if as_json:
        print_json(rows)
    elif rows:
        print_table(list(rows[0]), (row.values() for row in rows))
    else:
        typer.echo("no rows", err=True)


def _parameter(assignment: str) -> tuple[str, Any]:
    name, equals, text = assignment.partition("=")
    if not (name and equals):
        raise InputError(f"--param must be NAME=VALUE, got {assignment!r}")
    try:
        return name, json.loads(text, parse_constant=str)
    except ValueError:
        return name, text
