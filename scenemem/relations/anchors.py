"""What may hold a thing in place: a surface, a container, a wall, or the whole that it is part of.

Each rule looks at one pair and makes a claim; a thing's strongest claim becomes its anchor.
Lengths are in metres.
"""

import math
from typing import NamedTuple

from scenemem.relations.shape import CONTACT_GAP, LOST_GAP, Shape

# Strengths, strongest first. Bonuses for a small or a near holder break ties.
BELONGS = 2.0  # the tables name this pair
BUILT_IN = 1.5
TOUCHES = 1.0  # the holder's surface was seen around the thing's bottom
ENCLOSED = 0.9
LEVEL_WITH_TOP = 0.8
ON_FLOOR = 0.75
HALF_TOUCHES = 0.7
HANGS = 0.6
WITHIN_BOX = 0.45  # a sofa's seat or a shelf's board, of which nothing was seen here
HOVERS = 0.3  # the thing's lower part may be hidden
SMALL_HOLDER_BONUS = 0.1  # the plate comes before the table under it

SURROUNDED, HALF_SURROUNDED = 0.7, 0.45  # shares; a thing hides the surface behind it, too
HIDDEN_HEIGHT = 0.25  # how much of a thing's lower part may be unseen
OVERHANG = 0.03  # boxes come from quantiles, so they are a little small
RIM_DEPTH = 0.04  # less far below a container's top is on it
BUILT_IN_RIM_DEPTH = 0.08  # a sink's rim stands proud of the counter, and its box takes in some counter
NEAR_TOP = 0.7  # of a holder's height: what starts lower stands beside it, or in it
MOST_OVERHANGING = 4.0  # a thing's footprint over its holder's
SHOWS_AROUND = 2.0  # a holder's footprint over the thing's, from which its surface must be seen around it
WHOLE_FURNITURE = 0.6  # lower furniture that seems to be on a table is a chair's back showing above it
LEGS = 0.3  # a table's box that is lower than this may be its top alone
PLINTH = 0.35  # a cabinet that starts lower than this stands on the floor
WALL_GAP = 0.2
DEEP_WALL_GAP = 0.7
PARALLEL_CREDIT, FACING_CREDIT = 0.3, 0.05  # a wall counts as this much nearer
WALL_MISFIT_COST = 0.05  # strength a metre: it picks among walls, and leaves the other claims' order alone
CEILING_GAP = 0.4
PART_MARGIN = 0.1  # fronts and handles stand proud of their furniture
WORKTOP_HEIGHT = 1.0  # often only the top slab is seen, and the parts are under it
HOST_GAP = {"attached_on": 0.45, "hanging_on": 0.08, "embedded_on": 0.1}
WORKTOPS = frozenset({"counter", "countertop", "desk", "sink", "table"})

TALL, FLAT = 1.0, 0.35  # height over length at which a thing of unknown category stands, or lies


class Claim(NamedTuple):
    strength: float
    holder: int
    predicate: str
    confidence: float


def claim(thing: Shape, holder: Shape) -> Claim | None:
    """How `holder` would hold `thing`. Of two bodies, only one can claim to hold the other."""
    forward = _one_way(thing, holder)
    if forward is None:
        return None
    backward = _one_way(holder, thing)
    return forward if backward is None or forward > backward else None


def _one_way(thing: Shape, holder: Shape) -> Claim | None:
    traits = thing.traits
    if traits.structure:
        return None
    if holder.traits.structure:
        return _BY_STRUCTURE[holder.body.category](thing, holder)
    if traits.hosts and (belonging := _belongs(thing, holder)):
        return belonging
    if (
        not holder.bottom - CONTACT_GAP <= thing.bottom <= holder.top + HIDDEN_HEIGHT
        or traits.fixture
        or not (holder.covers(thing, OVERHANG) or _is_hidden_under(holder, thing))
        or (thing.large and traits.hosts and not holder.large)  # a burner is not in its pan
        or (traits.furniture and thing.height < WHOLE_FURNITURE)
    ):
        return None
    return _inside(thing, holder) or _rests(thing, holder)


