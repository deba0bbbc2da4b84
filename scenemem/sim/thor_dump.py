"""Saves a live controller's rooms as the files that `load_rooms` reads."""

import gzip
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scenemem.model.errors import InputError, SceneMemoryError
from scenemem.sim.thor_metadata import LAYOUTS, Source, read_json


def dump_rooms(controller: Any, folder: Source, names: Sequence[str] | None = None) -> Iterator[Path]:
    """Write each room that the folder lacks, and yield its file. All iTHOR rooms by default."""
    known, root = controller.ithor_scenes(), Path(folder)
    if unknown := [name for name in names or () if name not in known]:
        raise InputError(f"{unknown[0]!r} is no iTHOR room; they are named like {known[0]} and {known[-1]}")
    layouts = read_json(root / LAYOUTS) if (root / LAYOUTS).exists() else {}
    for name in names or known:
        path = root / f"{name}.json.gz"
        if path.exists() and name in layouts:
            continue
        _write(path, dict(controller.reset(name).metadata))
        layouts[name] = {"layout": reachable_positions(controller)}
        _write(root / LAYOUTS, layouts)
        yield path


def reachable_positions(controller: Any) -> list[tuple[float, float]]:
    """Where the agent can stand, as Unity's x and z, which are our x and y."""
    metadata = controller.step(action="GetReachablePositions").metadata
    if not metadata["lastActionSuccess"]:
        raise SceneMemoryError(f"AI2-THOR gave no floor grid: {metadata['errorMessage']}")
    return sorted((round(p["x"], 3), round(p["z"], 3)) for p in metadata["actionReturn"])


def _write(path: Path, value: Any) -> None:
    """Whole or not at all, so that an interrupted run can go on."""
    partial = path.with_name(f".{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(gzip.compress(json.dumps(value).encode()))
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error}") from None
