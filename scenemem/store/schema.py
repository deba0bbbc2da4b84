"""The graph, described for a language model."""

import json
from collections.abc import Iterable, Mapping

from scenemem.relations.vocabulary import FAMILY

MOST_NAMES = 200  # keeps the text within a small model's context

_NODE = {"id": "INTEGER", "scene": "STRING"}
_PLACE = dict.fromkeys(("x", "y", "z"), "FLOAT")
_BOX = _PLACE | dict.fromkeys(("size_x", "size_y", "size_z", "yaw"), "FLOAT")
_THING = {
    **_NODE,
    "category": "STRING (lower-case words, singular)",
    "label": "STRING (the detector's spelling)",
    "confidence": "FLOAT (0 to 1, of the category)",
    "vote_labels": "LIST<STRING> (best first)",
    "vote_scores": "LIST<FLOAT>",
    **_BOX,
    "observations": "INTEGER",
    "views": "INTEGER",
    "first_seen": "FLOAT",
    "last_seen": "FLOAT",
    "pinned": "BOOLEAN (a user set the category)",
    "keyframe": "INTEGER (id of a Keyframe that saw it well)",
    "seen_inside": "BOOLEAN (true once its inside was seen, else null)",
    "grid_square": "STRING (an index key: use x and y instead)",
    "embedding": "LIST<FLOAT> (long: do not return it)",
}
_DEPARTED = _THING | {
    "last_relation": "STRING (a relationship type in lower case)",
    "last_anchor": "STRING (the category that it was on or in)",
}
_EVENT = {
    **_NODE,
    "kind": "STRING (first_seen, appeared, moved, relabelled, merged or gone)",
    "object_id": "INTEGER",
    "category": "STRING",
    "time": "FLOAT",
    "revision": "INTEGER",
    **{f"{when}_{axis}": "FLOAT" for when in ("before", "after") for axis in "xyz"},
    "before_time": "FLOAT",
    "previous_category": "STRING",
    "other_id": "INTEGER (the id that was merged into object_id)",
}

# Each label's meaning, and its properties with their types.
NODES: Mapping[str, tuple[str, Mapping[str, str]]] = {
    "Object": ("a thing believed to be there now; count only these", _THING),
    "Structure": ("part of the building", _NODE | {"category": "STRING (floor, wall or ceiling)"} | _BOX),
    "Room": (
        "a room; x, y, z is the middle of its floor",
        _NODE | {"category": "STRING (kitchen, bedroom, ..., or room if unknown)", "area": "FLOAT"} | _PLACE,
    ),
    "Gone": ("a thing that has left, at its last place", _DEPARTED),
    "Held": ("a thing that the agent is carrying", _DEPARTED),
    "Candidate": ("seen, but not believed", _THING),
    "Merged": ("an old id of another thing", _THING | {"merged_into": "INTEGER"}),
    "Event": ("history; join on object_id, as it has no relationships", _EVENT),
    "Keyframe": (
        "a camera pose",
        _NODE | _PLACE | {"timestamp": "FLOAT", "pose": "LIST<FLOAT> (4x4, by rows)"},
    ),
    "Scene": (
        "the scene itself",
        {
            "name": "STRING",
            "revision": "INTEGER",
            "format_version": "INTEGER",
            "source_to_world": "LIST<FLOAT>",
        },
    ),
}
EDGE_PROPERTIES = {"confidence": "FLOAT", "family": "STRING"}
FAMILIES = {
    "on": "a rests on b",
    "holds": "b rests on a",
    "inside": "a is in b",
    "hangs": "a hangs on, or is set into, b",
    "part": "a is part of b",
    "attached": "a is attached to b",
    "connected": "a and b are adjoining units",
    "above": "a is above b, not touching",
    "below": "a is below b, not touching",
    "near": "a is next to b; stored both ways",
}

_ADVICE = """\
Lengths are metres with z up, angles radians, times Unix seconds. x, y, z is the centre of a box with sides
size_x, size_y, size_z; they are null for a thing with no known place. Colours and owners are not recorded,
unless in a user's property. Match a relation by its family, not its type. An apple on a plate on a table is
on the plate only. Give each node its label and {scene: $scene}; $scene is bound for you. For example:
MATCH (o:Object {scene: $scene, category: 'mug'})-[r {family: 'on'}]->(t:Object {category: 'dining table'})
RETURN count(o) AS mugs"""


def schema_text(categories: Iterable[str], user_properties: Iterable[str]) -> str:
    lines = ["Nodes:", *map(_node_line, NODES)]
    lines.append(
        f"Relationships (a)-[r {{{_listed(EDGE_PROPERTIES)}}}]->(b), among Object and Structure nodes:"
    )
    for family, meaning in FAMILIES.items():
        types = ", ".join(predicate.upper() for predicate, its in FAMILY.items() if its == family)
        lines.append(f"family '{family}' ({meaning}): {types}")
    lines.append("family 'other' (only from a learned model; r.name says how a relates to b): RELATED_TO")
    lines.append("Without properties: (:Object)-[:IN_ROOM]->(:Room), (:Room)-[:OPENS_TO]->(:Room) both ways")
    lines += [_ADVICE, f"Categories in this scene: {quoted(categories)}"]
    if extras := set(user_properties):
        lines.append(f"Users' properties on some objects: {quoted(extras)}")
    return "\n".join(lines)


def quoted(names: Iterable[str]) -> str:
    ordered = sorted(set(names))
    more = f" and {len(ordered) - MOST_NAMES} more" if len(ordered) > MOST_NAMES else ""
    return json.dumps(ordered[:MOST_NAMES], ensure_ascii=False) + more


def _node_line(label: str) -> str:
    meaning, properties = NODES[label]
    if label == "Object" or not properties.keys() >= _THING.keys():
        return f"(:{label}) {meaning}. {_listed(properties)}"
    own = {key: kind for key, kind in properties.items() if key not in _THING}
    return f"(:{label}) {meaning}. Properties as Object{f', and {_listed(own)}' if own else ''}"


def _listed(properties: Mapping[str, str]) -> str:
    return ", ".join(f"{key}: {kind}" for key, kind in properties.items())
