"""Keep rooms in step with space, and objects with rooms. Only the rooms that a change touches are redone."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import Node, SceneMap
from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.changes import LinkChange, Operation
from scenemem.spatial import rooms, segmentation, tiles
from scenemem.spatial.rooms import Region, Room
from scenemem.spatial.segmentation import PLAN_CELL
from scenemem.spatial.storey import Storey

LONGEST_ROOM = 25.0  # metres; a longer one is left as it is, which bounds the cost of a frame
PLAN_SIDE = round(tiles.TILE / PLAN_CELL)


def listed(scene: SceneMap) -> list[Room]:
    return [
        Room(id, r.category, r.area, r.center, tuple(sorted(scene.in_room[id])), r.neighbours, r.footprint())
        for id, r in sorted(scene.regions.items())
    ]


def redraw(scene: SceneMap, keys: Collection[int], floor: float) -> set[int]:
    """Segment these tiles again, with all of the rooms that reach into them. Returns the rooms found."""
    middles = [tiles.middle_of(key) for key in keys]
    touched = _regions_over(scene, tiles.extent_of(middles), floor)
    old = [each for each in touched if max(each.shape) * PLAN_CELL <= LONGEST_ROOM]
    corners = [corner[:2] for each in old for corner in each.box.bounds(3 * PLAN_CELL)]
    extent = tiles.extent_of([*middles, *corners])
    fixed = [each for each in _regions_over(scene, extent, floor) if each not in old]

    plan = segmentation.draw(Storey(scene.tiles, extent, floor))
    ids = _painted(fixed, extent)
    found = segmentation.segment(plan, ids != 0)
    heirs = _inherit(scene, found, _painted(old, extent))
    ids += np.array([0, *heirs])[found]
    doors = segmentation.doors(plan, ids)

    redrawn = {each.id for each in old} | set(heirs)
    for id in sorted(redrawn - set(heirs)):
        scene.remove(id)
    for id in heirs:
        new = rooms.region(id, ids == id, extent[1] * PLAN_SIDE, extent[0] * PLAN_SIDE, floor)
        named = scene.regions.get(id, new)
        beside = tuple(sorted(b for a, b in doors if a == id))
        _put(scene, replace(new, neighbours=beside, category=named.category, pinned=named.pinned))
    for each in fixed:
        beside_now = set(each.neighbours) - redrawn | {b for a, b in doors if a == each.id and b in redrawn}
        _put(scene, replace(each, neighbours=tuple(sorted(beside_now))))
    for key in keys:
        scene.set_tile(key, scene.tiles[key]._replace(fresh=0))
    return set(heirs)


def settle_rooms(scene: SceneMap) -> None:
    """At the end of a transaction: house the objects that it placed or left homeless, and name the rooms."""
    log, unsettled = scene.log, set()
    for id, before in list(log.nodes.items()):
        node = scene.node(id)
        if isinstance(node, Track):
            if not isinstance(before, Track) or _whereabouts(before) != _whereabouts(node):
                unsettled.add(id)
        elif isinstance(node, Region):
            near = scene.tracks_within(node.box, rooms.STRAY)
            unsettled |= scene.in_room[id] | {track.id for track in near if track.room is None}
        elif isinstance(before, Region):
            unsettled |= scene.in_room[id]
            for other in filter(None, map(scene.regions.get, before.neighbours)):
                _put(scene, replace(other, neighbours=tuple(n for n in other.neighbours if n != id)))
    for id in sorted(unsettled):
        if (room := _room_of(scene, scene.tracks[id])) != scene.tracks[id].room:
            scene.revise(id, room=room)

    renamed = set()
    for id, before in log.nodes.items():
        if (old := _tenancy(before)) != (new := _tenancy(scene.tracks.get(id))):
            renamed |= {old[0], new[0]}
    for id in sorted(renamed & scene.regions.keys()):
        _rename(scene, scene.regions[id])


def rename(scene: SceneMap, id: int, category: str) -> None:
    """For good."""
    scene.put(replace(scene.regions[id], category=category, pinned=True))


def link_changes(id: int, before: Node | None, after: Node | None) -> Iterator[LinkChange]:
    """The edges from a node to rooms follow from its record, so the map keeps no table of them."""
    old, new = _links(before), _links(after)
    if old != new:
        yield from (LinkChange(Operation.REMOVE, id, *link) for link in old if link not in new)
        yield from (LinkChange(Operation.ADD, id, *link) for link in new if link not in old)


def _links(node: Node | None) -> list[tuple[str, int]]:
    if isinstance(node, Region):
        return [("OPENS_TO", other) for other in node.neighbours]
    return [("IN_ROOM", node.room)] if isinstance(node, Track) and node.room is not None else []


def _whereabouts(track: Track) -> tuple:
    """`related_box` follows the box in steps of a centimetre or so."""
    return track.status, track.related_box, track.keyframe, track.room, track.stowed_in and track.box


def _tenancy(node: Node | None) -> tuple[int, str]:
    return (node.room, node.category) if isinstance(node, Track) and node.room else (0, "")


def _room_of(scene: SceneMap, track: Track) -> int | None:
    if track.status != "present" or track.box is None or not scene.regions:
        return None
    keyframe = scene.keyframes.get(track.keyframe or 0)
    near = scene.regions_within(Box(track.box.center, (0.0, 0.0, 0.0)), rooms.STRAY)
    return rooms.room_of(track.box.center, keyframe.position if keyframe else None, near)


def _rename(scene: SceneMap, region: Region) -> None:
    inside = scene.in_room[region.id]
    if not region.pinned:
        category = rooms.name(
            lambda name: not inside.isdisjoint(scene.by_category.get(("present", name), ()))
        )
        _put(scene, replace(region, category=category))


def _put(scene: SceneMap, region: Region) -> None:
    if scene.regions.get(region.id) != region:
        scene.put(region)


def _regions_over(scene: SceneMap, extent: tiles.Extent, floor: float) -> list[Region]:
    west, south, east, north = (side * tiles.TILE for side in extent)
    middle = ((west + east) / 2, (south + north) / 2, floor + rooms.HEIGHT / 2)
    return scene.regions_within(Box(middle, (east - west, north - south, 0.0)))


def _painted(regions: Sequence[Region], extent: tiles.Extent) -> Array:
    west, south, east, north = (side * PLAN_SIDE for side in extent)
    ids = np.zeros((north - south, east - west), np.int64)
    for each in regions:
        cells = np.argwhere(each.footprint().values) + np.array([each.row - south, each.column - west])
        ids[tuple(cells[((cells >= 0) & (cells < ids.shape)).all(axis=1)].T)] = each.id
    return ids


def _inherit(scene: SceneMap, found: Array, old: Array) -> list[int]:
    """An id for each room found: that of the old room that it shares most with, or a new one."""
    both, span = (found != 0) & (old != 0), int(found.max()) + 1
    pairs, shared = np.unique(old[both] * span + found[both], return_counts=True)
    heirs: dict[int, int] = {}
    for pair in pairs[np.argsort(-shared, kind="stable")].tolist():
        id, number = divmod(pair, span)
        if number not in heirs and id not in heirs.values():
            heirs[number] = id
    return [heirs.get(number) or scene.new_id() for number in range(1, span)]
