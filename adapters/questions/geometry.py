"""Spatial words as tests on boxes. Lengths are in metres."""

import math
from collections.abc import Callable, Sequence

from scenemem.adapters.questions.graph import Item
from scenemem.adapters.questions.lexicon import has_trait
from scenemem.adapters.questions.viewpoint import Viewpoint
from scenemem.relations.shape import CONTACT_GAP, Shape

BESIDE_SMALL = 0.3  # the gap at which two mugs stop being next to each other
BESIDE_LARGE = 0.6  # and two pieces of furniture
LARGE_DIAGONAL = 0.8
NEAR = 1.0  # within a step
NEAR_VIEWER = 1.5  # a step and an arm's reach
SIDE_REACH = 2.0  # "what is left of the sofa" does not go on to the far end of the house
SAME_LEVEL = 0.1  # heights may miss each other by this much, as a book's and a sunken sink's do
OVERHANG = 0.15  # a picture is above the sofa although the sofa stands off the wall
LEG_ROOM = 0.1  # what is under a table stays this far below its top
RESTING_HEIGHT = 0.5  # of a thing's centre over what it stands on
HALF_SECTOR = math.radians(60)  # what lies on a diagonal is both to the left and in front
STRAIGHT = math.radians(5)  # nearer than this to dead ahead is on neither side
HOUR = math.radians(30)  # people give a clock direction to within an hour
VIEWER_ID = -1

DIRECTIONS = {"front": 0.0, "left": math.pi / 2, "behind": math.pi, "right": -math.pi / 2}


def viewer_item(viewpoint: Viewpoint) -> Item:
    return Item({"id": VIEWER_ID, "category": "viewer", **dict(zip("xyz", viewpoint.position, strict=True))})


def is_stacked(one: Item, other: Item) -> bool:
    """Whether one is over, under or in the other, rather than at its side."""
    if VIEWER_ID in (one.id, other.id):
        return False
    return one.shape.covers(other.shape, 0.0) or other.shape.covers(one.shape, 0.0)


def gap(one: Item, other: Item) -> float:
    """Between the boxes. Whoever asks reaches from floor to ceiling."""
    return one.shape.side_gap(other.shape) if VIEWER_ID in (one.id, other.id) else one.shape.gap(other.shape)


def may_reach(one: Item, other: Item, reach: float) -> bool:
    """Quick, and true of all whose `gap` is within `reach`. Twice that, as the gap is a lower bound."""
    a, b = one.shape, other.shape
    return max(a.west - b.east, b.west - a.east, a.south - b.north, b.south - a.north) <= 2 * reach + NEAR


def distance(one: Item, other: Item) -> float:
    """Between the centres; to a floor or wall, between the boxes."""
    if one.is_structure or other.is_structure:
        return one.shape.gap(other.shape)
    return math.dist(one.box.center, other.box.center)


def is_beside(thing: Item, place: Item) -> bool:
    if place.id == VIEWER_ID:
        return gap(thing, place) <= NEAR
    one, other = thing.shape, place.shape
    largeness = min(1.0, min(thing.box.diagonal, place.box.diagonal) / LARGE_DIAGONAL)
    return (
        one.side_gap(other) <= BESIDE_SMALL + largeness * (BESIDE_LARGE - BESIDE_SMALL)
        and max(one.bottom - other.top, other.bottom - one.top) <= SAME_LEVEL
        and not is_stacked(thing, place)
    )


def is_near(thing: Item, place: Item) -> bool:
    return gap(thing, place) <= (NEAR_VIEWER if place.id == VIEWER_ID else NEAR)


def stands_on(thing: Item, rug: Item) -> bool:
    level = abs(thing.shape.bottom - rug.shape.top) <= CONTACT_GAP
    return level and thing.shape.area < rug.shape.area and rug.shape.covers(thing.shape, 0.0)


def is_at_edge(thing: Item, place: Item) -> bool:
    """Level with the top and just outside the box, as on the end of a counter that was not seen whole."""
    level = abs(thing.shape.bottom - place.shape.top) <= CONTACT_GAP
    return level and not place.shape.covers(thing.shape, 0.0) and place.shape.covers(thing.shape, OVERHANG)


