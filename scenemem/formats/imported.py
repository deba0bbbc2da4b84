"""What a file of any format becomes before it touches a memory."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from scenemem import copying
from scenemem.fusion import edits
from scenemem.fusion.predicted import RULES, Relating
from scenemem.fusion.scene_map import SceneMap
from scenemem.ledger import Ledger
from scenemem.model.box import Box
from scenemem.model.categories import normalize_category
from scenemem.model.dump import Dump


@dataclass(frozen=True)
class Imported:
    """A file's scene. `left_out` counts what was not taken, by kind; `notes` say what was assumed."""

    format: str
    dump: Dump = field(repr=False)
    left_out: Mapping[str, int]
    notes: tuple[str, ...] = ()


def related(fill: Callable[[SceneMap], None]) -> Dump:
    """What `fill` puts into an empty map, with the relations and rooms that the rules then give."""
    ledger = Ledger(None, Relating(RULES))
    ledger.run(fill)
    return copying.dump(ledger)


def add_object(scene: SceneMap, label: str, box: Box | None, **properties: object) -> int:
    id = edits.add(scene, normalize_category(label), label, box, time.time())
    edits.set_properties(scene, id, properties)
    return id
