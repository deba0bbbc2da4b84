"""The in-process map: tables of records, their indexes, and a log from which changes are stored or undone."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from scenemem.fusion.cloud import EMPTY, Cloud, CloudEdit
from scenemem.fusion.index import SpatialIndex
from scenemem.fusion.records import Header, Keyframe, Track
from scenemem.fusion.structure import Surface
from scenemem.model.box import Box
from scenemem.model.graph import Event, Relation
from scenemem.model.protocols import Body, Pair
from scenemem.spatial.rooms import Region
from scenemem.spatial.tiles import Tile

Node = Track | Surface | Keyframe | Event | Region
Filing = tuple[str, str, str, int | None, tuple[str, ...]]
"""What a track is indexed by: status, category, kind, room and source ids."""
Waypoint = tuple[float, bytes]
"""A frame's timestamp and the top three rows of its pose, as float64."""


@dataclass
class Log:
    """What one transaction overwrote (None where there was nothing), and the cloud edits that it made."""

    revision: int
    header: Header
    trail: list[Waypoint]
    trail_length: int
    nodes: dict[int, Node | None] = field(default_factory=dict)
    clouds: dict[int, Mapping[str, Cloud] | None] = field(default_factory=dict)
    edges: dict[Pair, Relation | None] = field(default_factory=dict)
    extras: dict[int, Mapping[str, Any] | None] = field(default_factory=dict)
    tiles: dict[int, Tile | None] = field(default_factory=dict)
    cloud_edits: list[tuple[int, str, CloudEdit | None]] = field(default_factory=list)
    aliases: dict[int, int] = field(default_factory=dict)
    """Ids that were made and given up within the transaction, and the objects that they turned out to be."""
    stored: dict[int, Mapping[str, Any]] = field(default_factory=dict)
    """What the database holds for nodes that users changed in Cypher."""
    folded: set[int] = field(default_factory=set)
    after_rules: Callable[[], None] | None = None
    """Merges a frame's predicted edges."""


