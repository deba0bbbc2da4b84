"""The options that say how to read a recording, where its files do not."""

from typing import Annotated

import typer

from scenemem.model.errors import InputError

Up = Annotated[
    str | None,
    typer.Option(metavar="AXIS", help="The source's up: z, -y, X,Y,Z, or auto to find it from the floor."),
]
Intrinsics = Annotated[str | None, typer.Option(metavar="FX,FY,CX,CY", help="The depth camera, in pixels.")]
DepthScale = Annotated[float | None, typer.Option(help="Depth units in a metre (1000 for millimetres).")]
Poses = Annotated[
    str | None, typer.Option(metavar="WAY", help="camera-to-world (default) or world-to-camera.")
]
CameraAxes = Annotated[str | None, typer.Option(metavar="AXES", help="opencv (default) or opengl.")]
PoseScale = Annotated[float | None, typer.Option(help="Pose units in a metre, if not 1.")]
DepthTopic = Annotated[str | None, typer.Option(metavar="TOPIC", help="A bag's depth, if it has several.")]
ColorTopic = Annotated[str | None, typer.Option(metavar="TOPIC", help="A bag's colour images, or none.")]
InfoTopic = Annotated[
    str | None, typer.Option(metavar="TOPIC", help="Their CameraInfo, if it is not beside the images.")
]
WorldFrame = Annotated[
    str | None, typer.Option(metavar="FRAME", help="A bag's fixed frame. By default map, else the top of tf.")
]
CameraFrame = Annotated[
    str | None, typer.Option(metavar="FRAME", help="The depth camera's optical frame, if not the images'.")
]
Stride = Annotated[int, typer.Option(min=1, metavar="N", help="Take every Nth frame.")]


def parse_intrinsics(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        raise InputError(f"--intrinsics must be four numbers, FX,FY,CX,CY, got {text!r}") from None
