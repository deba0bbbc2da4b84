"""The present objects and the rooms as Spark-DSG JSON, version 1.1.3."""

import json
import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from scenemem.formats.networks import present
from scenemem.formats.spark_in import BUILDINGS, OBJECTS, PLACES, ROOMS
from scenemem.memory import SceneMemory
from scenemem.model.dump import GraphNode
from scenemem.store.copies import is_relation, predicate

_LAYERS = {"AGENTS": OBJECTS, "OBJECTS": OBJECTS, "PLACES": PLACES, "ROOMS": ROOMS, "BUILDINGS": BUILDINGS}


def write(memory: SceneMemory, path: Path) -> None:
    nodes, edges = present(memory)
    layers = {
        layer: [node for node in nodes if label in node.labels and "x" in node.properties]
        for layer, label in ((OBJECTS, "Object"), (ROOMS, "Room"))
    }
    ids, written, spaces = {}, [], {}
    for layer, members in layers.items():
        names = sorted({node.properties["category"] for node in members})
        numbers = {name: number for number, name in enumerate(names)}
        spaces[f"_l{layer}p0"] = list(enumerate(names))
        for node in members:
            ids[node.id] = ord("O" if layer == OBJECTS else "R") << 56 | node.id
            attributes = _attributes(node, layer, numbers[node.properties["category"]])
            written.append({"id": ids[node.id], "layer": layer, "partition": 0, "attributes": attributes})

    # Its edges have no direction and no type, so the relations of a pair ride in one edge's metadata.
    pairs: defaultdict[tuple[int, int], list[dict[str, Any]]] = defaultdict(list)
    for edge in edges:
        if edge.subject in ids and edge.object in ids and edge.subject != edge.object:
            subject, object = ids[edge.subject], ids[edge.object]
            name = predicate(edge) if is_relation(edge) else edge.type.lower()
            pairs[max(subject, object), min(subject, object)].append(
                {"subject": subject, "predicate": name, "object": object}
            )
    info = {"type": "EdgeAttributes", "weight": 1.0, "weighted": False}
    document = {
        "SPARK_DSG_header": {"project_name": "main", "version": {"major": 1, "minor": 1, "patch": 3}},
        "directed": False,
        "multigraph": False,
        "layer_keys": [{"layer": layer, "partition": 0} for layer in sorted(set(_LAYERS.values()))],
        "layer_names": {name: {"layer": layer, "partition": 0} for name, layer in _LAYERS.items()},
        "metadata": {"labelspaces": spaces},
        "nodes": written,
        "edges": [
            {"source": source, "target": target, "info": info | {"metadata": {"relations": relations}}}
            for (source, target), relations in pairs.items()
        ],
    }
    path.write_text(json.dumps(document), encoding="utf-8")


def _attributes(node: GraphNode, layer: int, label: int) -> dict[str, Any]:
    given = node.properties
    center, yaw = [given[axis] for axis in "xyz"], given.get("yaw", 0.0)
    turn = {"w": math.cos(yaw / 2), "x": 0.0, "y": 0.0, "z": math.sin(yaw / 2)}
    shared = {
        "name": given["category"],
        "position": center,
        "semantic_label": label,
        "semantic_feature": {"cols": 0, "rows": 0, "data": None},
        "bounding_box": {
            "type": "RAABB" if layer == OBJECTS else "INVALID",
            "dimensions": [given.get(f"size_{axis}", 0.0) for axis in "xyz"],
            "world_P_center": center,
            "world_R_center": turn,
        },
        "color": {"r": 128, "g": 128, "b": 128, "a": 255},
        "is_active": False,
        "is_predicted": False,
        "last_update_time_ns": max(0, round(given.get("last_seen", 0) * 1e9)),
        "metadata": {},
    }
    if layer == ROOMS:
        return shared | {"type": "RoomNodeAttributes", "semantic_class_probabilities": {}}
    return shared | {
        "type": "ObjectNodeAttributes",
        "mesh_connections": [],
        "registered": False,
        "world_R_object": turn,
    }
