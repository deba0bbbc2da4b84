"""Where next? One pose, for a robot that does its own navigation."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from scenemem.exploration.knowledge import Knowledge
from scenemem.exploration.likely import sought_in
from scenemem.exploration.outlook import AVOIDED, Outlook
from scenemem.exploration.settings import PlannerSettings, checked
from scenemem.exploration.targets import Kind
from scenemem.memory import SceneMemory
from scenemem.model.arrays import Array, finite, numeric, rigid_transform
from scenemem.model.axes import camera_pose, heading_and_pitch
from scenemem.model.categories import normalize_category
from scenemem.model.errors import InputError
from scenemem.model.frame import unix_seconds
from scenemem.sim.actions import EIGHTHS, TURN

REASONS = {
    Kind.UNSEEN: "unseen space",
    Kind.TOP: "tops of furniture",
    Kind.FURNITURE: "around objects",
    Kind.BARE: "walls and floor",
    Kind.DOUBTFUL: "doubtful objects",
}
REMEMBERED = "the sought object"


@dataclass(frozen=True, eq=False)
class NextView:
    """A 4x4 camera-to-world `pose`, and (n, 2) points of a way there over known floor.

    `worth` is roughly the objects that the view can be expected to add; `reason` names the most of it.
    """

    pose: Array
    path: Array
    worth: float
    reason: str

    @property
    def position(self) -> tuple[float, float]:
        return float(self.pose[0, 3]), float(self.pose[1, 3])

    @property
    def heading(self) -> float:
        return heading_and_pitch(self.pose)[0]


def next_view(
    memory: SceneMemory,
    *,
    find: str | None = None,
    avoid: Iterable[ArrayLike] = (),
    now: float | None = None,
    settings: PlannerSettings | None = None,
) -> NextView | None:
    """The best view to go to from the last frame's pose, or None when none is worth the while.

    Args:
        find: a category. The view is of one that the memory has, or else of where one is likely to be.
        avoid: (x, y) or 4x4 poses that the robot could not get to.
        now: the Unix time by which old looks have faded; by default the newest frame's.
    """
    settings, avoided = checked(settings), _places(avoid)
    find = None if find is None else normalize_category(find)
    known = Knowledge.of(memory, settings, None if now is None else unix_seconds("now", now))
    if find is not None and (view := _view_of_known(known, find, avoided)):
        return view
    outlook = Outlook(known, known.eye, settings, find=find, avoid=avoided)
    if outlook.exhausted:
        return None
    worthwhile = outlook.allowed[:, None] & (outlook.totals > outlook.enough)
    scores = np.where(worthwhile, outlook.totals * settings.patience ** outlook.costs[0, :, None], -1.0)
    place, heading = divmod(int(scores.argmax()), EIGHTHS)
    return NextView(
        camera_pose(outlook.eyes[place], heading * TURN, known.pitch),
        outlook.lattice.points[outlook.lattice.way(int(outlook.places[place]))],
        float(outlook.totals[place, heading]),
        REASONS[Kind(outlook.views[place, heading].argmax())],
    )


def _view_of_known(known: Knowledge, find: str, avoided: list[Array]) -> NextView | None:
    paths = [path for each in sought_in(known.objects, find) if (path := known.maps.path(goal=each))]
    paths = [p for p in paths if all(np.hypot(*(p.points[-1] - place)) > AVOIDED for place in avoided)]
    nearest = min(paths, key=lambda path: path.length, default=None)
    return None if nearest is None else NextView(nearest.pose, nearest.points, 1.0, REMEMBERED)


def _places(avoid: Iterable[ArrayLike]) -> list[Array]:
    if isinstance(avoid, str) or not isinstance(avoid, Iterable):
        raise InputError(f"avoid must be a list of (x, y) or of 4x4 poses, got {avoid!r}")
    name = "a place to avoid"
    arrays = [numeric(name, each) for each in avoid]
    return [rigid_transform(name, a)[:2, 3] if a.ndim == 2 else finite(name, a, (2,)) for a in arrays]
