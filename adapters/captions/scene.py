"""The part of the graph that a caption can speak of."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from scenemem.cypher import statement
from scenemem.memory import SceneMemory
from scenemem.relations.traits import traits_of
from scenemem.relations.vocabulary import ANCHORING, FAMILY
from scenemem.spatial import rooms

# Metres, for things that were added without a box: furniture, other large things, and the rest.
FURNITURE_BULK, LARGE_BULK, SMALL_BULK = 1.0, 0.5, 0.15
UNNAMED_ROOM = "unnamed room"  # in a house, where "the room" could be any of them

_READ = sorted(set(FAMILY.values()) - {"holds", "connected"})
_RELATIONS = {"inside": "in", "part": "part", "attached": "attached", "hangs": "hangs", "on": "on"}


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """An object, a room or a piece of structure. `bulk` is how large it looks, in metres.

    A scene makes each one once, so they compare by identity, which hashes far quicker than their fields.
    """

    id: int
    category: str
    bulk: float


@dataclass(frozen=True, slots=True)
class Link:
    """An edge, read `relation` `place`. The predicate chooses the verb."""

    relation: str
    place: Node
    predicate: str


class Scene:
    """Built from the rows of captions/graph.cypher. Every collection has an order that no engine affects."""

    def __init__(self, rows: Iterable[Mapping[str, Any]]) -> None:
        by_id = {row["id"]: row for row in rows}
        self.nodes = {id: Node(id, _name(row), _bulk(row)) for id, row in by_id.items()}
        ranked = largest_first(self.nodes.values())
        self.objects = [node for node in ranked if by_id[node.id]["is_object"]]
        self.rooms = sorted((node for node in ranked if by_id[node.id]["is_room"]), key=lambda room: room.id)
        self._is_room = frozenset(self.rooms)
        self.structure = frozenset(ranked).difference(self.objects, self.rooms)
        self.anchor: dict[Node, Link] = {}
        self.room_of: dict[Node, Node] = {}
        self.links: dict[Node, list[Link]] = defaultdict(list)
        self.held: dict[Node, list[Node]] = defaultdict(list)
        self.around: dict[Node, list[tuple[Node, Link]]] = defaultdict(list)
        for thing in self.objects:
            edges = (edge for edge in by_id[thing.id]["edges"] if edge[1] in self.nodes)
            for predicate, id in sorted(edges):
                self._join(thing, predicate.lower(), self.nodes[id])

    @classmethod
    def read(cls, memory: SceneMemory) -> "Scene":
        return cls(memory.query(statement("captions/graph"), {"families": _READ}))

    @property
    def kind(self) -> str:
        """What to call the scene if it is one room."""
        if len(self.rooms) == 1 and self.rooms[0].category != UNNAMED_ROOM:
            return self.rooms[0].category
        return rooms.name({thing.category for thing in self.objects}.__contains__)

    def _join(self, thing: Node, predicate: str, place: Node) -> None:
        if predicate == "in_room":
            self.room_of.setdefault(thing, place)
        elif place in self._is_room:
            return
        elif predicate in ANCHORING:
            # Edges edited by hand may give a thing two holders, or make a loop.
            if thing not in self.anchor and thing not in (place, *self.holders(place)):
                link = Link(_RELATIONS[FAMILY[predicate]], place, predicate)
                self.anchor[thing] = link
                self.links[thing].append(link)
                self.held[place].append(thing)
        elif predicate in FAMILY and place not in self.structure:
            link = Link(FAMILY[predicate], place, predicate)
            self.links[thing].append(link)
            self.around[place].append((thing, link))

    def holders(self, thing: Node) -> Iterator[Node]:
        """The objects that hold a thing, innermost first."""
        while (link := self.anchor.get(thing)) and link.place not in self.structure:
            thing = link.place
            yield thing

    def is_free(self, thing: Node) -> bool:
        """Whether no other object holds it."""
        return next(self.holders(thing), None) is None

    def stands(self, thing: Node) -> bool:
        """Whether it is on the floor, or nothing is known to hold it."""
        link = self.anchor.get(thing)
        return link is None or (link.relation == "on" and link.place in self.structure)


def largest_first(things: Iterable[Node]) -> list[Node]:
    return sorted(things, key=lambda thing: (-thing.bulk, thing.category, thing.id))


def by_category(things: Iterable[Node]) -> list[tuple[Node, ...]]:
    """Twins together, in the order of each category's first thing."""
    groups = defaultdict(list)
    for thing in things:
        groups[thing.category].append(thing)
    return [tuple(group) for group in groups.values()]


def _name(row: Mapping[str, Any]) -> str:
    return UNNAMED_ROOM if row["is_room"] and row["category"] == rooms.UNNAMED else row["category"]


def _bulk(row: Mapping[str, Any]) -> float:
    """The side of a square as large as its largest face, so that a painting counts and a broom does not."""
    if None not in row["size"]:
        _, width, length = sorted(row["size"])
        return round(float(width * length) ** 0.5, 2)
    traits = traits_of(row["category"])
    return FURNITURE_BULK if traits.furniture else LARGE_BULK if traits.large else SMALL_BULK
