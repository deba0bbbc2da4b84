"""The map as bytes: a small delta a revision, folded now and then into one record a node."""

from collections.abc import Iterable
from typing import Any

import msgspec

from scenemem.fusion.cloud import CloudEdit
from scenemem.fusion.records import Header, Keyframe, Track
from scenemem.fusion.scene_map import Node, SceneMap, Waypoint
from scenemem.fusion.structure import Surface
from scenemem.model.errors import StoreError
from scenemem.model.graph import Event
from scenemem.spatial.rooms import Region
from scenemem.spatial.tiles import TileEdit, difference

FOLD_EVERY = 256  # revisions: reopening replays no more, and fewer than 1% of frames pay for a fold
TRAIL_LENGTH = 4096  # recent frames whose poses `correct_poses` can name, besides the keyframes
HEADER_KEY = 0


class Entry(msgspec.Struct, array_like=True):
    """A delta, or a folded record. Add fields only at the end, with a default."""

    header: Header | None = None
    trail: list[Waypoint] = []
    tracks: list[Track] = []
    surfaces: list[Surface] = []
    keyframes: list[Keyframe] = []
    events: list[Event] = []
    removed: list[int] = []
    clouds: list[tuple[int, str, CloudEdit | None]] = []
    edges: list[tuple[int, int, str | None, float]] = []
    extras: list[tuple[int, dict[str, Any]]] = []
    whole_trail: bool = False
    tiles: list[TileEdit] = []
    regions: list[Region] = []

    def hold(self, node: Node) -> None:
        lists: dict[type, list] = {
            Track: self.tracks,
            Surface: self.surfaces,
            Keyframe: self.keyframes,
            Event: self.events,
            Region: self.regions,
        }
        lists[type(node)].append(node)

    def nodes(self) -> Iterable[Node]:
        return (*self.tracks, *self.surfaces, *self.keyframes, *self.events, *self.regions)


_encode = msgspec.msgpack.Encoder().encode
_decoder = msgspec.msgpack.Decoder(Entry)


def decode(data: bytes) -> Entry:
    try:
        return _decoder.decode(data)
    except msgspec.DecodeError as error:
        raise StoreError(f"the scene's stored geometry is damaged: {error}") from None


def delta(scene: SceneMap) -> bytes:
    """What the open transaction did."""
    log = scene.log
    rewritten = scene.trail is not log.trail
    trail = scene.trail if rewritten else scene.trail[log.trail_length :]
    entry = Entry(scene.header, trail, clouds=log.cloud_edits, whole_trail=rewritten)
    for id in log.nodes:
        node = scene.node(id)
        if node is None:
            entry.removed.append(id)
        else:
            entry.hold(node)
    for pair in log.edges:
        edge = scene.edges.get(pair)
        entry.edges.append((*pair, edge.predicate, edge.confidence) if edge else (*pair, None, 0.0))
    entry.extras = [(id, dict(scene.extras.get(id, {}))) for id in log.extras]
    entry.tiles = [difference(key, before, scene.tiles.get(key)) for key, before in log.tiles.items()]
    return _encode(entry)


def records(scene: SceneMap, ids: Iterable[int]) -> dict[int, bytes | None]:
    """The header's record and those of `ids`, of nodes and tiles; None for one that is no more."""
    folded: dict[int, bytes | None] = {HEADER_KEY: _encode(Entry(scene.header, scene.trail))}
    for id in sorted(ids):
        folded[id] = None
        if (node := scene.node(id)) is not None:
            clouds = scene.clouds.get(id, {})
            entry = Entry(clouds=[(id, category, cloud.whole()) for category, cloud in clouds.items()])
            entry.hold(node)
            folded[id] = _encode(entry)
        elif id in scene.tiles:
            folded[id] = _encode(Entry(tiles=[difference(id, None, scene.tiles[id])]))
    return folded


def mark_folded(scene: SceneMap) -> None:
    scene.log.folded, scene.unfolded = scene.unfolded, set()
    scene.trail = scene.trail[-TRAIL_LENGTH:]
