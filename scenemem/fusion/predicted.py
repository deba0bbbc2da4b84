"""Where a memory's relations come from: the rules, a predictor of each frame's graph, or both."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from scenemem.fusion import graph_vectors, local_edges, local_scene
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.sighting import View
from scenemem.model.errors import InputError, require
from scenemem.model.graph import Relation
from scenemem.model.local_graph import LocalGraph, RelationPredictor
from scenemem.model.protocols import Pair, SceneView
from scenemem.relations.rules import RuleRelator

RULES = "rules"

# Models are injected, so they are named here and not imported: module, class, and arguments of its `load`.
MODELS: Mapping[str, tuple[str, str, Mapping[str, Any]]] = {
    "lsgpn": ("scenemem.learning.lsgpn.predictor", "Lsgpn", {}),
    "rules+lsgpn": ("scenemem.learning.lsgpn.predictor", "Lsgpn", {"keeps_rules": True}),
    "nodis": ("scenemem.learning.nodis.predictor", "Nodis", {}),
}


class Relating:
    """The ledger's `Relator`. `last` is the local graph of the latest frame."""

    def __init__(self, relations: str | RelationPredictor, *, last_wins: bool = False) -> None:
        self.predictor = load_predictor(relations)
        self.last = LocalGraph([])
        self._last_wins = last_wins
        ruled = self.predictor is None or getattr(self.predictor, "keeps_rules", False)
        self._rules = RuleRelator() if ruled else None

    def __call__(self, changed: Sequence[int], scene: SceneView, /) -> Mapping[Pair, Relation | None]:
        if self._rules is not None:
            return self._rules(changed, scene)
        assert isinstance(scene, SceneMap)
        # What was predicted of a thing in its old place no longer holds.
        events = [scene.events[id] for id in scene.log.nodes if id in scene.events]
        moved = [each.object_id for each in events if each.kind == "moved" and not scene.log.nodes[each.id]]
        return {(edge.subject, edge.object): None for id in moved for edge in scene.relations_of(id)}

    def note_frame(self, scene: SceneMap, view: View, object_ids: list[int | None]) -> list[int | None]:
        """Have the frame's graph merged once stale edges are dropped. Passes `object_ids` on."""
        if self.predictor is not None:
            scene.log.after_rules = partial(self._merge, self.predictor, scene, view, object_ids)
        return object_ids

    def _merge(
        self, predictor: RelationPredictor, scene: SceneMap, view: View, object_ids: Sequence[int | None]
    ) -> None:
        local = local_scene.aligned(scene, view, object_ids)
        shown = {body.id for body in local.bodies}
        graph = predictor(local) if shown else LocalGraph([])
        graph = LocalGraph(local_edges.agreeing(local_edges.checked(graph, shown)), graph.vectors)
        latest = scene.header.latest
        late = latest is not None and view.time < latest
        # A late frame may show a thing where it no longer is.
        current = {id for id in shown if not (late and _changed_since(scene, id, view.time))}
        local_edges.merge(scene, current, graph.relations, last_wins=self._last_wins)
        graph_vectors.absorb(scene, graph, current)
        self.last = graph


def load_predictor(relations: str | RelationPredictor) -> RelationPredictor | None:
    """None for the rules."""
    if callable(relations):
        return relations
    if not isinstance(relations, str) or relations not in (RULES, *MODELS):
        raise InputError(f"relations must be {', '.join((RULES, *MODELS))} or a predictor, got {relations!r}")
    if relations == RULES:
        return None
    module, name, options = MODELS[relations]
    return getattr(require(module, "learn"), name).load(**options)


def _changed_since(scene: SceneMap, id: int, time: float) -> bool:
    track = scene.tracks.get(id)
    return track is not None and track.changed_at is not None and track.changed_at > time
