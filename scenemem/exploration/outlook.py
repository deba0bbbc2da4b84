"""The worth of each view that is one step away, and of views all over the known floor."""

import math
from collections.abc import Collection
from functools import cached_property

import numpy as np

from scenemem.exploration.gain import gains
from scenemem.exploration.knowledge import Knowledge
from scenemem.exploration.lattice import Bumps, Lattice
from scenemem.exploration.settings import PlannerSettings
from scenemem.exploration.targets import find_targets
from scenemem.model.arrays import Array
from scenemem.sim.actions import EIGHTHS
from scenemem.sim.grid import STEP

MOST_GOALS = 64  # places whose views are weighed, besides those a step away
BARREN = 5.0  # times as much must a view be worth where looks have found nothing at all
AVOIDED = 0.4  # metres about a place that the robot could not get to


class Outlook:
    """`places` are the lattice's: first the agent's options, as in `bearings` and `risks`, then the goals.

    `views` is (places, 8 headings, kinds of target), `around` the (places,) worth of a full turn, and
    `costs` the (options, places) steps between them.
    """

    def __init__(
        self,
        known: Knowledge,
        position: Array,
        settings: PlannerSettings,
        *,
        bumps: Bumps | None = None,
        find: str | None = None,
        steps_left: float = math.inf,
        avoid: Collection[Array] = (),
    ) -> None:
        self.settings, self.steps_left = settings, steps_left
        self.enough = settings.enough * (1 if known.objects or known.candidates else BARREN)
        self.lattice = lattice = Lattice(known.maps, position, bumps)
        self.bearings, options, self.risks = lattice.options()
        costs = lattice.costs(options)
        allowed = np.isfinite(costs[0])
        for place in avoid:
            allowed &= np.hypot(*(lattice.points - place).T) > AVOIDED
        self.places = np.append(
            options, _spread(lattice.points, np.setdiff1d(np.flatnonzero(allowed), options))
        )
        self.costs, self.allowed = costs[:, self.places], allowed[self.places]
        self.eyes = np.column_stack([lattice.points[self.places], np.full(len(self.places), known.eye[2])])
        self.views, self.around = gains(known, find_targets(known, settings, find), self.eyes, settings)

    @cached_property
    def totals(self) -> Array:
        """(places, 8): all kinds together."""
        return self.views.sum(axis=2)

    @property
    def exhausted(self) -> bool:
        return bool(self.totals[self.allowed].max(initial=0.0) <= self.enough)

    def pull(self, worth: Array, patience: float) -> Array:
        """(options,): the most of the places' `worth` that is left after the way from each option."""
        left = worth * patience ** np.maximum(self.costs, 1)
        return np.where(self.costs < self.steps_left, left, 0.0).max(axis=1) * (self.steps_left > 1)

    @cached_property
    def scores(self) -> Array:
        """(options, 8): what each step and heading shows, and what it brings nearer. A bump does neither."""
        ahead = self.settings.foresight * self.pull(self.around, self.settings.patience)
        safe = (1 - self.risks)[:, None]
        return safe * (self.totals[: len(ahead)] + ahead[:, None]) + (1 - safe) * ahead[0]

    def step(self, choice: int) -> tuple[int | None, int]:
        """The bearing and heading at a flat index into `scores`."""
        option, heading = divmod(choice, EIGHTHS)
        return self.bearings[option], heading


def _spread(points: Array, places: Array) -> Array:
    """At most `MOST_GOALS` of the places, in a pattern that is fixed to the world."""
    x, y = np.floor(points[places] / STEP + 0.25).astype(int).T
    every = math.ceil(len(places) / MOST_GOALS)
    return places if every <= 1 else places[(x + y * max(1, round(math.sqrt(every)))) % every == 0]
