"""Small rooms whose answers are plain to see."""

from scenemem.model.box import Box
from scenemem.sim.room import Rect, Room, Thing, Wall, walls_around

SIDE = 96  # pixels


def room_of(*things, size=(4.0, 3.0), walls=(), reachable=None):
    floor = Rect(0, 0, *size)
    return Room("test", things, (*walls_around(floor), *walls), (floor,), reachable=reachable)


def thing(category, x, y, size, bottom=0.0):
    return Thing(category, category, Box((x, y, bottom + size[2] / 2), size))


def two_rooms():
    """A sofa in the west; in the east, behind a wall with a gap at its north end, a mug on a table."""
    return room_of(
        thing("sofa", 0.5, 1.0, (0.8, 1.6, 0.8)),
        thing("dining table", 4.2, 0.6, (1.0, 0.8, 0.75)),
        thing("mug", 4.2, 0.6, (0.12, 0.12, 0.14), 0.75),
        size=(5.0, 3.5),
        walls=[Wall((2.6, 0.0), (2.6, 2.2))],
    )
