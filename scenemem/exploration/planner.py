"""The next-best-view planner, as a policy on the environments' grid."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from scenemem.exploration.knowledge import Knowledge
from scenemem.exploration.lattice import Bumps, tilt_towards
from scenemem.exploration.outlook import Outlook
from scenemem.exploration.settings import PlannerSettings, checked
from scenemem.memory import SceneMemory
from scenemem.model.categories import normalize_category
from scenemem.sim.actions import STOP, TILT, Action, AgentPose

if TYPE_CHECKING:
    from scenemem.sim.environment import Observation


class NextBestView:
    """Each step faces the most that is left to see, on the way to the best place. One for each episode.

    With `find`, the places where such a thing is usually kept are worth more.
    """

    def __init__(self, settings: PlannerSettings | None = None, find: str | None = None) -> None:
        settings = checked(settings)
        self.settings = replace(settings, pitch=TILT) if settings.pitch is None else settings
        self.find = None if find is None else normalize_category(find)
        self.bumps = Bumps()

    def __call__(self, memory: SceneMemory, seen: "Observation", steps_left: int) -> Action:
        agent = seen.agent
        self.bumps.note(agent, seen.error is not None)
        if tilt := tilt_towards(agent, self.settings.pitch):
            return tilt
        known, position = Knowledge.of(memory, self.settings), np.array(agent[:2])
        outlook = Outlook(
            known, position, self.settings, bumps=self.bumps, find=self.find, steps_left=steps_left
        )
        return STOP if outlook.exhausted else self.bumps.move(agent, *self.choose(outlook, agent))

    def choose(self, outlook: Outlook, agent: AgentPose) -> tuple[int | None, int]:
        """The step's bearing, None to stay, and the heading after it: eighths of a turn from the x axis."""
        return outlook.step(int(outlook.scores.argmax()))
