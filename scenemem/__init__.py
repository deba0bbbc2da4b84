"""Scene memory for embodied agents: posed RGB-D frames in, a 3D scene graph out."""

import concurrent.futures.thread  # noqa: F401 - SciPy needs it, and it cannot load once the main thread ends
import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scenemem.formats.files import export_graph, import_graph
    from scenemem.fusion.settings import FusionSettings
    from scenemem.io.sequence import read_sequence
    from scenemem.memory import SceneMemory
    from scenemem.model.box import Box
    from scenemem.model.changes import ChangeSet, Operation
    from scenemem.model.detections import Detections
    from scenemem.model.errors import (
        InputError,
        MissingExtra,
        NotUnderstood,
        QueryError,
        ReadOnlyError,
        SceneMemoryError,
        StoreError,
    )
    from scenemem.model.frame import Frame
    from scenemem.model.graph import Event, Relation, SceneObject
    from scenemem.model.local_graph import LocalGraph, LocalScene

__all__ = [
    "Box",
    "ChangeSet",
    "Detections",
    "Event",
    "Frame",
    "FusionSettings",
    "InputError",
    "LocalGraph",
    "LocalScene",
    "MissingExtra",
    "NotUnderstood",
    "Operation",
    "QueryError",
    "ReadOnlyError",
    "Relation",
    "SceneMemory",
    "SceneMemoryError",
    "SceneObject",
    "StoreError",
    "export_graph",
    "import_graph",
    "read_sequence",
]

# Names load on first use, so that the command line starts without NumPy, Numba or the driver.
_HOMES = {
    "Box": "model.box",
    "ChangeSet": "model.changes",
    "Detections": "model.detections",
    "Event": "model.graph",
    "Frame": "model.frame",
    "FusionSettings": "fusion.settings",
    "LocalGraph": "model.local_graph",
    "LocalScene": "model.local_graph",
    "Operation": "model.changes",
    "Relation": "model.graph",
    "SceneMemory": "memory",
    "SceneObject": "model.graph",
    "export_graph": "formats.files",
    "import_graph": "formats.files",
    "read_sequence": "io.sequence",
}


def __getattr__(name: str) -> Any:
    if name in ("adapters", "formats"):
        return importlib.import_module(f"scenemem.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'scenemem' has no attribute {name!r}")
    return getattr(importlib.import_module(f"scenemem.{_HOMES.get(name, 'model.errors')}"), name)


def __dir__() -> list[str]:
    return __all__
