"""What a page shows: what the filters let through, what a click hits, and which names have room."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scenemem.drawing.style import shown
from scenemem.model.arrays import Array
from scenemem.model.box import Box
from scenemem.model.graph import Relation, SceneObject, Snapshot
from scenemem.relations.vocabulary import ANCHORING, FAMILY

# Categories are stored in lower case, so none of these is one.
ALL, HOLDING, NONE = "All", "What holds what", "None"
RELATION_CHOICES: Mapping[str, Collection[str] | None] = {
    HOLDING: ANCHORING,
    ALL: None,
    NONE: (),
    **{predicate: (predicate,) for predicate in sorted(FAMILY)},
}
CLICK_MARGIN = 0.01  # metres, so that a card can be hit from the side
TOUCH = 0.035  # metres: about the gap between the samples of furniture
MOST_LABELS = 40
MOST_NAMESAKES = 4  # labels of one category; its colour names the rest
VIEW_FROM = np.array([0.45, 0.6, 0.66])  # the way to the first camera from the scene's middle
LEAST_FRAMED = 1.5  # metres, so that a small thing shows with what is around it
# Pixels.
LETTER, LINE = 7.5, 22
LEAST_LABELLED = 14  # across; a smaller object has no label unless it is lit


class Camera(NamedTuple):
    """`rotation` is camera-to-world, and `fov` the vertical angle."""

    position: Array
    rotation: Array
    fov: float
    width: int
    height: int


def filtered(snapshot: Snapshot, category: str, relation: str) -> tuple[set[int], list[Relation]]:
    """A category brings what it is related to. One predicate leaves only the objects that it joins."""
    predicates = RELATION_CHOICES[relation]
    ids = {each.id for each in snapshot.objects if category in (ALL, each.category)}
    edges = [
        edge
        for edge in snapshot.relations
        if (predicates is None or edge.predicate in predicates)
        and (edge.subject in ids or edge.object in ids)
    ]
    joined = {id for edge in edges for id in (edge.subject, edge.object)}
    return joined if relation in FAMILY else ids | joined, edges


def picked(
    things: Sequence[SceneObject],
    surfaces: Mapping[int, Array],
    origin: Sequence[float],
    direction: Sequence[float],
) -> int | None:
    """The first surface on a ray. Or else the first box, or the smallest that the ray meets within it."""
    start, way = np.array(origin), np.array(direction) / np.linalg.norm(direction)
    hits = [
        (*span, box.diagonal, each.id)
        for each in things
        if (box := each.box) and (span := _crossing(box, start, way))
    ]
    if not hits:
        return None
    touched = [(_touch(surfaces[id], start, way), id) for *_, id in hits if id in surfaces]
    if touched and math.isfinite(min(touched)[0]):
        return min(touched)[1]
    leaves = min(hits)[1]
    return min((size, id) for enters, _, size, id in hits if enters <= leaves)[1]


def labelled(things: Sequence[SceneObject], lit: Collection[int], camera: Camera) -> list[SceneObject]:
    """Of things with a place: lit ones first, then those that look largest, with no label over another."""
    if not things:
        return []
    x, y, depth = ((np.array([label_place(each) for each in things]) - camera.position) @ camera.rotation).T
    scale = camera.height / 2 / math.tan(camera.fov / 2) / np.maximum(depth, 1e-6)
    x, y = x * scale, y * scale
    across = scale * [math.hypot(*each.size or ()) for each in things]
    is_lit = np.array([each.id in lit for each in things])
    in_view = (depth > 0) & (np.abs(x) < camera.width / 2) & (np.abs(y) < camera.height / 2)
    order = np.lexsort((-across, ~is_lit))
    taken: dict[int, float] = {}  # half widths, by index
    namesakes: Counter[str] = Counter()
    for i in order[(in_view & (is_lit | (across > LEAST_LABELLED)))[order]].tolist():
        if namesakes[category := things[i].category] == MOST_NAMESAKES:
            continue
        half = LETTER * (len(shown(category)) + 2) / 2
        if all(abs(y[i] - y[j]) > LINE or abs(x[i] - x[j]) > half + other for j, other in taken.items()):
            taken[i] = half
            namesakes[category] += 1
        if len(taken) == MOST_LABELS:
            break
    return [things[i] for i in taken]


def framing(corners: Sequence[Array], way: Array = VIEW_FROM) -> tuple[Array, Array]:
    """Where a camera stands and where it looks, to see boxes whole from a direction."""
    low, high = np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))
    distance = max(float(np.linalg.norm(high - low)), LEAST_FRAMED) * 1.15
    target = (low + high) / 2 - (0, 0, (high - low)[2] / 4)
    return target + distance * way / np.linalg.norm(way), target


def label_place(thing: SceneObject) -> tuple[float, float, float]:
    assert thing.center and thing.size
    return thing.center[0], thing.center[1], thing.center[2] + thing.size[2] / 2


def _crossing(box: Box, origin: Array, direction: Array) -> tuple[float, float] | None:
    """Where a ray enters and leaves a box that lies ahead of it."""
    rotation, half = box.rotation(), np.array(box.size) / 2 + CLICK_MARGIN
    start, way = (origin - box.center) @ rotation, direction @ rotation + 1e-12
    near, far = np.sort([(-half - start) / way, (half - start) / way], axis=0)
    return (near.max(), far.min()) if 0 < near.max() <= far.min() else None


def _touch(points: Array, origin: Array, direction: Array) -> float:
    """How far a ray goes before it meets a sample."""
    along = (points - origin) @ direction
    off = np.linalg.norm(points - origin - along[:, None] * direction, axis=1)
    return float(along[off < TOUCH].min(initial=math.inf))
