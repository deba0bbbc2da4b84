"""Keep the edges in step with what a transaction did to the nodes."""

import math

from scenemem.fusion.containers import keep_stowed
from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.structure import Surface
from scenemem.model.box import Box
from scenemem.model.graph import Relation
from scenemem.model.protocols import Relator

SHIFT = 0.01  # metres that a box may change, or...
SHIFT_SHARE = 0.02  # ...this share of its diagonal, before its relations are worked out again
SAMPLE_GROWTH = 0.2
CONFIRMED = 2  # sightings; one may be a phantom on a closed door


def relink(scene: SceneMap, relator: Relator) -> None:
    log = scene.log
    changed: set[int] = set()
    for id, before in list(log.nodes.items()):
        node = scene.node(id)
        if isinstance(node, Surface):
            changed.add(id)
        elif isinstance(node, Track):
            placed = node.status == "present" and node.box is not None and node.stowed_in is None
            if not placed or (isinstance(before, Track) and _role(before) != _role(node)):
                scene.drop_edges(id)
            if placed and _is_stale(scene, node, before):
                scene.revise(id, related_box=node.box, related_samples=len(scene.cloud(id).points))
                changed.add(id)
    changed.update(id for pair in log.edges for id in pair if scene.body(id) is not None)
    if changed:
        for pair, relation in relator(sorted(changed), scene).items():
            scene.set_edge(pair, relation)
    if log.after_rules is not None:
        log.after_rules()
        log.after_rules = None  # it holds on to the frame
    for subject, _ in list(log.edges):
        keep_stowed(scene, subject)
    confirmed = [id for id in log.nodes if id in scene.tracks and scene.tracks[id].observations == CONFIRMED]
    for edge in [*map(scene.edges.get, log.edges), *(e for id in confirmed for e in scene.relations_of(id))]:
        if edge and edge.predicate == "inside":
            _note_seen_inside(scene, edge)


def _note_seen_inside(scene: SceneMap, edge: Relation) -> None:
    content, container = scene.tracks.get(edge.subject), scene.tracks.get(edge.object)
    if content and container and content.observations >= CONFIRMED and not container.seen_inside:
        scene.revise(container.id, seen_inside=True)


def _role(track: Track) -> tuple:
    return track.status, track.category, track.stowed_in


def _is_stale(scene: SceneMap, track: Track, before: object) -> bool:
    if not isinstance(before, Track) or _role(before) != _role(track):
        return True
    if track.box is None or track.related_box is None or _differ(track.box, track.related_box):
        return True
    return (
        abs(len(scene.cloud(track.id).points) - track.related_samples) > SAMPLE_GROWTH * track.related_samples
    )


def _differ(box: Box, other: Box) -> bool:
    if box is other:
        return False
    diagonal = box.diagonal
    shift = math.dist(box.center, other.center) + math.dist(box.size, other.size) / 2
    return shift > max(SHIFT, SHIFT_SHARE * diagonal) or abs(box.yaw - other.yaw) > 0.2
