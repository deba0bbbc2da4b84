"""One memory in one simulated room: show it views, then see how it stands against the truth."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from scenemem.fusion.settings import FusionSettings, Preset
from scenemem.memory import IN_MEMORY, SceneMemory
from scenemem.model.arrays import Array
from scenemem.model.changes import ChangeSet
from scenemem.model.graph import Snapshot
from scenemem.sim import metrics, truth
from scenemem.sim.assembly import Style
from scenemem.sim.noise import Noise
from scenemem.sim.render import Renderer
from scenemem.sim.room import Room
from scenemem.sim.tour import smooth_tour, tour
from scenemem.sim.view import View

PAUSE = 60.0  # seconds between tours
SEEDS_A_TRIAL = 1000  # so that one seed's second tour is not the next seed's first


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """How a room is shown. With `fps`, a tour is an unbroken walk, and `frames` is not used."""

    noise: str = "none"
    preset: Preset | FusionSettings = "default"
    style: Style = "shapes"
    frames: int = 120
    fps: float | None = None
    seed: int = 0
    width: int = 640
    height: int = 480
    fov: float = 60.0  # degrees, vertical: 75 across, as on common depth cameras

    def renderer(self, room: Room) -> Renderer:
        return Renderer(room, self.width, self.height, self.fov, self.style)

    def poses(self, room: Room, seed: int) -> list[Array]:
        return (
            tour(room, self.frames, seed=seed) if self.fps is None else smooth_tour(room, self.fps, seed=seed)
        )

    def is_fresh(self, index: int) -> bool:
        """One frame a second counts towards visibility, so that the truth is the same at any frame rate."""
        return self.fps is None or math.floor(index / self.fps) > math.floor((index - 1) / self.fps)


@dataclass(frozen=True)
class Outcome:
    """A memory's graph at one moment, and the room as it then was."""

    room: Room
    snapshot: Snapshot
    matching: metrics.Matching

    @cached_property
    def true_edges(self) -> frozenset[truth.Edge]:
        return truth.true_edges(self.room)

    @cached_property
    def edges(self) -> metrics.EdgeComparison:
        return metrics.compare_edges(self.snapshot, self.matching, self.true_edges)

    @cached_property
    def supporters(self) -> dict[str, metrics.Verdict]:
        return metrics.judge_supporters(
            self.snapshot.relations, self.matching, truth.true_supporters(self.room)
        )


class Trial:
    """`with Trial(room) as trial: outcome = trial.tour()`; then `trial.memory` can be asked about the room.

    Args:
        memory: an empty memory to fill, which stays open. By default one is made that keeps nothing.
        on_frame: called after each frame of a tour, with the frames done and the tour's length.
    """

    def __init__(
        self,
        room: Room,
        conditions: Conditions | None = None,
        *,
        memory: SceneMemory | None = None,
        on_frame: Callable[[int, int], object] | None = None,
    ) -> None:
        self.room = room
        self.conditions = conditions or Conditions()
        self.seen = truth.Visibility()
        self.poses: Sequence[Array] = ()  # of the latest tour
        self.clock = 0.0  # when the next tour starts
        self._seed = self.conditions.seed * SEEDS_A_TRIAL
        self._noise = Noise(self.conditions.noise, self._seed)
        self._on_frame = on_frame
        self._owns_memory = memory is None
        self.memory = memory or SceneMemory(IN_MEMORY, preset=self.conditions.preset)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._owns_memory:
            self.memory.close()

    def observe(self, view: View, *, fresh: bool = True) -> ChangeSet:
        """Show the memory one view, through the noise. For agents that choose their own way."""
        self.room = view.room
        self.seen.add(view.pixel_counts(), fresh=fresh)
        return self.memory.observe(*self._noise(view))

    def tour(self, room: Room | None = None) -> Outcome:
        """Walk the room once more, by another way and with fresh noise. `room` is the room after a change."""
        room, conditions = room or self.room, self.conditions
        self.poses = conditions.poses(room, self._seed)
        views = conditions.renderer(room).views(self.poses, fps=conditions.fps or 1.0, start=self.clock)
        for index, view in enumerate(views):
            self.observe(view, fresh=conditions.is_fresh(index))
            self.clock = view.frame.timestamp + PAUSE
            if self._on_frame:
                self._on_frame(index + 1, len(self.poses))
        self._seed += 1
        self._noise = Noise(conditions.noise, self._seed)
        return self.outcome()

    def outcome(self) -> Outcome:
        snapshot = self.memory.snapshot()
        things = [thing for thing in self.room.things if thing.name in self.seen.glimpsed]
        return Outcome(self.room, snapshot, metrics.match(snapshot.objects, things, self.seen.counted))