def is_at(point: Sequence[float | None], place: Item) -> bool:
    """Whether something with this centre was on or in the place. An event may have no centre."""
    x, y, z = point
    if x is None or y is None or z is None:
        return False
    spot, shape = Item({"id": 0, "category": "point", "x": x, "y": y, "z": z}).shape, place.shape
    low = shape.top if shape.traits.legged and not has_trait(place.category, "in_or_on") else shape.bottom
    return shape.covers(spot, 0.0) and low - CONTACT_GAP <= z <= shape.top + RESTING_HEIGHT


def is_above(upper: Item, lower: Item) -> bool:
    top, bottom = upper.shape, lower.shape
    clearance = top.bottom - bottom.top
    if clearance < -CONTACT_GAP or top.top <= bottom.top:
        return _shelters(top, bottom)
    overhang = OVERHANG if bottom.large and clearance > OVERHANG else 0.0
    return bottom.covers(top, overhang) or top.covers(bottom, 0.0)


def _shelters(upper: Shape, lower: Shape) -> bool:
    """A table's box takes in what is under it. A cushion on a chair is in the box too, but off the ground."""
    return (
        upper.traits.legged
        and upper.covers(lower, 0.0)
        and lower.top <= upper.top - LEG_ROOM
        and lower.bottom <= upper.bottom + LEG_ROOM
    )


def is_between(thing: Item, one: Item, other: Item) -> bool:
    (x, y, _), (x0, y0, _), (x1, y1, _) = thing.box.center, one.box.center, other.box.center
    length = math.hypot(x1 - x0, y1 - y0)
    if not length or is_stacked(thing, one) or is_stacked(thing, other):
        return False
    along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / length
    aside = abs((x - x0) * (y1 - y0) - (y - y0) * (x1 - x0)) / length
    width = max(min(item.box.size[:2]) for item in (thing, one, other)) / 2 + min(length / 4, BESIDE_SMALL)
    low, high = min(one.shape.bottom, other.shape.bottom), max(one.shape.top, other.shape.top)
    level = thing.shape.top >= low + CONTACT_GAP / 4 and thing.shape.bottom <= high + SAME_LEVEL
    return 0 < along < length and aside <= width and level


def lies_towards(direction: str, thing: Item, place: Item, viewpoint: Viewpoint) -> bool:
    return not is_stacked(thing, place) and _within(
        bearing(thing, place, viewpoint), DIRECTIONS[direction], HALF_SECTOR
    )


def is_at_hour(thing: Item, hour: float, viewpoint: Viewpoint) -> bool:
    return _within(bearing(thing, viewer_item(viewpoint), viewpoint), -hour * HOUR, HOUR)


def bearing(thing: Item, place: Item, viewpoint: Viewpoint) -> float:
    """Radians from "in front of" the place towards "left of" it.

    From the viewer, by their heading. From another thing, as the viewer sees it: its front faces them.
    """
    (x, y, _), (x0, y0, _) = thing.box.center, place.box.center
    angle = math.atan2(y - y0, x - x0)
    if place.id == VIEWER_ID:
        return angle - (viewpoint.yaw or 0.0)
    return math.atan2(y0 - viewpoint.position[1], x0 - viewpoint.position[0]) + math.pi - angle


def _within(angle: float, wanted: float, tolerance: float) -> bool:
    return abs(math.remainder(angle - wanted, math.tau)) <= tolerance


# The test of a thing against a place, the families of the edges that also say so, and how far to look.
TESTS: dict[str, tuple[Callable[[Item, Item], bool], tuple[str, ...], float]] = {
    "beside": (is_beside, ("near", "connected"), NEAR),
    "near": (is_near, (), NEAR_VIEWER),
    "touching": (lambda thing, place: gap(thing, place) <= CONTACT_GAP, (), CONTACT_GAP),
    "above": (is_above, ("above",), OVERHANG),
    "under": (lambda thing, place: is_above(place, thing), ("below",), OVERHANG),
    "connected": (lambda thing, place: False, ("connected",), 0.0),
}

# Lower comes first.
RANKS: dict[str, Callable[[Item], float]] = {
    "largest": lambda item: -math.prod(item.box.size),
    "smallest": lambda item: math.prod(item.box.size),
    "tallest": lambda item: -item.box.size[2],
    "shortest": lambda item: item.box.size[2],
    "longest": lambda item: -max(item.box.size),
    "highest": lambda item: -item.box.center[2],
    "lowest": lambda item: item.box.center[2],
}
