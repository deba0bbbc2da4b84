"""`scenemem mcp`."""

from typing import Annotated

import typer

from scenemem.cli.options import Database, Memory, Scene, User, open_memory
from scenemem.model.errors import require


def mcp(
    memory: Memory,
    timeout: Annotated[float, typer.Option(help="Seconds that a model's Cypher may run.")] = 5.0,
    max_rows: Annotated[int, typer.Option(help="Most rows or objects in a result.")] = 100,
    scene: Scene = "default",
    database: Database = None,
    user: User = None,
) -> None:
    """Serve a memory, read-only, to an MCP client over stdio."""
    require("mcp", "mcp")
    from scenemem.adapters.guard import Limits
    from scenemem.adapters.mcp import serve

    limits = Limits(seconds=timeout, rows=max_rows)
    with open_memory(memory, scene, database, user, read_only=True) as opened:
        serve(opened, limits)
