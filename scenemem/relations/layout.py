"""Relations between two things of which neither holds the other. Lengths are in metres."""

from typing import Protocol

from scenemem.model.graph import Relation
from scenemem.relations.shape import CONTACT_GAP, SMALL_REACH, Shape
from scenemem.relations.vocabulary import FAMILY

CLOSE_SMALL = SMALL_REACH  # about a hand's span
CLOSE_LARGE = 0.5  # between two things of group A: too narrow to walk through
SEAM = 0.08  # between the fronts of neighbouring cabinets
SHELF_PITCH = 0.48
CLEAR_ABOVE = 0.05
FARTHEST_ABOVE = 1.0
WALL_CLEARANCE = 0.15  # a picture is above the sofa although the sofa stands off the wall
TABLE_TOP = 0.1  # what is under a table stays this far below its top

BACK_TO_BACK_COSINE = -0.7


class Anchors(Protocol):
    def anchor(self, thing: Shape) -> Relation | None: ...

    def holder(self, anchor: Relation) -> Shape: ...


def arrange(first: Shape, second: Shape, anchors: Anchors) -> Relation | None:
    """The pair's relation in one direction. Geometry is tested first, since anchors cost a look-up."""
    if first.traits.structure or second.traits.structure:
        return None
    gap = first.gap(second)
    if first.traits.unit and _are_connected(first, second, gap):
        return Relation(first.id, "connected_with", second.id, 0.9)
    upper, lower = (first, second) if first.top > second.top else (second, first)
    if _mounted_above(upper, lower, anchors) or _shelters(upper, lower, anchors):
        return Relation(upper.id, "above", lower.id, 0.8)
    close = gap <= (CLOSE_LARGE if first.large and second.large else CLOSE_SMALL)
    if close and _share_a_place(anchors.anchor(first), anchors.anchor(second), anchors):
        return Relation(first.id, "close_by", second.id, 0.8)
    return None


def _are_connected(first: Shape, second: Shape, gap: float) -> bool:
    if first.traits.names[-1:] != second.traits.names[-1:]:
        return False
    if first.traits.board and abs(first.bottom - second.bottom) <= SHELF_PITCH:
        gap = first.side_gap(second)  # only the boards are seen, not the space over them
    return gap <= SEAM


def _share_a_place(one: Relation | None, other: Relation | None, anchors: Anchors) -> bool:
    """What is in a fridge is not close by what is on it, nor a picture by one in the next room."""
    if one is None or other is None:
        return one is other
    family = FAMILY[one.predicate]
    if family != FAMILY[other.predicate] or family in ("part", "attached"):
        return False
    if one.object == other.object or family != "hangs":
        return one.object == other.object
    first, second = anchors.holder(one), anchors.holder(other)
    walls = first.body.category == second.body.category == "wall"
    return walls and first.cos * second.cos + first.sin * second.sin > BACK_TO_BACK_COSINE


def _mounted_above(upper: Shape, lower: Shape, anchors: Anchors) -> bool:
    """Something that hangs over furniture: a mirror over a sink, a lamp over a table."""
    if not (
        CLEAR_ABOVE <= upper.bottom - lower.top <= FARTHEST_ABOVE
        and (lower.traits.furniture or (lower.large and lower.traits.hosts and not lower.traits.unit))
        and (lower.covers(upper, WALL_CLEARANCE) or upper.covers(lower, 0.0))
    ):
        return False
    anchor = anchors.anchor(upper)
    return anchor is not None and FAMILY[anchor.predicate] == "hangs"


def _shelters(upper: Shape, lower: Shape, anchors: Anchors) -> bool:
    """A table over something that has the same footing. A chair pushed in is close by, not below."""
    if not (
        upper.traits.legged
        and not lower.traits.furniture
        and lower.top <= upper.top - TABLE_TOP
        and upper.covers(lower, -CONTACT_GAP)
    ):
        return False
    footing = anchors.anchor(lower)
    return footing is not None and _share_a_place(footing, anchors.anchor(upper), anchors)
