"""The map's space: growing it with each frame, and handing it out as `Maps`."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from scenemem.fusion import rooms
from scenemem.fusion.keyframes import SPACING, thumbnail_frame
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.settings import FusionSettings
from scenemem.fusion.sighting import View
from scenemem.model.arrays import Array
from scenemem.model.axes import heading_and_pitch
from scenemem.model.box import Box, Vector
from scenemem.model.errors import InputError
from scenemem.model.properties import FURTHEST_PLACE
from scenemem.model.protocols import Body
from scenemem.spatial import tiles
from scenemem.spatial.carving import RANGE, carve
from scenemem.spatial.grid import gaps
from scenemem.spatial.maps import BLIND, Maps, require_length

MOST_TILES = 256 * 256  # in one set of maps: 200 m square, 17 million cells
STOREY = 2.6  # metres over a floor that belong to it
FURTHEST_BLIND = 2.6  # metres to the first floor that a level camera sees from eye height
# Voxels that must have changed in view for rooms to be redrawn; 4,000 make a cubic metre.
MUCH_CHANGE, SOME_CHANGE = 12_000, 2_000
FOOTSTEPS = 256  # recent frames whose places count as stood on, besides the keyframes'


def update_space(scene: SceneMap, view: View, owners: Mapping[int, int], settings: FusionSettings) -> None:
    """`owners` gives the object of each segment."""
    held = set(scene.header.held)
    in_hand = {segment for segment, id in owners.items() if id in held}
    categories = view.detections.categories if view.detections else ()
    passing = in_hand | {index for index, name in enumerate(categories) if name in settings.transient}
    unmasked = held - {owners[segment] for segment in in_hand}
    changed = carve(scene.tiles, view.frame, view.segments, passing, settings.arm_reach if unmasked else 0.0)
    for key, tile in changed.items():
        scene.set_tile(key, tile)
    fresh = sum(tile.fresh for tile in changed.values())
    if fresh >= MUCH_CHANGE or (fresh >= SOME_CHANGE and _any_homeless(scene, owners.values())):
        _redraw_rooms(scene, changed, view.position)


def rebuild_space(scene: SceneMap) -> None:
    """From the keyframes' thumbnails, after their poses have changed."""
    for key in list(scene.tiles):
        scene.set_tile(key, None)
    seen = []
    for keyframe in sorted(scene.keyframes.values(), key=lambda each: (each.timestamp, each.id)):
        changed = carve(scene.tiles, thumbnail_frame(keyframe))
        for key, tile in changed.items():
            scene.set_tile(key, tile)
        seen.append((list(changed), keyframe.position))
    stale = set(scene.regions)
    for keys, eye in seen:
        if sum(scene.tiles[key].fresh for key in keys) >= SOME_CHANGE:
            stale -= _redraw_rooms(scene, keys, eye)
    for id in sorted(stale):
        scene.remove(id)


def _any_homeless(scene: SceneMap, ids: Iterable[int]) -> bool:
    """Whether an object has been left with no room by an earlier frame."""
    tracks = filter(None, map(scene.resolve, ids))
    return any(each.status == "present" and each.room is None and each.observations > 1 for each in tracks)


def _redraw_rooms(scene: SceneMap, keys: Collection[int], eye: Vector) -> set[int]:
    floor = floor_under(scene, eye)
    return set() if floor is None else rooms.redraw(scene, keys, floor)