def _belongs(thing: Shape, holder: Shape) -> Claim | None:
    hosts = thing.traits.hosts
    name = next((name for name in holder.traits.names if name in hosts), None)
    if name is None:
        return None
    predicate, place = hosts[name]
    if predicate == "part_of":
        bottom = min(holder.bottom, holder.top - WORKTOP_HEIGHT) if name in WORKTOPS else holder.bottom
        middle = thing.bottom if thing.traits.board else (thing.bottom + thing.top) / 2
        fits = bottom - CONTACT_GAP <= middle <= holder.top + CONTACT_GAP and holder.covers(
            thing, PART_MARGIN
        )
    else:
        fits = thing.gap(holder) <= HOST_GAP[predicate]
        if predicate == "embedded_on":
            fits = fits and holder.covers(thing, PART_MARGIN)
        elif predicate == "hanging_on":
            fits = fits and thing.bottom < holder.bottom + CONTACT_GAP
    if not fits:
        return None
    nearness = 1 / (2 + math.hypot(thing.x - holder.x, thing.y - holder.y))
    return Claim(BELONGS + (len(hosts) - place) + nearness, holder.id, predicate, 0.9)


def _inside(thing: Shape, holder: Shape) -> Claim | None:
    if holder.traits.vessel:
        # Contents hide their own bottom, and may stick out; a neighbour starts no higher than the vessel.
        fits = thing.bottom <= holder.top + OVERHANG and _is_centred(thing, holder)
    elif holder.traits.enclosure:
        rimmed = holder.traits.hosts and not holder.traits.topless
        depth = min(BUILT_IN_RIM_DEPTH if rimmed else RIM_DEPTH, NEAR_TOP * holder.height)
        if rimmed:  # its rim may be all that was seen
            depth = max(depth, RIM_DEPTH)
        fits = thing.bottom <= holder.top - depth and holder.covers(thing, 0.0)
    else:
        return None
    if not fits or thing.area >= holder.area or thing.traits.furniture or thing.traits.unit:
        return None
    if thing.large and thing.top > holder.top:
        return None
    strength = TOUCHES if holder.traits.vessel or holder.surface_under(thing) >= HALF_SURROUNDED else ENCLOSED
    return Claim(strength + _smallness(holder), holder.id, "inside", 0.9)


def _rests(thing: Shape, holder: Shape) -> Claim | None:
    if holder.traits.fixture or not _can_carry(holder, thing):
        return None
    evidence = _contact_evidence(thing, holder) or _box_evidence(thing, holder)
    if evidence is None:
        return None
    strength, confidence = evidence
    if thing.traits.unit and thing.traits.on_wall:  # a cabinet just over the fridge hangs on the wall
        strength = min(strength, WITHIN_BOX)
    if not (holder.traits.hosts and holder.traits.enclosure):  # a cabinet or sink ends level with its counter
        strength += _smallness(holder)
    return Claim(strength, holder.id, _resting_predicate(thing, holder), confidence)


def _contact_evidence(thing: Shape, holder: Shape) -> tuple[float, float] | None:
    """Strength and confidence, if the thing's bottom meets the holder's surface."""
    traits, surrounded = holder.traits, holder.surface_under(thing)
    if not holder.large and not _is_well_under(holder, thing, surrounded):
        return None
    level = abs(thing.bottom - holder.top) <= CONTACT_GAP
    on_board = traits.board and thing.bottom - holder.bottom <= LOST_GAP
    if on_board:
        return TOUCHES, 0.95
    if level and traits.topless:
        return HOVERS, 0.6
    # A pan hides most of its burner.
    if surrounded >= SURROUNDED or (level and traits.carrier and _is_centred(thing, holder)):
        return TOUCHES, 0.95
    if level:
        return LEVEL_WITH_TOP + surrounded * (TOUCHES - LEVEL_WITH_TOP), 0.95
    return (HALF_TOUCHES, 0.8) if surrounded >= HALF_SURROUNDED else None


def _box_evidence(thing: Shape, holder: Shape) -> tuple[float, float] | None:
    """Strength and confidence, where the surface or the thing's lower part may not have been seen."""
    if thing.traits.furniture or not holder.large:
        return None
    clearance = thing.bottom - holder.top
    if clearance < 0:
        if holder.traits.legged and thing.bottom <= holder.bottom + CONTACT_GAP and holder.height > LEGS:
            return None  # it stands between the legs, on a floor that may not be known
        if holder.traits.topless:
            return None if thing.large else (WITHIN_BOX - SMALL_HOLDER_BONUS, 0.6)
        return None if thing.large and clearance < -LOST_GAP else (WITHIN_BOX, 0.6)
    if clearance <= LOST_GAP and not holder.traits.topless:
        return WITHIN_BOX, 0.8
    return HOVERS * (1 - clearance), 0.5


def _is_centred(thing: Shape, holder: Shape) -> bool:
    return holder.covers(thing, -min(holder.half_x, holder.half_y) / 4)


