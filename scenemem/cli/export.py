"""`scenemem export`."""

from pathlib import Path
from typing import Annotated

import typer

from scenemem.cli.options import Database, Json, Memory, Scene, User, open_memory
from scenemem.cli.output import print_json, printable


def export(
    memory: Memory,
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE",
            help="Its ending chooses the format: .json (lossless), .dsg.json (Spark-DSG), .graphml, .ply, "
            ".yaml (ROS map), .png or .svg.",
        ),
    ],
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Whatever the ending: scenemem, spark-dsg, graphml, ply, ros-map or picture."
        ),
    ] = None,
    radius: Annotated[float, typer.Option(help="The robot's, in metres, for a ROS map.")] = 0.2,
    height: Annotated[float, typer.Option(help="The robot's, in metres, for a ROS map.")] = 1.5,
    scene: Scene = "default",
    database: Database = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Write a scene to a file, for another memory or another tool."""
    from scenemem.formats.files import export_graph, format_of

    format = format_of(file, format)
    with open_memory(memory, scene, database, user, read_only=True) as opened:
        written = [
            str(path) for path in export_graph(opened, file, format=format, radius=radius, height=height)
        ]
    if as_json:
        print_json({"scene": scene, "format": format, "files": written})
    else:
        typer.echo(printable(f"Wrote {' and '.join(written)}."))
