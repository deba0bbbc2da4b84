"""A frame's sightings as the input of a relation predictor."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from scenemem.fusion.cloud import EMPTY, NEW_WEIGHT
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.sighting import Sighting, View
from scenemem.fusion.structure import Surface, update_structure
from scenemem.model.local_graph import LocalScene
from scenemem.model.protocols import Body

STRUCTURE_REACH = 1.2  # metres: from a chair's back to the floor


def alone(view: View) -> LocalScene:
    """With no memory: a body for each mask, with its index as id, and the structure that the frame shows."""
    seen = {index: each for index, each in view.sightings.items() if each.segment == index}
    ids = count(len(view.detections or ()))
    surfaces, _ = update_structure(view.frame, view.segments, lambda *_: (), lambda: next(ids))
    bodies = [_body(index, each.category, [each]) for index, each in seen.items()]
    scores = [each.score for each in seen.values()]
    return _with_structure(view, bodies, scores, [(index,) for index in seen], bodies, surfaces)


def aligned(scene: SceneMap, view: View, object_ids: Sequence[int | None]) -> LocalScene:
    """The frame after fusion: a body for each object that it shows, and the known structure near them."""
    masks: dict[int, tuple[int, ...]] = {}
    for index, id in enumerate(object_ids):
        if id is not None and scene.tracks[id].status in ("present", "candidate"):
            masks[id] = (*masks.get(id, ()), index)
    bodies, scores, remembered = [], [], []
    surfaces: dict[int, Surface] = {}
    for id, indices in masks.items():
        track, pieces = scene.tracks[id], [view.sightings[index] for index in indices]
        bodies.append(body := _body(id, track.category, pieces))
        scores.append(track.confidence if track.observations > 1 else max(each.score for each in pieces))
        remembered.append(scene.body(id) or body)
        surfaces |= {each.id: each for each in scene.surfaces_within(body.box, STRUCTURE_REACH)}
    near = [surfaces[id] for id in sorted(surfaces)]
    return _with_structure(view, bodies, scores, list(masks.values()), remembered, near)


def _body(id: int, category: str, pieces: Sequence[Sighting]) -> Body:
    """As a memory would hold it after this one sighting."""
    points = np.concatenate([piece.points for piece in pieces])
    extent = max(piece.box.diagonal for piece in pieces)
    cloud = EMPTY.edited(EMPTY.absorbing(points, 0.0, NEW_WEIGHT, extent))
    return Body(id, category, cloud.fitted_box(), cloud.points, cloud.spacing)


def _with_structure(
    view: View,
    bodies: list[Body],
    scores: list[float],
    masks: list[tuple[int, ...]],
    remembered: list[Body],
    surfaces: Sequence[Surface],
) -> LocalScene:
    structure = [Body(each.id, each.category, each.box, EMPTY.points, 0.0) for each in surfaces]
    return LocalScene(
        view.frame,
        view.detections,
        bodies + structure,
        scores + [1.0] * len(structure),
        masks + [()] * len(structure),
        remembered + structure,
    )