class SceneMap:
    """Read the tables directly; write only through the methods, which keep the indexes and the log."""

    def __init__(self) -> None:
        self.revision = 0
        self.header = Header()
        self.tracks: dict[int, Track] = {}
        self.surfaces: dict[int, Surface] = {}
        self.keyframes: dict[int, Keyframe] = {}
        self.events: dict[int, Event] = {}
        self.regions: dict[int, Region] = {}
        self.clouds: dict[int, Mapping[str, Cloud]] = {}
        self.edges: dict[Pair, Relation] = {}
        self.extras: dict[int, Mapping[str, Any]] = {}
        self.tiles: dict[int, Tile] = {}
        self.trail: list[Waypoint] = []
        self.unfolded: set[int] = set()

        self.by_category: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        self.by_kind: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        """Like `by_category`, but by what detectors call them."""
        self.unsettled: set[int] = set()
        """Present objects with no sure place: added without one, stowed, or missed of late."""
        self.unshown_aliases: set[int] = set()
        """Candidates that were merged before they ever showed as objects."""
        self.by_keyframe: defaultdict[int | None, set[int]] = defaultdict(set)
        self.by_source_id: defaultdict[str, set[int]] = defaultdict(set)
        self.events_of: defaultdict[int, set[int]] = defaultdict(set)
        self.in_room: defaultdict[int, set[int]] = defaultdict(set)
        self._departure_index = SpatialIndex()
        self._pairs: defaultdict[int, set[Pair]] = defaultdict(set)
        self._track_index, self._surface_index, self._keyframe_index = (SpatialIndex() for _ in range(3))
        self._region_index = SpatialIndex()
        self._tables: dict[type, dict[int, Any]] = {
            Track: self.tracks,
            Surface: self.surfaces,
            Keyframe: self.keyframes,
            Event: self.events,
            Region: self.regions,
        }
        self.begin()

    def begin(self) -> Log:
        self.log = Log(self.revision, self.header, self.trail, len(self.trail))
        self._bodies: dict[int, Body | None] = {}  # relation rules ask for each one many times
        return self.log

    def undo(self, log: Log) -> None:
        """Take back a transaction. Later ones must have been undone first."""
        self.begin()
        for id, node in log.nodes.items():
            self._write(id, node)
        for pair, relation in log.edges.items():
            self.set_edge(pair, relation)
        for id, clouds in log.clouds.items():
            _assign(self.clouds, id, clouds)
        for id, extras in log.extras.items():
            _assign(self.extras, id, extras)
        for key, tile in log.tiles.items():
            _assign(self.tiles, key, tile)
        self.revision, self.header, self.trail = log.revision, log.header, log.trail
        del self.trail[log.trail_length :]
        self.unfolded |= log.folded
        self.begin()

    def new_id(self) -> int:
        id = self.header.next_id
        self.header = replace(self.header, next_id=id + 1)
        return id

    def clock(self, time: float) -> float | None:
        """`time` as the frames count it: an edit made today does not outdate a recording from last year."""
        return None if self.header.latest is None else min(time, self.header.latest)

    def node(self, id: int) -> Node | None:
        return (
            self.tracks.get(id)
            or self.surfaces.get(id)
            or self.keyframes.get(id)
            or self.events.get(id)
            or self.regions.get(id)
        )

    def nodes(self) -> Iterable[Node]:
        return (node for table in self._tables.values() for node in table.values())

    def put(self, node: Node) -> None:
        self._write(node.id, node)

    def revise(self, id: int, **fields: Any) -> Track:
        track = replace(self.tracks[id], **fields)
        self._write(id, track)
        return track

    def remove(self, id: int) -> None:
        self.drop_edges(id)
        self.drop_clouds(id)
        self.set_extras(id, {})
        self._write(id, None)

    def apply_structure(self, changed: Iterable[Surface], removed: Iterable[int]) -> None:
        for surface in changed:
            self.put(surface)
        for id in removed:
            self.remove(id)

    def resolve(self, id: int) -> Track | None:
        """The track that an id leads to after any merges."""
        track = self.tracks.get(self.log.aliases.get(id, id))
        while track is not None and track.merged_into is not None:
            track = self.tracks.get(track.merged_into)
        return track

    def cloud(self, id: int, category: str | None = None) -> Cloud:
        return self.clouds.get(id, {}).get(category or self.tracks[id].category, EMPTY)

    def edit_cloud(self, id: int, category: str, edit: CloudEdit | None) -> None:
        self._bodies.pop(id, None)
        before = self.clouds.get(id)
        self.log.clouds.setdefault(id, before)
        self.log.cloud_edits.append((id, category, edit))
        clouds = dict(before or {})
        cloud = clouds.pop(category, EMPTY)
        if edit is not None and len((cloud := cloud.edited(edit)).points):
            clouds[category] = cloud
        _assign(self.clouds, id, clouds)

    def drop_clouds(self, id: int) -> None:
        for category in self.clouds.get(id, ()):
            self.edit_cloud(id, category, None)

    def set_extras(self, id: int, properties: Mapping[str, Any]) -> None:
        if properties or id in self.extras:
            self.log.extras.setdefault(id, self.extras.get(id))
            _assign(self.extras, id, properties)

    def set_tile(self, key: int, tile: Tile | None) -> None:
        self.log.tiles.setdefault(key, self.tiles.get(key))
        _assign(self.tiles, key, tile)

    def set_edge(self, pair: Pair, relation: Relation | None) -> None:
        before = self.edges.get(pair)
        if before == relation:
            return
        self.log.edges.setdefault(pair, before)
        _assign(self.edges, pair, relation)
        for id in pair:
            if relation is None:
                self._pairs[id].discard(pair)
            else:
                self._pairs[id].add(pair)

    def drop_edges(self, id: int) -> None:
        for pair in sorted(self._pairs.get(id, ())):
            self.set_edge(pair, None)
        self._pairs.pop(id, None)

    def tracks_within(self, box: Box, margin: float = 0.0) -> list[Track]:
        """Present objects and candidates."""
        return [self.tracks[id] for id in self._track_index.overlapping(box.bounds(margin))]

    def surfaces_within(self, box: Box, margin: float = 0.0) -> list[Surface]:
        return [self.surfaces[id] for id in self._surface_index.overlapping(box.bounds(margin))]

    def keyframes_within(self, box: Box, margin: float = 0.0) -> list[Keyframe]:
        return [self.keyframes[id] for id in self._keyframe_index.overlapping(box.bounds(margin))]

    def regions_within(self, box: Box, margin: float = 0.0) -> list[Region]:
        return [self.regions[id] for id in self._region_index.overlapping(box.bounds(margin))]

    def departures_within(self, box: Box, margin: float = 0.0) -> list[Event]:
        """Events in which something left a place near the box."""
        return [self.events[id] for id in self._departure_index.overlapping(box.bounds(margin))]

    # The view that relation rules have (`SceneView`).

    def body(self, id: int) -> Body | None:
        if id not in self._bodies:
            self._bodies[id] = self._body(id)
        return self._bodies[id]

    def _body(self, id: int) -> Body | None:
        track = self.tracks.get(id)
        if track is None:
            surface = self.surfaces.get(id)
            return Body(id, surface.category, surface.box, EMPTY.points, 0.0) if surface else None
        if track.status != "present" or track.box is None or track.stowed_in is not None:
            return None
        category = track.category
        cloud = self.cloud(id, category)
        return Body(id, category, track.box, cloud.points, cloud.spacing)

    def near(self, box: Box, margin: float) -> list[Body]:
        bounds = box.bounds(margin)
        ids = sorted(self._track_index.overlapping(bounds) + self._surface_index.overlapping(bounds))
        return [body for body in map(self.body, ids) if body is not None]

    def relations_of(self, id: int) -> list[Relation]:
        return [self.edges[pair] for pair in sorted(self._pairs.get(id, ()))]

    def _write(self, id: int, node: Any) -> None:
        before: Any = self.node(id)
        if before is None and node is None:
            return
        self.log.nodes.setdefault(id, before)
        self._bodies.pop(id, None)
        kind = type(node or before)
        _assign(self._tables[kind], id, node)
        if kind is Track:
            self._index_track(id, before, node)
        elif kind is Surface:
            self._surface_index.put(id, node and node.box.bounds())
        elif kind is Region:
            self._region_index.put(id, node and node.box.bounds())
        elif kind is Keyframe:
            self._keyframe_index.put(id, node and (node.position, node.position))
        else:
            self._index_event(id, before, node)

    def _index_track(self, id: int, before: Track | None, track: Track | None) -> None:
        if track and track.status == "present" and (track.box is None or track.stowed_in or track.absence):
            self.unsettled.add(id)
        else:
            self.unsettled.discard(id)
        if track and track.status == "merged" and track.shown_at is None and track.debut is None:
            self.unshown_aliases.add(id)
        else:
            self.unshown_aliases.discard(id)
        if not (before and track and before.keyframe == track.keyframe):
            if before:
                self.by_keyframe[before.keyframe].discard(id)
            if track:
                self.by_keyframe[track.keyframe].add(id)
        old, new = _filing(before), _filing(track)
        if old != new:
            for index, key in self._shelves(old):
                index[key].discard(id)
            for index, key in self._shelves(new):
                index[key].add(id)
        if old != new or (before and track and before.box is not track.box):
            box = track.box if track is not None and track.status in ("present", "candidate") else None
            self._track_index.put(id, box.bounds() if box else None)

    def _shelves(self, filing: Filing | None) -> Iterator[tuple[defaultdict[Any, set[int]], Any]]:
        if filing is not None:
            status, category, kind, room, source_ids = filing
            yield self.by_category, (status, category)
            yield self.by_kind, (status, kind)
            if room is not None:
                yield self.in_room, room
            for source_id in source_ids:
                yield self.by_source_id, source_id

    def _index_event(self, id: int, before: Event | None, event: Event | None) -> None:
        if before is not None:
            self.events_of[before.object_id].discard(id)
            self._departure_index.put(id, None)
        if event is not None:
            self.events_of[event.object_id].add(id)
            if event.kind in ("gone", "moved") and event.before:
                self._departure_index.put(id, (event.before, event.before))


def _filing(track: Track | None) -> Filing | None:
    if track is None:
        return None
    category = track.category
    return track.status, category, track.seen_as if track.pinned else category, track.room, track.source_ids


def _assign(table: dict, key: Any, value: Any) -> None:
    if value:
        table[key] = value
    else:
        table.pop(key, None)
