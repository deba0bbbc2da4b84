"""The facade: everything that a program does with a scene."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from scenemem import copying
from scenemem.fusion import edits, graph_vectors, history, public, rooms, space
from scenemem.fusion.correction import correct_poses
from scenemem.fusion.fuse import fuse
from scenemem.fusion.looks import Looks, looks_of
from scenemem.fusion.predicted import RULES, Relating
from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.settings import FusionSettings, Preset, resolve
from scenemem.fusion.sighting import look
from scenemem.ledger import Change, Ledger
from scenemem.model.arrays import Array, rigid_transform
from scenemem.model.categories import normalize_category
from scenemem.model.changes import ChangeSet
from scenemem.model.detections import Detections
from scenemem.model.dump import Dump
from scenemem.model.errors import InputError, ReadOnlyError, StoreError
from scenemem.model.frame import Frame, unix_seconds
from scenemem.model.graph import Event, Relation, SceneObject, Snapshot, Status
from scenemem.model.local_graph import GraphVectors, LocalGraph, RelationPredictor
from scenemem.model.properties import checked_box, checked_properties
from scenemem.model.protocols import Segmenter
from scenemem.perception.consistency import FrameChecker
from scenemem.spatial.maps import Maps
from scenemem.spatial.rooms import Room
from scenemem.store.bolt import BoltStore, check_address, open_store
from scenemem.store.receipts import Once
from scenemem.store.schema import schema_text

IN_MEMORY = ":memory:"

Id = int | SceneObject


class SceneMemory:
    """A 3D scene graph that grows from posed RGB-D frames. Threads may share one.

    Args:
        location: a folder, a Neo4j URI, or ":memory:", which keeps nothing.
        scene: which of the location's scenes to use.
        auth: (user, password) for Neo4j.
        database: the Neo4j database, if not the user's home database.
        segmenter: a callable from a frame to `Detections`, or a model's name.
        read_only: refuse all writes, and raise if the folder or scene is missing.
        preset: "default", "paper", or your own `FusionSettings`.
        relations: "rules", "lsgpn", "rules+lsgpn", "nodis", or a callable: `LocalScene` to `LocalGraph`.
        check_frames: refuse first frames whose poses, scale or up axis are demonstrably wrong.
    """

    def __init__(
        self,
        location: str | os.PathLike[str],
        *,
        scene: str = "default",
        auth: Any = None,
        database: str | None = None,
        segmenter: Segmenter | str | os.PathLike[str] | None = None,
        read_only: bool = False,
        preset: Preset | FusionSettings = "default",
        relations: str | RelationPredictor = RULES,
        check_frames: bool = True,
    ) -> None:
        if not isinstance(location, str | os.PathLike):
            kind = type(location).__name__  # its value may hold a password
            raise InputError(f"a location is a folder, a Neo4j URI or {IN_MEMORY!r}, not a {kind}")
        check_address(location, scene, auth, database)
        self.scene = scene
        self.read_only = read_only
        self.settings = resolve(preset)
        self.segmenter = _as_segmenter(segmenter)
        self._relating = Relating(relations, last_wins=self.settings.method == "paper")
        self._checker = FrameChecker() if check_frames else None
        self._closed = False
        store = None
        if os.fspath(location) != IN_MEMORY:
            store = open_store(location, scene=scene, auth=auth, database=database, read_only=read_only)
        self._ledger = Ledger(store, self._relating)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"SceneMemory({self._ledger.store or IN_MEMORY}{', closed' if self._closed else ''})"

    def _repr_html_(self) -> str | None:
        """What a notebook shows."""
        from scenemem.drawing.sheet import notebook_html

        return None if self._closed else notebook_html(self.scene, self.snapshot(), self.rooms(), self.points)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._ledger.close()

    # Observing

    def observe(
        self,
        frame: Frame,
        detections: Detections | None = None,
        *,
        held: Iterable[Id] = (),
        bookmark: str | None = None,
    ) -> ChangeSet:
        """Fuse one frame; it is committed when this returns.

        Without `detections`, those that the frame carries are used, or else the segmenter runs, or else the
        frame is depth only. `held` are the objects that the agent is carrying. A frame with a `bookmark` is
        counted in `bookmarks` by the same transaction, so that an interrupted job knows where to go on.
        """
        return self._ledger.run(self._fusing(frame, detections, held, bookmark))

    def observe_all(
        self,
        items: Iterable[Frame | tuple[Frame, Detections | None]],
        *,
        bookmark: str | None = None,
        on_frame: Callable[[ChangeSet], object] | None = None,
    ) -> int:
        """Fuse frames while earlier ones commit; return their number once all are stored.

        `on_frame` gets each frame's changes after its commit, between items, so `items` must not wait for it.
        On an error, the frames before it are kept.
        """
        if not isinstance(items, Iterable) or isinstance(items, str):
            raise InputError(f"expected frames or (frame, detections) pairs, got {type(items).__name__}")
        if on_frame is not None and not callable(on_frame):
            raise InputError(f"on_frame must be callable, got {on_frame!r}")
        pairs = (
            item if isinstance(item, tuple | list) and len(item) == 2 else (item, None) for item in items
        )
        changes = (self._fusing(frame, detections, (), bookmark) for frame, detections in pairs)
        return self._ledger.run_all(changes, on_frame)

    def _fusing(self, frame: Any, detections: Any, held: Iterable[Id], bookmark: str | None) -> Change:
        self._require_writable()
        if not isinstance(frame, Frame):
            raise InputError(f"expected a Frame, got {type(frame).__name__}")
        if isinstance(held, str) or not isinstance(held, Iterable):
            raise InputError(f"held must be a list of objects or their ids, got {held!r}")
        if bookmark is not None and not (isinstance(bookmark, str) and bookmark.isprintable()):
            raise InputError(f"a bookmark is printable text, got {bookmark!r}")
        carried = [_number(each) for each in held]
        if self._checker is not None:
            self._checker.check(frame)
        found = self._detections(frame, detections)
        view = look(frame, found, self.settings)
        if carried:
            self._ledger.current()

        def change(scene: SceneMap) -> list[int | None]:
            in_hand = sorted({_track(scene, id).id for id in carried})
            if bookmark is not None:
                edits.advance_bookmark(scene, bookmark)
            return self._relating.note_frame(scene, view, fuse(scene, view, in_hand, self.settings))

        labels = None if found is None else tuple(found.labels)
        return Once(change, key=(frame.timestamp, frame.pose.tobytes(), labels, bookmark))

    def _detections(self, frame: Frame, given: Any) -> Detections | None:
        found = frame.detections if given is None else given
        if found is None and self.segmenter is None:
            return None
        if found is None and self.segmenter is not None:
            found = self.segmenter(frame)
        if not isinstance(found, Detections):
            raise InputError(
                f"expected Detections, got {type(found).__name__}; see the Detections.from_* constructors"
            )
        return found

    # Reading

    def objects(self, category: str | None = None, status: Status = "present") -> list[SceneObject]:
        """By id. Other statuses are "gone", "held" and "candidate" (seen, but not yet believed)."""
        if status not in get_args(Status):
            raise InputError(f"unknown status {status!r}; choose from {', '.join(get_args(Status))}")
        with self._reading() as scene:
            if category is None:
                ids = {id for id, track in scene.tracks.items() if track.status == status}
            else:
                ids = scene.by_category.get((status, normalize_category(category)), set())
            return [public.scene_object(scene, scene.tracks[id]) for id in sorted(ids)]

    def structure(self) -> list[SceneObject]:
        """Floors, walls and ceilings."""
        with self._reading() as scene:
            return [public.structure_object(scene.surfaces[id]) for id in sorted(scene.surfaces)]

    def relations(self) -> list[Relation]:
        """Between objects, and with structure."""
        with self._reading() as scene:
            return [scene.edges[pair] for pair in sorted(scene.edges)]

    def get(self, id: Id) -> SceneObject | None:
        """An object of any status, or a piece of structure. An id that was merged leads to the survivor."""
        with self._reading() as scene:
            if track := scene.resolve(_number(id)):
                return public.scene_object(scene, track)
            surface = scene.surfaces.get(_number(id))
            return public.structure_object(surface) if surface else None

    def points(self, id: Id) -> Array:
        """(n, 3) samples of an object's surface, as seen under its present category."""
        with self._reading() as scene:
            return scene.cloud(_track(scene, id).id).points.copy()

    def events(self, since: float | None = None) -> list[Event]:
        """What happened at or after a Unix time, in the order in which the memory learnt of it."""
        start = -np.inf if since is None else unix_seconds("since", since)
        with self._reading() as scene:
            found = [event for event in scene.events.values() if event.time >= start]
        return sorted(found, key=lambda event: event.id)

    def rooms(self) -> list[Room]:
        """By id. They are found in the free space, and named by what they hold."""
        with self._reading() as scene:
            return rooms.listed(scene)

    def maps(
        self,
        radius: float = 0.2,
        height: float = 1.5,
        *,
        floor: float | None = None,
        within: float | None = None,
    ) -> Maps:
        """2D maps, the labelled cloud and paths, for a robot of this size. Later frames do not change them.

        They show the storey of the last frame, or the one whose `floor` is at that z; and all of it, or
        what lies `within` so many metres of the last frame.
        """
        with self._reading() as scene:
            return space.maps(scene, radius, height, floor, within)

    def looks(self) -> Looks | None:
        """Where the camera has looked, and when. None before the first frame."""
        with self._reading() as scene:
            return looks_of(scene)

    def snapshot(self) -> Snapshot:
        """The graph at one revision, whatever other writers do."""
        with self._reading() as scene:
            return public.snapshot(scene)

    def graph_vectors(self) -> GraphVectors:
        """The relation predictor's embeddings of objects and edges, as moving averages. Rules give none."""
        with self._reading() as scene:
            return graph_vectors.stored(scene)

    @property
    def local_graph(self) -> LocalGraph:
        """What the relation predictor made of the last frame that this instance observed."""
        return self._relating.last

    @property
    def revision(self) -> int:
        with self._reading() as scene:
            return scene.revision

    @property
    def bookmarks(self) -> Mapping[str, int]:
        """How many frames were committed under each bookmark."""
        with self._reading() as scene:
            return dict(scene.header.bookmarks)

    @property
    def latest(self) -> float | None:
        """The newest frame's timestamp. A frame from before it is late: it undoes nothing seen since."""
        with self._reading() as scene:
            return scene.header.latest

    @property
    def source_to_world(self) -> Array | None:
        """The 4x4 that took the source's axes to ours, from the first frame that came with one."""
        with self._reading() as scene:
            flat = scene.header.source_to_world
        return None if flat is None else np.reshape(flat, (4, 4))

    @property
    def schema(self) -> str:
        """The graph's labels, properties and relations, and this scene's categories, for a language model."""
        with self._reading() as scene:
            categories = {track.category for track in scene.tracks.values() if track.status == "present"}
            return schema_text(categories, (key for extras in scene.extras.values() for key in extras))

    def scenes(self) -> list[str]:
        self._require_open()
        return [self.scene] if self._ledger.store is None else self._ledger.store.scenes()

    def query(
        self,
        cypher: str,
        params: Mapping[str, Any] | None = None,
        *,
        write: bool = False,
        timeout: float | None = None,
        max_rows: int | None = None,
    ) -> list[dict[str, Any]]:
        """Run Cypher with `$scene` bound. It writes only if asked to. `timeout` is in seconds."""
        self._require_writable() if write else self._require_open()
        rows = self._store().query(cypher, params, write=write, timeout=timeout, max_rows=max_rows)
        if write:
            self._ledger.current()
        return rows

    def consistent[T](self, read: Callable[[], T]) -> T:
        """Call `read`, whose queries then all see one revision. It must not write, and may run twice."""
        self._require_open()
        self._store()
        return self._ledger.consistent(read)

    # Editing

    def add(
        self,
        category: str,
        center: ArrayLike | None = None,
        size: ArrayLike | None = None,
        yaw: float | None = None,
        **properties: Any,
    ) -> SceneObject:
        """Tell the memory of an object. Its category is pinned; with no `center`, it has no place."""
        name, box = normalize_category(category), checked_box(None, center, size, yaw)
        extras, now = checked_properties(properties, public.RESERVED_KEYS), time.time()

        def change(scene: SceneMap) -> list[int]:
            id = edits.add(scene, name, str(category), box, now)
            edits.set_properties(scene, id, extras)
            return [id]

        return self._edited(change)

    def update(
        self,
        id: Id,
        category: str | None = None,
        center: ArrayLike | None = None,
        size: ArrayLike | None = None,
        yaw: float | None = None,
        **properties: Any,
    ) -> SceneObject:
        """Correct an object. A category set here is pinned; a property set to None is removed."""
        name = None if category is None else normalize_category(category)
        extras, now = checked_properties(properties, public.RESERVED_KEYS), time.time()

        def change(scene: SceneMap) -> list[int]:
            track = _track(scene, id)
            if name is not None:
                edits.pin(scene, track.id, name, str(category), now)
            if (box := checked_box(track.box, center, size, yaw)) is not None and box != track.box:
                edits.place(scene, track.id, box, now)
            edits.set_properties(scene, track.id, extras)
            return [track.id]

        return self._edited(change)

    def forget(self, id: Id) -> None:
        """Delete an object with its edges and history. If it is seen again, it is a new object."""
        self._edit(lambda scene: edits.forget(scene, _track(scene, id).id))

    def correct_poses(self, poses: Mapping[float, ArrayLike]) -> ChangeSet:
        """Move the map after a loop closure. `poses` gives frames' true 4x4 poses by their timestamps.

        Frames between those given move by a blend, later ones like the last, and earlier ones not at all.
        """
        if not isinstance(poses, Mapping):
            raise InputError(f"poses must map timestamps to 4x4 poses, got {type(poses).__name__}")
        checked = {
            unix_seconds("a key of poses", t): rigid_transform(f"the pose at {t}", p)
            for t, p in poses.items()
        }
        return self._edit(partial(correct_poses, poses=checked, settings=self.settings))

    def prune(self, before: float) -> None:
        """Drop the events, departed objects, candidates and unused keyframes older than a Unix time."""
        self._edit(partial(history.prune, before=unix_seconds("before", before)))

    def clear(self) -> None:
        """Empty this scene. Its ids are not used again."""
        self._require_writable()
        self._ledger.clear()
        self._checker = self._checker and FrameChecker()

    # Copying

    def dump(self) -> Dump:
        """All of this scene at one revision, for `restore`. `sm.export_graph` writes it to a file."""
        self._require_open()
        return copying.dump(self._ledger)

    def restore(self, dump: Dump, *, replace: bool = False) -> None:
        """Become the dumped scene, in one transaction. A scene that is not empty needs `replace`."""
        self._require_writable()
        if not isinstance(dump, Dump):
            raise InputError(
                "expected what dump() returns; sm.import_graph reads files, and a backup just opens"
            )
        copying.restore(self._ledger, dump, self.scene, overwrite=replace)

    def backup(self, folder: str | os.PathLike[str]) -> Path:
        """Copy all scenes to a new folder, which opens as a memory. Writers may go on meanwhile."""
        self._require_open()
        return copying.backup(self._ledger, self.scene, folder)

    def _edit(self, change: Change) -> ChangeSet:
        self._require_writable()
        with self._reading():
            return self._ledger.run(change)

    def _edited(self, change: Change) -> SceneObject:
        self._require_writable()
        with self._reading():
            (id,) = self._ledger.run(change).object_ids
            scene = self._ledger.loaded()
            return public.scene_object(scene, _track(scene, id))

    @contextmanager
    def _reading(self) -> Iterator[SceneMap]:
        self._require_open()
        with self._ledger.lock:
            yield self._ledger.current()

    def _store(self) -> BoltStore:
        if self._ledger.store is None:
            with self._ledger.lock:
                if self._ledger.store is None:
                    self._ledger.attach(open_store(None, scene=self.scene))
        self._ledger.settle()
        assert self._ledger.store is not None
        return self._ledger.store

    def _require_open(self) -> None:
        if self._closed:
            raise StoreError("the memory is closed")

    def _require_writable(self) -> None:
        self._require_open()
        if self.read_only:
            raise ReadOnlyError("the memory was opened with read_only=True")


def _as_segmenter(segmenter: Segmenter | str | os.PathLike[str] | None) -> Segmenter | None:
    if isinstance(segmenter, str | os.PathLike):
        from scenemem.perception.segmenters import load_segmenter

        return load_segmenter(os.fspath(segmenter))
    if segmenter is not None and not callable(segmenter):
        raise InputError(f"a segmenter is a callable or a model's name, got {type(segmenter).__name__}")
    return segmenter


def _number(id: object) -> int:
    if isinstance(id, SceneObject):
        return id.id
    if isinstance(id, bool) or not isinstance(id, Integral):
        raise InputError(f"expected an object or its integer id, got {id!r}")
    return int(id)


def _track(scene: SceneMap, id: object) -> Track:
    track = scene.resolve(_number(id))
    if track is None:
        raise InputError(f"the scene has no object with id {_number(id)}")
    return track
