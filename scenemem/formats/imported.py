"""What a file of any format becomes before it touches a memory."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from msgspec import structs

from scenemem import copying
from scenemem.fusion import edits
from scenemem.fusion.predicted import RULES, Relating
from scenemem.fusion.scene_map import SceneMap
from scenemem.ledger import Ledger
from scenemem.model.box import Box
from scenemem.model.categories import normalize_category
from scenemem.model.dump import SCENE_ID, Dump

Fill = Callable[[SceneMap], None]


@dataclass(frozen=True)
class Imported:
    """A file's scene. `left_out` counts what was not taken, by kind; `notes` say what was assumed.

    `fill` is how `dump` was made, for a format that has no ids of ours.
    """

    format: str
    dump: Dump = field(repr=False)
    left_out: Mapping[str, int]
    notes: tuple[str, ...] = ()
    fill: Fill | None = field(default=None, repr=False)

    def for_scene(self, present: Dump) -> "Imported":
        """An id that a scene has used is not given to another object, unless the file's own ids say so."""
        next_id = next(node for node in present.nodes if node.id == SCENE_ID).properties.get("next_id", 1)
        if next_id == 1:
            return self
        if self.fill is not None:
            return replace(self, dump=related(self.fill, next_id))
        old, new = _births(present), _births(self.dump)
        same = {id for id, _ in old.items() & new.items()}
        # In a backup of this scene, an id that the scene lacks is an object that was forgotten since.
        taken = [id for id in new.keys() - same if id in old or (id < next_id and not same)]
        if not taken:
            return self
        note = f"the file's ids are kept, and {len(taken)} of them may have named other objects here before"
        return replace(self, notes=(*self.notes, note))


def related(fill: Fill, first_id: int = 1) -> Dump:
    """What `fill` puts into an empty map, with the relations and rooms that the rules then give."""

    def numbered(scene: SceneMap) -> None:
        scene.header = structs.replace(scene.header, next_id=first_id)
        fill(scene)

    ledger = Ledger(None, Relating(RULES))
    ledger.run(numbered)
    return copying.dump(ledger)


def _births(dump: Dump) -> dict[int, str]:
    """When each object was first seen, which tells it from another with its id."""
    nodes = (node for node in dump.nodes if node.id > 0 and "first_seen" in node.properties)
    return {node.id: repr(node.properties["first_seen"]) for node in nodes}


def add_object(scene: SceneMap, label: str, box: Box | None, **properties: object) -> int:
    id = edits.add(scene, normalize_category(label), label, box, time.time())
    edits.set_properties(scene, id, properties)
    return id
