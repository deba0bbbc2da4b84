"""`scenemem export-coco`."""

from pathlib import Path
from typing import Annotated

import typer

from scenemem.cli.eval import options
from scenemem.cli.options import Json
from scenemem.cli.output import counted, print_json, print_table, printable
from scenemem.model.errors import InputError


def export_coco(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder for the data set.")],
    rooms: options.Rooms = None,
    split: options.Split = "train",
    count: options.Count = None,
    thor: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A room of live AI2-THOR, in place of --rooms. May be repeated."),
    ] = None,
    cloud: Annotated[bool, typer.Option("--cloud", help="Render AI2-THOR with no display.")] = False,
    frames: Annotated[int, typer.Option(min=1, help="Views a room, from random places.")] = 50,
    width: Annotated[int, typer.Option(min=32, help="Pixels.")] = 640,
    height: Annotated[int, typer.Option(min=32, help="Pixels.")] = 480,
    fov: Annotated[float, typer.Option(help="Vertical field of view, in degrees.")] = 60.0,
    category: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Keep only this one. May be repeated.")
    ] = None,
    min_pixels: Annotated[int, typer.Option(min=1, help="Leave out smaller masks.")] = 20,
    seed: Annotated[int, typer.Option(min=0, help="Of the views.")] = 0,
    as_json: Json = False,
) -> None:
    """Write views of simulated rooms, with their true masks, as a COCO data set."""
    from rich.console import Console
    from rich.progress import track

    from scenemem.io.coco import write_coco
    from scenemem.sim import dataset
    from scenemem.sim.environment import Environment
    from scenemem.sim.survey import survey

    environment: Environment
    if thor:
        from scenemem.cli.thor import start_controller
        from scenemem.sim.thor_env import ThorEnvironment

        if rooms or count:
            raise InputError("--thor names its own rooms, so it takes neither --rooms nor --count")
        chosen: list = thor
        environment = ThorEnvironment(start_controller(cloud, width=width, height=height, fieldOfView=fov))
    else:
        from scenemem.sim.raycast_env import RaycastEnvironment

        chosen = dataset.rooms(rooms, split, count)
        environment = RaycastEnvironment(chosen[0], width, height, fov)
    with environment:
        console, views = Console(stderr=True), survey(environment, frames, rooms=chosen, seed=seed)
        quiet = not console.is_terminal
        shown = track(
            views, "Rendering", frames * len(chosen), console=console, transient=True, disable=quiet
        )
        coco = write_coco(folder, shown, categories=category or None, min_pixels=min_pixels)
    if as_json:
        print_json({"images": len(coco.images), "masks": len(coco.annotations), "categories": coco.counts()})
        return
    written = f"{counted(len(coco.images), 'image')} and {counted(len(coco.annotations), 'mask')}"
    typer.echo(f"Wrote {written} to {printable(str(folder))}.")
    print_table(["category", "masks"], coco.counts().items())
