"""An open bag: its topics, its messages in order, and any one of them again."""

import itertools
import threading
import weakref
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from scenemem.io.images import Packed, damage
from scenemem.model.arrays import Array
from scenemem.model.errors import require


class Place(NamedTuple):
    topic: str
    received: int  # nanoseconds
    ordinal: int  # among the topic's messages of that nanosecond, which simulated clocks repeat


class Bag:
    def __init__(self, path: Path) -> None:
        highlevel, typesys = (require(f"rosbags.{name}", "ros") for name in ("highlevel", "typesys"))
        self.path = path
        self._lock = threading.Lock()
        # Bags from before ROS 2 Iron do not define their types.
        types = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
        with damage("; if the recorder was killed, reindex the bag"):
            self._reader = highlevel.AnyReader([path], default_typestore=types)
            self._reader.open()
        weakref.finalize(self, self._reader.close)

    def topics(self, *types: str) -> list[str]:
        """Those with messages of these types, such as `Image`."""
        return sorted(
            {
                c.topic
                for c in self._reader.connections
                if c.msgcount and c.msgtype.rpartition("/")[2] in types
            }
        )

    def messages(self, topics: Collection[str], at: int | None = None) -> Iterator[tuple[Place, Any]]:
        connections = [each for each in self._reader.connections if each.topic in topics]
        last: dict[str, Place] = {}
        with damage():
            for connection, received, data in self._reader.messages(
                connections, at, None if at is None else at + 1
            ):
                before = last.get(topic := connection.topic)
                ordinal = before.ordinal + 1 if before and before.received == received else 0
                last[topic] = Place(topic, received, ordinal)
                yield last[topic], self._reader.deserialize(data, connection.msgtype)

    def first(self, topic: str) -> Any:
        with damage():
            return next(self.messages([topic]))[1]

    def message(self, place: Place) -> Any:
        with self._lock, damage():
            return next(itertools.islice(self.messages([place.topic], place.received), place.ordinal, None))[
                1
            ]


@dataclass(frozen=True, slots=True)
class BagImage(Packed):
    bag: Bag
    place: Place
    convert: Callable[[Any], Array]

    def __str__(self) -> str:
        return f"{self.bag.path}, {self.place.topic} at {self.place.received / 1e9:.3f}"

    def pixels(self) -> Array:
        return self.convert(self.bag.message(self.place))
