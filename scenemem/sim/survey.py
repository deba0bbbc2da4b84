"""Labelled views from all over an environment, to train a segmenter on."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from scenemem.model.detections import Detections
from scenemem.model.errors import InputError
from scenemem.model.frame import Frame
from scenemem.sim.actions import AgentPose
from scenemem.sim.environment import Environment

PITCHES = (math.radians(-5), math.radians(45))  # downwards: from just above level to the floor ahead
TRIES_A_VIEW = 10  # AI2-THOR refuses some of the places that it lists as reachable


def survey(
    environment: Environment, frames: int, *, rooms: Iterable[Any] = (None,), seed: int = 0
) -> Iterator[tuple[Frame, Detections]]:
    """`frames` views a room from random places and angles, with true masks whatever the noise.

    `rooms` are what the environment's `reset` takes as a room; by default the one that it is in.
    """
    if frames < 1:
        raise InputError(f"frames must be 1 or more, got {frames}")
    rng = np.random.default_rng(seed)
    for room in rooms:
        environment.reset(seed=int(rng.integers(2**31)), options={"room": room})
        places = environment.truth.reachable
        for _ in range(frames):
            for _ in range(TRIES_A_VIEW):
                x, y = rng.choice(places).tolist()
                pose = AgentPose(x, y, rng.uniform(0, math.tau), rng.uniform(*PITCHES))
                if (error := environment.step(pose)[0].error) is None:
                    break
            else:
                raise InputError(f"the environment refused {TRIES_A_VIEW} places in a row: {error}")
            view = environment.truth.view
            yield view.frame, view.detections()
