"""Floors, walls and ceilings from depth, since most detectors give no mask for them."""

from collections.abc import Callable, Sequence

from scenemem.fusion.structure_levels import FACINGS, STOREY, update_level
from scenemem.fusion.structure_samples import FARTHEST, sample
from scenemem.fusion.structure_surface import Draft, Surface
from scenemem.fusion.structure_walls import update_walls
from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.frame import Frame

__all__ = ["Surface", "update_structure"]

# Metres around the camera: all that it can see, and the floors and ceilings of the next storeys.
SURROUNDINGS = (3 * FARTHEST, 3 * FARTHEST, 2 * (FARTHEST + STOREY))


def update_structure(
    frame: Frame, segments: Array, near: Callable[[Box, float], Sequence[Surface]], new_id: Callable[[], int]
) -> tuple[list[Surface], list[int]]:
    """The surfaces that `frame` adds or changes, and the ids of those that it merges away or refutes.

    Args:
        segments: (H, W), negative where no object's mask lies.
        near: the known surfaces within a margin of a box.
        new_id: gives the id for a new surface.
    """
    samples = sample(frame, segments)
    if not len(samples):
        return [], []
    eye = frame.pose[:3, 3].copy()
    x, y, z = eye.tolist()
    draft = Draft(near(Box((x, y, z), SURROUNDINGS), 0.0), new_id)
    for category in FACINGS:
        update_level(draft, category, samples, z)
    update_walls(draft, samples, eye)
    return draft.changes()
