"""Doors and drawers, whose shape changes while they stay the same thing."""

from collections.abc import Collection, Mapping
from functools import lru_cache

import numpy as np

from scenemem.fusion.cloud import Cloud
from scenemem.fusion.projection import FAR_THROUGH, UNSEEN, Look, Overlap
from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.sighting import Sighting
from scenemem.model.arrays import Array
from scenemem.model.graph import Relation
from scenemem.relations.traits import traits_of

CLOSABLE = frozenset(
    {"cabinet", "closet", "cupboard", "dishwasher", "drawer", "dryer", "fridge", "locker", "microwave"}
    | {"oven", "refrigerator", "safe", "wardrobe", "washingmachine"}
)
SWUNG = 0.2  # share of a container's samples that are seen through once its door or drawer has moved
UNCHANGED = 0.85  # share of a mask on the known surface: what it sees past is old spill, and no door
TRAVEL = 0.7  # metres that a drawer slides at most


@lru_cache(maxsize=4096)
def _kind(category: str) -> str | None:
    return next((name for name in traits_of(category).names[:1] if name in CLOSABLE), None)


def is_closable(track: Track) -> bool:
    return _kind(track.seen_as) is not None


def is_opened(look: Look, overlap: Overlap, sighting: Sighting) -> bool:
    """Whether a namesake's segment is this container with its door swung or its drawer pulled out."""
    kind, box, seen = _kind(look.track.seen_as), look.track.box, sighting.box
    if kind is None or box is None or not sighting.reliable:
        return False
    if kind != "drawer":
        swung = overlap.beyond >= 0.3 * look.in_image > 0 and overlap.explained < UNCHANGED
        return swung and box.bottom < seen.center[2] < box.top
    level = min(box.top, seen.top) - max(box.bottom, seen.bottom) >= 0.6 * max(box.size[2], seen.size[2])
    return level and overlap.holds + overlap.behind + overlap.beyond >= 0.6 * look.in_image > 0


def swung_away(cloud: Cloud, look: Look) -> Array:
    """The unseen samples above and below those that are seen through: a door moves as a whole."""
    cells = np.floor(cloud.points[:, :2] / (1.5 * cloud.spacing)).astype(np.int64) @ (1 << 24, 1)
    return (look.states == UNSEEN) & np.isin(cells, cells[look.states == FAR_THROUGH])


def stow_contents(scene: SceneMap, looks: Mapping[int, Look], found: Collection[int]) -> None:
    """When a drawer slides away, what was in it has gone along, and has not left the scene."""
    for id, look in looks.items():
        if look.far_through >= SWUNG * look.in_image > 0 and _kind(look.track.seen_as) == "drawer":
            for edge in scene.relations_of(id):
                if edge.predicate == "inside" and edge.object == id and edge.subject not in found:
                    scene.revise(edge.subject, stowed_in=id)


def is_shut_away(scene: SceneMap, track: Track, looks: Mapping[int, Look]) -> bool:
    """A stowed thing is looked for only while its drawer is seen to be back where it held the thing."""
    drawer = scene.resolve(track.stowed_in or 0)
    if drawer is None or drawer.box is None:
        return False
    look = looks.get(drawer.id)
    in_place = look is not None and look.visible > 0.3 and look.far_through < SWUNG * look.in_image
    return not (in_place and drawer.box.contains(np.array([track.center]), 0.02)[0])


def keep_stowed(scene: SceneMap, id: int) -> None:
    """Geometry cannot tell what is in a closed drawer, so that edge is kept here."""
    track = scene.tracks.get(id)
    if track is None or track.stowed_in is None or track.status != "present":
        return
    drawer = scene.resolve(track.stowed_in)
    if drawer is None or drawer.status != "present":
        scene.revise(id, stowed_in=None, related_box=None)
    else:
        scene.set_edge((id, drawer.id), Relation(id, "inside", drawer.id, 0.9))
