"""A copy of what the viewer shows, which all pages share and which follows the memory."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from scenemem.cypher import statement
from scenemem.memory import SceneMemory
from scenemem.model.arrays import Array
from scenemem.model.errors import InputError
from scenemem.model.graph import SceneObject, Snapshot
from scenemem.spatial.rooms import Room

BATCH = 64  # objects drawn, and sent again, together
STRAY = 0.05  # metres; samples further outside their box are a mask's spill
FETCHES = 200  # surfaces read in one refresh, so that a large memory shows at once and then fills in


@dataclass(frozen=True, eq=False)
class Item:
    """An object with a place. The same instance stands for it until it changes.

    `points` is None until its surface has been read.
    """

    thing: SceneObject
    batch: int
    corners: Array
    points: Array | None = None


@dataclass(eq=False)
class Mirror:
    """`version` rises whenever anything here changes."""

    memory: SceneMemory
    version: int = 0
    snapshot: Snapshot = field(default_factory=lambda: Snapshot(-1, (), (), ()))
    items: Mapping[int, Item] = field(default_factory=dict)
    rooms: Sequence[Room] = ()
    poses: Array = field(default_factory=lambda: np.empty((0, 4, 4)))
    _placed: int = 0
    _unread: dict[int, None] = field(default_factory=dict)

    def refresh(self) -> None:
        if self.memory.revision != self.snapshot.revision:
            self._read_graph()
        if self._unread:
            self._read_surfaces()

    @property
    def loading(self) -> bool:
        return bool(self._unread)

    def _read_graph(self) -> None:
        snapshot, rooms = self.memory.snapshot(), self.memory.rooms()
        poses = [row["pose"] for row in self.memory.query(statement("viewer/keyframes"))]
        items = {}
        for thing in snapshot.objects:
            old = self.items.get(thing.id)
            if old is not None and old.thing == thing:
                items[thing.id] = old
            elif box := thing.box:
                # Batches fill in order of arrival, so the objects in one view mostly share a few.
                batch = old.batch if old else self._placed // BATCH
                self._placed += old is None
                points = old.points if old else None
                items[thing.id] = Item(thing, batch, box.corners(), points)
                self._unread[thing.id] = None
        self.snapshot, self.rooms, self.items = snapshot, rooms, items
        self.poses = np.reshape(poses, (-1, 4, 4))
        self.version += 1

    def _read_surfaces(self) -> None:
        items = dict(self.items)
        for id in list(islice(self._unread, FETCHES)):
            with suppress(InputError):  # it has been removed since the snapshot
                if (old := items.get(id)) and (box := old.thing.box):
                    points = self.memory.points(id)
                    items[id] = Item(old.thing, old.batch, old.corners, points[box.contains(points, STRAY)])
            del self._unread[id]
        self.items = items
        self.version += 1
