"""Relations between two things of which neither holds the other. Lengths are in metres."""

from collections.abc import Callable

from scenemem.model.graph import Relation
from scenemem.relations.shape import CONTACT_GAP, SMALL_REACH, Shape
from scenemem.relations.vocabulary import FAMILY

CLOSE_SMALL = SMALL_REACH  # about a hand's span
CLOSE_LARGE = 0.5  # between two things of group A: too narrow to walk through
SEAM = 0.08  # between the fronts of neighbouring cabinets
CLEAR_ABOVE = 0.05
FARTHEST_ABOVE = 1.0
WALL_CLEARANCE = 0.15  # a picture is above the sofa although the sofa stands off the wall
TABLE_TOP = 0.1  # what is under a table stays this far below its top

AnchorOf = Callable[[Shape], Relation | None]


def arrange(first: Shape, second: Shape, anchor_of: AnchorOf) -> Relation | None:
    """The pair's relation in one direction. Geometry is tested first, since anchors cost a look-up."""
    if first.traits.structure or second.traits.structure:
        return None
    gap = first.gap(second)
    if gap <= SEAM and first.traits.unit and first.traits.names[-1:] == second.traits.names[-1:]:
        return Relation(first.id, "connected_with", second.id, 0.9)
    upper, lower = (first, second) if first.top > second.top else (second, first)
    if _mounted_above(upper, lower, anchor_of) or _shelters(upper, lower, anchor_of):
        return Relation(upper.id, "above", lower.id, 0.8)
    if gap <= (CLOSE_LARGE if first.large and second.large else CLOSE_SMALL):
        one, other = anchor_of(first), anchor_of(second)
        if _place(one) == _place(other) and not (one and FAMILY[one.predicate] in ("part", "attached")):
            return Relation(first.id, "close_by", second.id, 0.8)
    return None


def _place(anchor: Relation | None) -> tuple[int, str] | None:
    """What is in a fridge is not close by what is on it."""
    return anchor and (anchor.object, FAMILY[anchor.predicate])


def _mounted_above(upper: Shape, lower: Shape, anchor_of: AnchorOf) -> bool:
    """Something that hangs over furniture: a mirror over a sink, a lamp over a table."""
    if not (
        CLEAR_ABOVE <= upper.bottom - lower.top <= FARTHEST_ABOVE
        and (lower.traits.furniture or (lower.large and lower.traits.hosts and not lower.traits.unit))
        and (lower.covers(upper, WALL_CLEARANCE) or upper.covers(lower, 0.0))
    ):
        return False
    anchor = anchor_of(upper)
    return anchor is not None and FAMILY[anchor.predicate] == "hangs"


def _shelters(upper: Shape, lower: Shape, anchor_of: AnchorOf) -> bool:
    """A table over something that has the same footing. A chair pushed in is close by, not below."""
    if not (
        upper.traits.legged
        and not lower.traits.furniture
        and lower.top <= upper.top - TABLE_TOP
        and upper.covers(lower, -CONTACT_GAP)
    ):
        return False
    footing = _place(anchor_of(lower))
    return footing is not None and footing == _place(anchor_of(upper))
