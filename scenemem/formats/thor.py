"""AI2-THOR's `event.metadata`, or its list of objects."""

import math
from collections import Counter
from typing import Any

import numpy as np
from msgspec.structs import replace

from scenemem.formats.imported import Imported, add_object, related
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.structure import Surface
from scenemem.model.axes import UNITY_TO_WORLD
from scenemem.sim.thor_metadata import load_room
from scenemem.sim.truth import surfaces
from scenemem.spatial import rooms
from scenemem.spatial.segmentation import PLAN_CELL

NAME = "AI2-THOR"


def matches(content: Any) -> bool:
    objects = content.get("objects") if isinstance(content, dict) else content
    return isinstance(objects, list) and any(isinstance(o, dict) and "objectType" in o for o in objects)


def read(content: Any) -> Imported:
    room = load_room(content)
    entries = content["objects"] if isinstance(content, dict) else content
    by_name = {entry[key]: entry for entry in entries for key in ("name", "objectId") if entry.get(key)}

    def fill(scene: SceneMap) -> None:
        scene.header = replace(scene.header, source_to_world=tuple(UNITY_TO_WORLD.ravel().tolist()))
        for thing in room.things:
            entry = by_name.get(thing.name, {})
            label, state = entry.get("objectType", thing.category), thing.is_open if thing.openable else None
            add_object(scene, label, thing.box, thor_id=entry.get("objectId"), is_open=state)
        for category, box in surfaces(room):
            scene.put(Surface(scene.new_id(), category, box))
        left, top, right, bottom = (math.floor(side / PLAN_CELL) for side in room.extent)
        cells = np.ones((bottom - top + 1, right - left + 1), bool)
        region = rooms.region(scene.new_id(), cells, top, left, 0.0)
        scene.put(replace(region, category=room.kind or rooms.UNNAMED, pinned=bool(room.kind)))

    things = [entry for entry in entries if entry["objectType"] not in ("Floor", "Wall")]
    left_out = Counter({"objects in hand or without a box": len(things) - len(room.things)})
    notes = ("AI2-THOR gives no walls: they are estimated from the objects and the scene's bounds",)
    return Imported(NAME, related(fill), dict(+left_out), notes, fill)
