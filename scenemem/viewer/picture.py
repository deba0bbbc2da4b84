"""A memory's floor plan beside its graph, as a file."""

import os
from pathlib import Path

from scenemem.drawing.canvas import Canvas
from scenemem.drawing.sheet import sheet
from scenemem.memory import SceneMemory
from scenemem.model.errors import InputError

FORMATS = {".png": Canvas.png, ".svg": Canvas.svg}


def save(memory: SceneMemory, path: str | os.PathLike[str]) -> None:
    """The name's ending, .png or .svg, chooses the format. A file of that name is replaced."""
    file = Path(path).expanduser()
    if (render := FORMATS.get(file.suffix.lower())) is None:
        raise InputError(f"a picture's name ends in {' or '.join(FORMATS)}, got {file.name!r}")
    data = render(sheet(memory.snapshot(), memory.rooms(), memory.points))
    try:
        file.write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}") from error
