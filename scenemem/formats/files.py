"""Which format a file is in, or is to be in."""

import gzip
import json
import os
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from scenemem.formats import geometry, native, networks, ros_map, spark_in, spark_out, thor
from scenemem.formats.imported import Imported
from scenemem.io.files import replacing
from scenemem.io.text import blaming
from scenemem.memory import SceneMemory
from scenemem.model.errors import InputError

MAX_FILE_BYTES = 2 << 30  # unpacked; an object takes up to 30 kB

Source = str | os.PathLike[str] | Mapping[str, Any] | list[Any]


def _write_picture(memory: SceneMemory, path: Path) -> None:
    from scenemem.viewer import picture

    picture.save(memory, path)


_WRITERS: dict[str, Callable[[SceneMemory, Path], None]] = {
    "scenemem": native.write,
    "spark-dsg": spark_out.write,
    "graphml": networks.write_graphml,
    "ply": geometry.write_ply,
    "picture": _write_picture,
}
FORMATS = (*_WRITERS, "ros-map")
_ENDINGS = {  # the first that fits
    ".dsg.json": "spark-dsg",
    ".json": "scenemem",
    ".graphml": "graphml",
    ".ply": "ply",
    **dict.fromkeys((".yaml", ".yml", ".pgm"), "ros-map"),
    **dict.fromkeys((".png", ".svg"), "picture"),
}


def export_graph(
    memory: SceneMemory,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    radius: float = 0.2,
    height: float = 1.5,
) -> list[Path]:
    """Write the scene, and return the files written. They replace older ones only once they are whole.

    The name's ending chooses the format unless `format` does. `radius` and `height` are the robot's, in
    metres, for a ROS map.
    """
    file = _path(path)
    format = format_of(file, format)
    if format == "ros-map":
        return ros_map.write(memory.maps(radius, height).feasible, file)
    with replacing(file) as draft:
        _WRITERS[format](memory, draft)
    return [file]


def format_of(path: Path, given: str | None) -> str:
    if given is not None and given not in FORMATS:
        raise InputError(f"unknown format {given!r}; choose from {', '.join(FORMATS)}")
    found = given or next((name for end, name in _ENDINGS.items() if path.name.lower().endswith(end)), None)
    if found is None or not path.name:
        raise InputError(f"the name {path.name!r} says no format; end it in one of {', '.join(_ENDINGS)}")
    return found


def import_graph(
    memory: SceneMemory, source: Source, *, replace: bool = False, labels: Mapping[int, str] | None = None
) -> Imported:
    """`read_graph`, then one transaction. A scene that holds anything is overwritten only with `replace`."""
    return store_graph(memory, read_graph(source, labels=labels, scene=memory.scene), replace=replace)


def store_graph(memory: SceneMemory, imported: Imported, *, replace: bool) -> Imported:
    imported = imported.for_scene(memory.dump())
    memory.restore(imported.dump, replace=replace)
    return imported


def read_graph(
    source: Source, *, labels: Mapping[int, str] | None = None, scene: str = "default"
) -> Imported:
    """Our own JSON, Spark-DSG JSON or AI2-THOR metadata, as a .json or .json.gz file or already parsed.

    A memory's folder, such as a backup, gives its `scene`. `labels` names a Spark-DSG file's class numbers.
    """
    if labels is not None and not (isinstance(labels, Mapping) and all(type(key) is int for key in labels)):
        raise InputError(f"labels must map class numbers to names, got {labels!r}")
    file = None if isinstance(source, Mapping | list) else _path(source)
    with blaming(file or "the graph"):
        if file is not None and file.is_dir():
            with SceneMemory(file, scene=scene, read_only=True) as backup:
                return Imported(native.NAME, backup.dump(), {})
        content = source if file is None else _parsed(file)
        if spark_in.matches(content):
            return spark_in.read(content, labels or {})
        for reader in (native, thor):
            if reader.matches(content):
                if labels:
                    raise InputError(f"labels are for Spark-DSG, and this is {reader.NAME} JSON")
                return reader.read(content)
        raise InputError("this is not scenemem's JSON, Spark-DSG JSON or AI2-THOR metadata")


def _parsed(path: Path) -> Any:
    too_large = f"it holds more than {MAX_FILE_BYTES:,} bytes"
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(too_large)
    content = bytearray()
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            while len(content) <= MAX_FILE_BYTES and (block := file.read(1 << 24)):
                content += block
        if len(content) <= MAX_FILE_BYTES:
            return json.loads(content)
    except (ValueError, EOFError, RecursionError, zlib.error) as error:
        raise InputError(f"it is not whole JSON ({error})") from None
    raise InputError(too_large)


def _path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a file's name, got {type(path).__name__}")
    return Path(path).expanduser()
