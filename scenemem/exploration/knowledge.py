"""All that planners read of a memory: its maps, coarse voxels, objects, and where the camera has looked."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from scenemem.exploration.settings import PlannerSettings
from scenemem.memory import SceneMemory
from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.errors import InputError
from scenemem.model.graph import SceneObject
from scenemem.spatial.maps import Maps
from scenemem.spatial.tiles import LAYER

VOXEL = LAYER  # metres: two of the map's columns
LAYERS = 24  # from the floor to the top of a wall cabinet
MOST_LOOKS = 400  # the nearest; it bounds a decision's time
SAME_LOOK = 0.2  # metres and radians


@dataclass(frozen=True, eq=False)
class Voxels:
    """Cubes of 0.1 m, as (rows, columns) words with a bit a layer. `corner` is the lowest x, y and z."""

    free: Array
    solid: Array
    corner: Array

    @classmethod
    def of(cls, maps: Maps) -> Self:
        *words, corner = maps.columns()
        free, solid = (_halved(each.view(np.int64)) for each in words)
        return cls(free & ~solid, solid, corner)

    def painted(self, boxes: Iterable[Box], margin: float) -> Array:
        """Words with the bits set that lie in the boxes' bounds."""
        words = np.zeros_like(self.solid)
        bounds = np.reshape([box.bounds(margin) for box in boxes], (-1, 2, 3))
        for (x0, y0, z0), (x1, y1, z1) in (
            np.rint((bounds - self.corner) / VOXEL).clip(0).astype(int).tolist()
        ):
            words[y0:y1, x0:x1] |= (1 << min(z1, LAYERS)) - (1 << min(z0, LAYERS))
        return words


@dataclass(frozen=True, eq=False)
class Knowledge:
    """`looks` are (n, 3, 4) camera poses, and `freshness` what is left of each, from 1 down to 0.

    `lens` has the tangents of half the field of view, across and down. Views are planned at `pitch`.
    """

    maps: Maps
    voxels: Voxels
    objects: list[SceneObject]
    candidates: list[SceneObject]
    eye: Array
    lens: tuple[float, float]
    pitch: float
    looks: Array
    freshness: Array

    @classmethod
    def of(cls, memory: SceneMemory, settings: PlannerSettings, now: float | None = None) -> Self:
        maps = memory.maps(settings.radius, settings.height, within=settings.within)
        looked = memory.looks()
        if maps.pose is None or looked is None:
            raise InputError("the memory has seen no frame; observe one, so that it knows where the robot is")
        (looks, times, lens), eye = looked, maps.pose[:3, 3]
        kept = _distinct(looks, times, eye)
        ages = np.maximum((times.max() if now is None else now) - times[kept], 0)
        present, doubted = (
            [o for o in memory.objects(status=s) if o.center] for s in ("present", "candidate")
        )
        freshness = np.exp(-math.log(2) * ages / settings.half_life)
        usual = float(np.median(np.arctan2(-looks[:, 2, 2], -looks[:, 2, 1])))
        pitch = usual if settings.pitch is None else settings.pitch
        return cls(maps, Voxels.of(maps), present, doubted, eye, lens, pitch, looks[kept], freshness)


def _distinct(looks: Array, times: Array, eye: Array) -> Array:
    """Indices of the latest look from each pose, the nearest first."""
    latest = np.argsort(-times, kind="stable")
    keys = np.rint(looks[latest, :, 2:].reshape(-1, 6) / SAME_LOOK).astype(int)
    kept = latest[np.unique(keys, axis=0, return_index=True)[1]]
    return kept[np.argsort(np.linalg.norm(looks[kept, :, 3] - eye, axis=1), kind="stable")[:MOST_LOOKS]]


def _halved(words: Array) -> Array:
    return words[::2, ::2] | words[1::2, ::2] | words[::2, 1::2] | words[1::2, 1::2]