def maps(scene: SceneMap, radius: float, height: float, floor: float | None, within: float | None) -> Maps:
    require_length("radius", radius, 0.0, 5.0)
    require_length("height", height, 0.05, 5.0)
    pose = _last_pose(scene)
    x, y, z = (0.0, 0.0, height) if pose is None else pose[:3, 3].tolist()
    if floor is None:
        floor = floor_under(scene, (x, y, z))
        floor = z - height if floor is None else floor
    require_length("floor", floor, -FURTHEST_PLACE, FURTHEST_PLACE)
    if within is not None:
        require_length("within", within, 0.0, 100.0)
    side = 4 * FURTHEST_PLACE if within is None else 2 * within
    region = Box((x, y, floor + STOREY / 2), (side, side, STOREY))

    present = (each for each in scene.tracks_within(region) if each.status == "present")
    clouds = ((each, scene.cloud(each.id)) for each in present)
    bodies = {t.id: Body(t.id, t.category, t.box, c.points, c.spacing) for t, c in clouds if t.box}
    stood = [each.position[:2] for each in scene.keyframes_within(region)]
    steps = np.frombuffer(b"".join([rows for _, rows in scene.trail[-FOOTSTEPS:]])).reshape(-1, 3, 4)[:, :, 3]
    stood += steps[region.contains(steps), :2].tolist()
    extent = _extent(scene, bodies.values(), stood) if within is None else tiles.extent_of(region.bounds())
    keys = tiles.keys_in(extent, tiles.layer_of(floor - 1), tiles.layer_of(floor) + tiles.LAYERS)
    known = {key: scene.tiles[key] for key in keys if key in scene.tiles}
    walls = [each.box for each in scene.surfaces_within(region) if each.category == "wall"]
    aliases = _aliases(scene, bodies) if within is None else {}
    blind = _blind_range(scene, (x, y, z), floor)
    return Maps(radius, height, floor, pose, extent, known, bodies, aliases, walls, stood, blind)


def _blind_range(scene: SceneMap, eye: Vector, floor: float) -> float:
    """Metres to the nearest floor that the cameras at a place could see."""
    dips = [
        heading_and_pitch(np.reshape(each.pose, (4, 4)))[1]
        + math.atan2(each.intrinsics[3], each.intrinsics[1])
        for each in scene.keyframes_within(Box(eye, (0.0, 0.0, 0.0)), SPACING)
    ]
    dip = min(max([0.01, *dips]), math.pi / 2)
    return min((eye[2] - floor) / math.tan(dip), FURTHEST_BLIND) if dips else 0.0


def floor_under(scene: SceneMap, eye: Vector) -> float | None:
    """The z of the floor that a camera is over, or else of the nearest that it could be over."""
    x, y, z = eye
    near = scene.surfaces_within(Box((x, y, z - STOREY / 2), (2 * RANGE, 2 * RANGE, STOREY)))
    floors = [each.box for each in near if each.category == "floor" and each.box.top < z]
    place = np.array([[x, y]])
    if len(floors) > 1:
        floors.sort(key=lambda box: (max(gaps(box, place)[0], BLIND), -box.top))
    return floors[0].top if floors else None


def _last_pose(scene: SceneMap) -> Array | None:
    if not scene.trail:
        return None
    return np.vstack([np.frombuffer(scene.trail[-1][1]).reshape(3, 4), (0, 0, 0, 1)])


def _aliases(scene: SceneMap, bodies: Collection[int]) -> dict[int, int]:
    """Where merged ids lead. The ids of objects that are not on the maps lead to themselves."""
    return {id: track.id for id in scene.tracks.keys() - bodies if (track := scene.resolve(id))}


def _extent(scene: SceneMap, bodies: Collection[Body], stood: Collection[Sequence[float]]) -> tiles.Extent:
    corners = [tiles.middle_of(key) for key in scene.tiles]
    corners += [corner[:2] for body in bodies for corner in body.box.bounds()]
    corners += [(x + step, y + step) for x, y in stood for step in (-BLIND / 2, BLIND / 2)]
    if not corners:
        return 0, 0, 0, 0
    west, south, east, north = extent = tiles.extent_of(corners)
    if (east - west) * (north - south) > MOST_TILES:
        raise InputError(
            f"the scene spans {(east - west) * tiles.TILE:,.0f} by {(north - south) * tiles.TILE:,.0f} m, "
            "too much for one map; ask for the part about the last frame, as in maps(within=50)"
        )
    return extent
