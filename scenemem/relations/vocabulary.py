"""The seventeen predicates. Each reads from subject to object: mug `standing_on` table."""

from collections.abc import Mapping

FAMILY: Mapping[str, str] = {
    "supported_by": "on",
    "standing_on": "on",
    "sitting_on": "on",
    "lying_on": "on",
    "supports": "holds",
    "has_on_top": "holds",
    "embedded_on": "hangs",
    "hanging_on": "hangs",
    "pasted_on": "hangs",
    "fixed_on": "hangs",
    "inside": "inside",
    "above": "above",
    "below": "below",
    "close_by": "near",
    "part_of": "part",
    "connected_with": "connected",
    "attached_on": "attached",
}

# The edge that runs back. One-way predicates are absent; so is `has_on_top`, which answers three.
INVERSE: Mapping[str, str] = {
    "supported_by": "supports",
    "supports": "supported_by",
    "standing_on": "has_on_top",
    "sitting_on": "has_on_top",
    "lying_on": "has_on_top",
    "above": "below",
    "below": "above",
    "close_by": "close_by",
    "connected_with": "connected_with",
}

# These lead from a thing to what holds it in place. A thing is the subject of at most one of them.
ANCHORING = frozenset(
    predicate
    for predicate, family in FAMILY.items()
    if family in ("on", "hangs", "inside", "part", "attached")
)
