"""The arguments that commands share, and the one way they open a memory."""

import os
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scenemem.model.errors import InputError

if TYPE_CHECKING:
    from scenemem.memory import SceneMemory

# Never an option: other users of the machine can read a command line.
PASSWORD_VARIABLE = "NEO4J_PASSWORD"
DEFAULT_USER = "neo4j"

Memory = Annotated[
    str, typer.Argument(metavar="MEMORY", help="A memory's folder, or a Neo4j URI (neo4j://host:7687).")
]
Scene = Annotated[str, typer.Option("--scene", help="Which of the memory's scenes.")]
Database = Annotated[str | None, typer.Option("--database", help="Neo4j database, if not the default one.")]
User = Annotated[
    str | None,
    typer.Option(
        "--user", help=f"Neo4j user, if not {DEFAULT_USER}. The password is read from {PASSWORD_VARIABLE}."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def open_memory(
    location: str,
    scene: str = "default",
    database: str | None = None,
    user: str | None = None,
    **options: Any,
) -> "SceneMemory":
    """`options` go to `SceneMemory`. Commands that only read pass `read_only=True`."""
    auth = _credentials(location, user)
    from scenemem.memory import SceneMemory

    return SceneMemory(location, scene=scene, database=database, auth=auth, **options)


def _credentials(location: str, user: str | None) -> tuple[str, str] | None:
    if "://" not in location:
        if user is not None:
            raise InputError(f"--user is for a Neo4j URI, but {location} is a folder")
        return None
    password = os.environ.get(PASSWORD_VARIABLE)
    if password:
        return user or DEFAULT_USER, password
    if user is not None:
        raise InputError(f"--user needs its password in the environment variable {PASSWORD_VARIABLE}")
    return None
