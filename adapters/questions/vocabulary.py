"""The categories that one memory has, without scanning a large scene for each question."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from scenemem.adapters.questions.graph import Graph, Queryable, Row

SMALL_SCENE = 500  # objects; scanning this many takes a millisecond or two, so it is done each time
MOST_NEW_IDS = 5000  # looking up more, one by one, is slower than a scan


@dataclass(frozen=True)
class Vocabulary:
    """The categories of a scene's objects, departed ones too, and of its rooms."""

    categories: frozenset[str]
    rooms: frozenset[str]
    room_count: int
    scan: "_Scan | None" = None


@dataclass(frozen=True)
class _Scan:
    """`witness` is the id of one node that was scanned. If it is missing, the scene may have been cleared."""

    categories: frozenset[str]
    next_id: int
    witness: int


_large_scenes: WeakKeyDictionary[Queryable, _Scan] = WeakKeyDictionary()


def read_vocabulary(graph: Graph) -> Vocabulary:
    """Ids only grow, so after one scan the nodes with newer ids bring it up to date."""
    known = _large_scenes.get(graph.memory)
    rows = _newer_rows(graph, known) if known else []
    categories = _categories(rows, "thing") | known.categories if known and rows else None
    if categories is None:
        rows = graph.rows("vocabulary")
        categories = _categories(rows, "thing")
    things = _of_kind(rows, "thing")
    scan = None
    if things and (known or sum(row["n"] for row in things) > SMALL_SCENE):
        scan = _Scan(categories, _next_id(rows), min(row["id"] for row in things))
    room_count = sum(row["n"] for row in _of_kind(rows, "room"))
    return Vocabulary(categories, _categories(rows, "room"), room_count, scan)


def remember(memory: Queryable, vocabulary: Vocabulary) -> None:
    """Only for one that was read at one revision: half a commit would hide a category for good."""
    _large_scenes.pop(memory, None)
    if vocabulary.scan is not None:
        _large_scenes[memory] = vocabulary.scan


def _newer_rows(graph: Graph, known: _Scan) -> list[Row]:
    """No rows where a new scan is needed."""
    last = known.next_id + MOST_NEW_IDS
    rows = graph.rows("vocabulary_after", witness=known.witness, first=known.next_id, last=last)
    intact = any(row["id"] == known.witness for row in _of_kind(rows, "thing"))
    return rows if intact and _next_id(rows) <= last else []


def _of_kind(rows: list[Row], kind: str) -> list[Row]:
    return [row for row in rows if row["kind"] == kind and row["id"] is not None]


def _next_id(rows: list[Row]) -> int:
    return max((row["id"] for row in _of_kind(rows, "scene")), default=0)


def _categories(rows: list[Row], kind: str) -> frozenset[str]:
    return frozenset(row["category"] for row in _of_kind(rows, kind) if isinstance(row["category"], str))
