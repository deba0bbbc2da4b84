"""Fits the shapes of a room's things to each other, so that nothing floats or is swallowed."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.errors import InputError
from scenemem.sim import support
from scenemem.sim.room import Room, Thing, on_axes_of
from scenemem.sim.shapes import BOARDED, PANEL, SHAPES, SKIN, Site, solid
from scenemem.sim.solids import Block, Mesh, Part, cut, joined, sample_surface

Style = Literal["shapes", "boxes"]

CLEARANCE = 0.002  # metres around a fitting, so that no two faces coincide
REACH = 0.3  # metres of furniture cleared before a drawer or above a basin
RESTING = 0.004  # metres: a smaller gap under a thing is left as it is
TALLEST_PROP = 0.2  # metres: over a deeper gap a thing gets a board instead
PLINTH_INSET = 0.04  # metres by which a counter top overhangs
# Where things lie on these says how high their seat, mattress or work top is.
LOWEST_SURFACE = 0.25  # metres


class Assembly:
    """The triangles of a room. Needs no Open3D."""

    def __init__(self, room: Room, style: Style = "shapes") -> None:
        if style not in get_args(Style):
            raise InputError(f"style must be one of {', '.join(get_args(Style))}, got {style!r}")
        self.room, self.style = room, style
        self.supporters = support.supporters(room.things)
        self.hidden = support.shut_away(room.things, self.supporters)
        self._bounds = np.array([thing.box.bounds() for thing in room.things]).reshape(-1, 2, 3)

    def mesh(self, name: str) -> Mesh:
        """One thing's triangles in the world, whether or not it is shut away."""
        thing = self.room.thing(name)
        if self.style == "boxes":
            return box_mesh(thing.box)
        thing = support.drawn_out(thing)
        return _placed(self._parts(thing), thing.upright)

    def surface_points(self, name: str, spacing: float = 0.02) -> Array:
        """(n, 3) points all over a thing's true surface, seen or not, about `spacing` metres apart."""
        return sample_surface(self.mesh(name).triangles, spacing, at_least=64)

    @cached_property
    def fixtures(self) -> Mesh:
        """The room's fixtures and the plinths of floating counter tops, with room left for all things."""
        bodies = [Thing("fixture", "fixture", box, box.yaw) for box in self.room.fixtures]
        meshes = [self._filler(body, [Site(body.box.size).whole]) for body in bodies]
        for top in self.room.things:
            if self.style == "shapes" and top.category == "counter top" and top.box.bottom > 0.5:
                (x, y, _), (d, w, _), height = top.box.center, top.box.size, top.box.bottom
                box = Box((x, y, height / 2), (d, w, height), top.box.yaw)
                plinth = Thing(top.name, "fixture", box, box.yaw, notch=top.notch)
                inset = (PLINTH_INSET, PLINTH_INSET, 0.0)
                notch = [block.grown(*inset) for block in _notch(plinth)]
                meshes.append(
                    self._filler(plinth, cut([Site(box.size).whole.grown(*(-v for v in inset))], notch))
                )
        return joined(meshes)

    def _filler(self, body: Thing, parts: list[Part]) -> Mesh:
        guests = [g for g in self._near(body) if g.category != "counter top" and g.name not in self.hidden]
        return _placed(cut(parts, [_hole(guest, body) for guest in guests]), body.upright)

    def _near(self, host: Thing) -> list[Thing]:
        low, high = host.box.bounds(support.SLACK * 2)
        touching = ((self._bounds[:, 0] < high) & (self._bounds[:, 1] > low)).all(axis=1)
        return [t for t in map(self.room.things.__getitem__, np.flatnonzero(touching)) if t.name != host.name]

    def _parts(self, host: Thing) -> list[Part]:
        near = self._near(host)
        riders = [t for t in near if t.name in self.supporters and self.supporters[t.name].name == host.name]
        fittings = [t for t in near if _is_fitted(t, host)]
        whole = Site(host.upright.size).whole
        notch = _notch(host)
        site = Site(
            whole.high,
            host.is_open,
            surface_of(host, riders) if host.surface is None else host.surface,
            tuple(block for t in fittings if (block := _local(t.box, host)).overlaps(whole)),
        )
        parts = cut(SHAPES.get(host.category, solid)(site), notch)
        sunk = [] if host.pickupable else [t for t in near if t.pickupable or t in riders]
        holes = [_hole(t, host) for t in fittings + sunk if t.name not in self.hidden]
        # Boxes may be wrong enough for the holes to leave nothing.
        parts = cut(parts, holes) or parts
        for rider in riders:
            parts += _prop(_local(rider.box, host), parts, whole, host.category in BOARDED)
        return parts


