"""`scenemem thor-rooms`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from scenemem.cli.output import counted, printable
from scenemem.model.errors import SceneMemoryError, require


def thor_rooms(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Rooms that it already holds are kept.")],
    room: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Such as FloorPlan1. May be repeated. All 120 by default."),
    ] = None,
    cloud: Annotated[bool, typer.Option("--cloud", help="Render with Vulkan, with no display.")] = False,
) -> None:
    """Save the metadata and floor grids of AI2-THOR's rooms, for the ray-cast simulator.

    AI2-THOR downloads its Unity build on first use.
    """
    from scenemem.sim.thor_dump import dump_rooms

    controller = start_controller(cloud)
    saved = 0
    try:
        for path in dump_rooms(controller, folder, room):
            typer.echo(printable(str(path)), err=True)
            saved += 1
    finally:
        controller.stop()
    typer.echo(f"saved {counted(saved, 'room')} in {printable(str(folder))}")


def start_controller(cloud: bool, **settings: Any) -> Any:
    start = require("ai2thor.controller", "thor").Controller
    platform = require("ai2thor.platform", "thor").CloudRendering if cloud else None
    try:
        return start(platform=platform, **settings)
    except Exception as error:  # ai2thor raises plain Exceptions for a missing display or build
        raise SceneMemoryError(f"AI2-THOR did not start: {error}") from error