def _is_well_under(holder: Shape, thing: Shape, surrounded: float) -> bool:
    """A magazine's box reaches under the cup beside it, but its surface does not show all round the cup."""
    may_be_hidden = not len(holder.body.points) or holder.area < SHOWS_AROUND * thing.area
    return holder.covers(thing, 0.0) and (may_be_hidden or surrounded >= SURROUNDED)


def _is_hidden_under(holder: Shape, thing: Shape) -> bool:
    """Little of a burner shows from under a pan, or of a stool from under a plant, and that is off centre."""
    return holder.large and not thing.large and holder.area < thing.area and thing.covers(holder, 0.0)


def _can_carry(holder: Shape, thing: Shape) -> bool:
    """Things side by side on a table have overlapping boxes and bottoms within the noise of each other."""
    lift = thing.bottom - holder.bottom
    if thing.traits.furniture:
        return holder.area > thing.area and lift > HIDDEN_HEIGHT
    if thing.large and (lift <= CONTACT_GAP or (thing.traits.on_wall and not holder.large)):
        return False
    if holder.large:
        return not thing.large or thing.area < MOST_OVERHANGING * holder.area
    if holder.traits.carrier:
        return (
            lift > 0
            and thing.area < MOST_OVERHANGING * holder.area
            and (thing.area < holder.area or lift > holder.height / 2)
        )
    return lift > max(CONTACT_GAP, NEAR_TOP * holder.height) and thing.area < MOST_OVERHANGING * holder.area


def _smallness(holder: Shape) -> float:
    return SMALL_HOLDER_BONUS / (1 + math.sqrt(holder.area))


def _resting_predicate(thing: Shape, holder: Shape) -> str:
    if thing.large:
        return "supported_by"
    predicate = thing.traits.placement
    if predicate is None:
        length = 2 * max(thing.half_x, thing.half_y)
        flat = thing.height < FLAT * length
        predicate = "standing_on" if thing.height > TALL * length else "lying_on" if flat else "sitting_on"
    return "lying_on" if holder.traits.soft and predicate == "standing_on" else predicate


def _on_floor(thing: Shape, floor: Shape) -> Claim | None:
    traits, clearance = thing.traits, thing.bottom - floor.top
    if traits.fixture or thing.top < floor.top - CONTACT_GAP or clearance < -HIDDEN_HEIGHT:
        return None
    if traits.furniture or clearance <= CONTACT_GAP or (thing.large and clearance <= PLINTH):
        strength, confidence = ON_FLOOR, 0.95
    elif clearance <= HIDDEN_HEIGHT:
        strength, confidence = HOVERS, 0.6
    else:
        return None
    return Claim(strength, floor.id, _resting_predicate(thing, floor), confidence)


def _on_wall(thing: Shape, wall: Shape) -> Claim | None:
    traits = thing.traits
    predicate, strength = traits.on_wall, BUILT_IN if traits.fixture else HANGS
    limit = DEEP_WALL_GAP if traits.deep else WALL_GAP
    if predicate is None:
        if traits.names:
            return None
        predicate, strength, limit = "hanging_on", HOVERS + SMALL_HOLDER_BONUS, LOST_GAP
    if thing.side_gap(wall) > limit or thing.top < wall.bottom:
        return None
    # In a corner, take the wall that the thing lies along; of a wall's two faces, the one that looks at it.
    along, across = wall.offset(thing)
    distance = math.hypot(max(abs(along) - wall.half_x, 0.0), max(abs(across) - wall.half_y, 0.0))
    cos = abs(wall.cos * thing.cos + wall.sin * thing.sin)
    parallel = cos if (thing.half_x >= thing.half_y) == (wall.half_x >= wall.half_y) else 1 - cos
    misfit = distance - PARALLEL_CREDIT * parallel - (FACING_CREDIT if across > 0 else 0.0)
    return Claim(strength - misfit * WALL_MISFIT_COST, wall.id, predicate, 0.9 if traits.on_wall else 0.5)


def _on_ceiling(thing: Shape, ceiling: Shape) -> Claim | None:
    predicate = thing.traits.on_ceiling
    if thing.bottom > ceiling.bottom or (predicate is None and thing.traits.names):
        return None
    if ceiling.bottom - thing.top > (CEILING_GAP if predicate else LOST_GAP):
        return None
    strength = BUILT_IN if thing.traits.fixture else HANGS if predicate else HOVERS
    return Claim(strength, ceiling.id, predicate or "hanging_on", 0.9 if predicate else 0.5)


_BY_STRUCTURE = {"floor": _on_floor, "wall": _on_wall, "ceiling": _on_ceiling}
