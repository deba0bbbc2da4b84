"""Spark-DSG JSON, as Hydra writes it: objects and rooms. Files with and without a version header."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec.structs import replace
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from scenemem.formats.imported import Imported, add_object, related
from scenemem.fusion.scene_map import SceneMap
from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.categories import normalize_category
from scenemem.model.errors import InputError
from scenemem.model.properties import FURTHEST_PLACE, checked_box
from scenemem.spatial import rooms
from scenemem.spatial.segmentation import PLAN_CELL

NAME = "Spark-DSG"
OBJECTS, PLACES, ROOMS, BUILDINGS = 2, 3, 4, 5  # the layers
NO_LABEL = 2**32 - 1
ROOM_REACH = 1.0  # metres about its places and objects that count as a room's floor: files hold no outlines
WIDEST_ROOM = 200.0  # metres; its floor is kept cell by cell
_SYMBOL = re.compile(r"[A-Za-z]\(?\d+\)?")  # what Hydra gives as a name, such as O(12)
_KINDS = {PLACES: "places", BUILDINGS: "buildings"}

Metres = Annotated[float, msgspec.Meta(ge=-FURTHEST_PLACE, le=FURTHEST_PLACE)]
Point = tuple[Metres, Metres, Metres]


class _Turn(msgspec.Struct):
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    w: float = 1.0


class _Box(msgspec.Struct):
    type: str
    world_P_center: Point
    world_R_center: _Turn = msgspec.field(default_factory=_Turn)
    dimensions: Point | None = None
    min: Point = (0.0, 0.0, 0.0)
    max: Point = (0.0, 0.0, 0.0)


class _Attributes(msgspec.Struct):
    position: Point
    type: str = ""
    name: str = ""
    semantic_label: int = NO_LABEL
    bounding_box: _Box | None = None


class _Node(msgspec.Struct):
    id: Annotated[int, msgspec.Meta(ge=0)]
    layer: int
    attributes: _Attributes
    partition: int = 0


class _Edge(msgspec.Struct):
    source: int
    target: int


class _Metadata(msgspec.Struct):
    labelspaces: dict[str, list[tuple[int, str]]] = {}


class _Graph(msgspec.Struct):
    nodes: list[_Node]
    edges: list[_Edge]
    metadata: _Metadata | None = None
    mesh: Any = None


def matches(content: Any) -> bool:
    return isinstance(content, dict) and bool(
        {"layer_ids", "layer_keys", "SPARK_DSG_header"} & content.keys()
    )


def read(content: Any, labels: Mapping[int, str]) -> Imported:
    """`labels` names objects' class numbers, over the file's own label space."""
    graph = msgspec.convert(content, _Graph)
    nodes = {node.id: node for node in graph.nodes}
    if len(nodes) < len(graph.nodes):
        raise InputError("several nodes have the same id")
    spaces = {key: dict(pairs) for key, pairs in (graph.metadata or _Metadata()).labelspaces.items()}
    objects = [node for node in graph.nodes if _kind(node) == "objects"]
    regions = [node for node in graph.nodes if _kind(node) == "rooms"]
    names = {n.id: labels.get(n.attributes.semantic_label) or _name(n, spaces) for n in objects}
    boxes = {node.id: _box(node.attributes) for node in objects}
    beside = defaultdict(set)
    for edge in graph.edges:
        if edge.source in nodes and edge.target in nodes:
            beside[edge.source].add(edge.target)
            beside[edge.target].add(edge.source)

    def fill(scene: SceneMap) -> None:
        for node in objects:
            number = node.attributes.semantic_label
            label = names[node.id] or ("object" if number == NO_LABEL else f"class {number}")
            add_object(scene, label, boxes[node.id], dsg_symbol=_symbol(node.id))
        ids = {room.id: scene.new_id() for room in regions}
        seeds = [_seeds(room, nodes, beside, boxes) for room in regions]
        for room, region in zip(regions, _regions(list(ids.values()), seeds), strict=True):
            doors = tuple(sorted(ids[id] for id in beside[room.id] - {room.id} if id in ids))
            name = _name(room, spaces)
            category = normalize_category(name) if name else rooms.UNNAMED
            scene.put(replace(region, neighbours=doors, category=category, pinned=category != rooms.UNNAMED))

    left_out = Counter(kind for kind in map(_kind, graph.nodes) if kind not in ("objects", "rooms"))
    kept = boxes.keys() | {room.id for room in regions}
    left_out["edges of those nodes"] = sum(not {e.source, e.target} <= kept for e in graph.edges)
    left_out["edges between objects"] = sum({e.source, e.target} <= boxes.keys() for e in graph.edges)
    left_out["meshes"] = int(bool(graph.mesh))
    unnamed = sorted({node.attributes.semantic_label for node in objects if not names[node.id]} - {NO_LABEL})
    notes = []
    if unnamed:
        numbers = ", ".join(map(str, unnamed))
        notes.append(f"the file does not name classes {numbers}; name them as in --label {unnamed[0]}=chair")
    return Imported(NAME, related(fill), dict(+left_out), tuple(notes), fill)


def _kind(node: _Node) -> str:
    if node.attributes.type == "AgentNodeAttributes":
        return "agent poses"
    return {OBJECTS: "objects", ROOMS: "rooms", **_KINDS}.get(node.layer, f"nodes of layer {node.layer}")


def _symbol(id: int) -> str:
    """The top byte of an id is a letter."""
    letter, index = divmod(id, 1 << 56)
    return f"{chr(letter)}{index}" if letter < 128 and chr(letter).isalpha() else str(id)


def _name(node: _Node, spaces: Mapping[str, Mapping[int, str]]) -> str:
    by_layer = spaces.get("OBJECTS" if node.layer == OBJECTS else "ROOMS", {})
    space, given = spaces.get(f"_l{node.layer}p{node.partition}", by_layer), node.attributes
    return space.get(given.semantic_label) or ("" if _SYMBOL.fullmatch(given.name) else given.name.strip())


def _box(attributes: _Attributes) -> Box:
    """The upright box around one that may lean."""
    given = attributes.bounding_box
    if given is None or given.type == "INVALID":
        box = checked_box(None, attributes.position, None, None)
    else:
        quaternion = np.array(msgspec.structs.astuple(given.world_R_center))
        if given.type != "AABB" and not 0.5 < np.abs(quaternion).max() * 1.001 < 2:
            raise InputError(f"a box's rotation is not a unit quaternion: {quaternion.tolist()}")
        axes = np.eye(3) if given.type == "AABB" else Rotation.from_quat(quaternion).as_matrix()
        center, size = np.array(given.world_P_center), given.dimensions or np.subtract(given.max, given.min)
        if given.dimensions is None and given.type == "AABB":  # its corners were then in the world's frame
            center = np.add(given.min, given.max) / 2
        level = axes[:, 0] if abs(axes[2, 0]) < 0.8 else axes[:, 1]
        yaw = float(np.arctan2(level[1], level[0]))
        box = checked_box(None, center, np.abs(Rotation.from_euler("z", -yaw).as_matrix() @ axes) @ size, yaw)
    assert box is not None
    return box


def _seeds(
    room: _Node, nodes: Mapping[int, _Node], beside: Mapping[int, set[int]], boxes: Mapping[int, Box]
) -> Array:
    """(n, 3) points on a room's floor: its places, and the feet of the objects in it or at its places."""
    places = [id for id in beside[room.id] if nodes[id].layer == PLACES]
    things = [boxes[id] for owner in (room.id, *places) for id in beside[owner] if id in boxes]
    points = [nodes[id].attributes.position for id in places] + [(*b.center[:2], b.bottom) for b in things]
    seeds = np.array(points or [room.attributes.position])
    if np.ptp(seeds, axis=0).max() > WIDEST_ROOM:
        raise InputError(f"room {_symbol(room.id)} is over {WIDEST_ROOM:.0f} m across")
    return seeds


def _regions(ids: Sequence[int], seeds: Sequence[Array]) -> list[rooms.Region]:
    """Each cell goes to the nearest room of its storey."""
    regions, floors = [], [float(points[:, 2].min()) for points in seeds]
    for id, own, floor in zip(ids, seeds, floors, strict=True):
        storey = [each for each, z in zip(seeds, floors, strict=True) if abs(z - floor) < rooms.HEIGHT / 2]
        left, top = np.floor((own[:, :2].min(axis=0) - ROOM_REACH) / PLAN_CELL).astype(int).tolist()
        right, bottom = np.ceil((own[:, :2].max(axis=0) + ROOM_REACH) / PLAN_CELL).astype(int).tolist()
        middles = (np.stack(np.meshgrid(range(left, right), range(top, bottom)), axis=-1) + 0.5) * PLAN_CELL
        near, nearest = (
            KDTree(points[:, :2]).query(middles, distance_upper_bound=ROOM_REACH)[0]
            for points in (own, np.concatenate(storey))
        )
        cells = (near <= nearest) & np.isfinite(near)
        regions.append(rooms.region(id, cells if cells.any() else near == near.min(), top, left, floor))
    return regions