def surface_of(host: Thing, riders: Sequence[Thing]) -> float | None:
    """The height above its bottom at which things lie on or in `host`, if any do."""
    levels = [rider.box.bottom - host.box.bottom for rider in riders]
    if not host.pickupable and SHAPES.get(host.category) in FURNITURE:
        levels = [level for level in levels if level > max(LOWEST_SURFACE, min(0.35 * host.box.size[2], 0.4))]
    return min(levels, default=None)


FURNITURE = frozenset(
    SHAPES[category] for category in ("table", "dresser", "chair", "sofa", "bed", "bookcase")
)


def box_mesh(box: Box) -> Mesh:
    return _placed([Site(box.size).whole], box)


def _placed(parts: list[Part], box: Box) -> Mesh:
    triangles, tints = joined(parts)
    return Mesh((triangles - np.array(box.size) / 2) @ box.rotation().T + box.center, tints)


def _enclosing(points: Array, host: Thing) -> Block:
    box = host.upright
    local = on_axes_of(box, points) + np.array(box.size) / 2
    return Block(tuple(local.min(axis=0).tolist()), tuple(local.max(axis=0).tolist()))


def _local(box: Box, host: Thing) -> Block:
    """What encloses `box` on the axes of the host's shape."""
    return _enclosing(box.corners(), host)


def _notch(host: Thing) -> list[Block]:
    if host.notch is None:
        return []
    x0, y0, x1, y1 = host.notch
    corners = np.array([(x0, y0, -host.box.size[2]), (x1, y1, host.box.size[2])])
    return [_enclosing(corners @ host.box.rotation().T + host.box.center, host)]


def _is_fitted(guest: Thing, host: Thing) -> bool:
    """Whether `host` must make room for `guest`."""
    if guest.category not in support.FITTINGS or host.pickupable or host.category in support.BASINS:
        return False
    if guest.category in support.BASINS:
        return host.category not in ("faucet", *support.ON_WALL)
    if host.category == "counter top":
        # Some sinks' boxes take in the whole vanity; then the basin alone makes the hole.
        return math.prod(guest.box.size[:2]) < math.prod(host.box.size[:2]) / 2 or guest.category != "sink"
    return support.volume(guest) < support.volume(host)


def _hole(guest: Thing, host: Thing) -> Block:
    """The space that `guest` needs in `host`, and a way to see it."""
    corners, height = guest.box.corners(), host.box.size[2]
    if guest.category in support.FRONT_FITTINGS:
        ahead = corners + REACH * guest.upright.rotation()[:, 0]
        hole = _enclosing(np.concatenate([corners, ahead]), host).grown(CLEARANCE, CLEARANCE, CLEARANCE)
        keeps_top = host.category != "fixture" and guest.category != "stove knob"
        return hole.spanning(2, hole.low[2], min(hole.high[2], height - PANEL)) if keeps_top else hole
    hole = _enclosing(corners, host).grown(CLEARANCE, CLEARANCE, 0)
    if guest.category in support.TOP_FITTINGS:
        return hole.spanning(
            2, hole.low[2] - CLEARANCE * (guest.category != "stove burner"), hole.high[2] + REACH
        )
    # A flat thing may lie wholly under a surface whose height is only a guess.
    return hole.spanning(2, max(hole.low[2], SKIN), max(hole.high[2], hole.low[2] + support.SLACK))


def _prop(rider: Block, parts: list[Part], whole: Block, boarded: bool) -> Iterator[Part]:
    """What it takes for `rider` to rest on something."""
    bottom = min(rider.low[2], whole.high[2])
    column = rider.spanning(2, 0, bottom + RESTING)
    if any(isinstance(part, Mesh) for part in parts) or not column.overlaps(whole):
        return
    tops = [p.high[2] for p in parts if isinstance(p, Block) and p.overlaps(column)]
    gap = bottom - max((top for top in tops if top < bottom + RESTING), default=-math.inf)
    if gap <= RESTING:
        return
    if boarded and gap > support.SLACK:
        yield whole.grown(-PANEL, -CLEARANCE, 0).spanning(2, max(bottom - PANEL, 0), bottom)
    else:
        yield rider.within(whole).spanning(2, max(bottom - (gap if gap < TALLEST_PROP else PANEL), 0), bottom)
