"""A floor, wall or ceiling, and one frame's changes to those in view."""

from collections.abc import Callable, Iterable

import msgspec

from scenemem.model.box import Box

THICKNESS = 0.02  # metres; only one face is seen
# A surface is rewritten only for this much more extent (metres), or a view this many times as large.
# So the writes for a room come to an end.
GROWTH = 0.2
BETTER_VIEW = 1.5


class Surface(msgspec.Struct, frozen=True):
    """`box` is thin, with its room-side face on the seen plane. A wall's own y axis points into the room.

    `evidence` is the largest area of it that one frame has shown, in square metres.
    """

    id: int
    category: str
    box: Box
    evidence: float = 0.0


class Draft:
    """The surfaces near the view as this frame leaves them."""

    def __init__(self, known: Iterable[Surface], new_id: Callable[[], int]) -> None:
        self._known = {surface.id: surface for surface in sorted(known, key=lambda surface: surface.id)}
        self._now = dict(self._known)
        self._new_id = new_id

    def of(self, category: str) -> list[Surface]:
        """Oldest first."""
        return [surface for surface in self._now.values() if surface.category == category]

    def put(self, category: str, box: Box, evidence: float, replacing: list[Surface]) -> None:
        """The oldest of the replaced surfaces keeps its id."""
        id = replacing[0].id if replacing else self._new_id()
        self._now[id] = Surface(id, category, box, evidence)
        for surface in replacing[1:]:
            self.remove(surface)

    def remove(self, surface: Surface) -> None:
        del self._now[surface.id]

    def changes(self) -> tuple[list[Surface], list[int]]:
        changed = [surface for id, surface in self._now.items() if surface is not self._known.get(id)]
        return changed, [id for id in self._known if id not in self._now]
