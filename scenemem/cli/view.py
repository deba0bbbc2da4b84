"""`scenemem view`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from scenemem.cli.options import Database, Memory, Scene, User, open_memory
from scenemem.model.errors import require

if TYPE_CHECKING:
    from scenemem.memory import SceneMemory

LOOPBACK, PORT = "127.0.0.1", 8080


def view(
    memory: Memory,
    host: Annotated[
        str,
        typer.Option(help="Address to listen on. There is no login: whoever reaches it can read the scene."),
    ] = LOOPBACK,
    port: Annotated[int, typer.Option(help="First port to try, or 0 for any.")] = PORT,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    scene: Scene = "default",
    database: Database = None,
    user: User = None,
) -> None:
    """Show a memory in the browser, and follow it while it is written."""
    require("viser", "view")
    with open_memory(memory, scene, database, user, read_only=True) as opened:
        show(opened, host, port, browser=browser)


def show(memory: "SceneMemory", host: str = LOOPBACK, port: int = PORT, *, browser: bool = True) -> None:
    """Until Ctrl-C."""
    import webbrowser

    from scenemem.viewer.live import Viewer

    with Viewer(memory, host=host, port=port) as viewer, suppress(KeyboardInterrupt):
        typer.echo(f"The viewer is at {viewer.url} (Ctrl-C stops it)", err=True)
        if browser:
            webbrowser.open(viewer.url)
        viewer.wait()
