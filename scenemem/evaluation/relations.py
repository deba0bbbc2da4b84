"""The benchmark of relations: each method on single noisy frames, and on the graph fused from them."""

import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from scenemem.evaluation.fusion import described
from scenemem.evaluation.trial import SEEDS_A_TRIAL, Conditions, Trial
from scenemem.fusion import local_scene
from scenemem.fusion.local_edges import agreeing
from scenemem.fusion.predicted import RULES
from scenemem.fusion.settings import resolve
from scenemem.fusion.sighting import look
from scenemem.memory import IN_MEMORY, SceneMemory
from scenemem.model.categories import STRUCTURE_CATEGORIES
from scenemem.model.graph import Relation
from scenemem.model.local_graph import LocalScene, RelationPredictor
from scenemem.relations.rules import relate_all
from scenemem.relations.vocabulary import FAMILY
from scenemem.sim.metrics import Counts, EdgeComparison
from scenemem.sim.noise import Noise
from scenemem.sim.room import Room
from scenemem.sim.truth import LEAST_PIXELS, Edge, Structure, true_edges

TIMED_OBJECTS = range(13, 18)  # frames of about 15 objects

Methods = Mapping[str, RelationPredictor | None]
"""By name; None is the rules."""


@dataclass
class Tally:
    """One method's results so far. `undetected` counts true edges in view with an end that had no mask."""

    frames: list[EdgeComparison] = field(default_factory=list)
    fused: list[EdgeComparison] = field(default_factory=list)
    undetected: int = 0
    seconds: list[float] = field(default_factory=list)


def evaluate_room(
    room: Room,
    conditions: Conditions,
    methods: Methods,
    tallies: Mapping[str, Tally],
    on_frame: Callable[[int, int], object] | None = None,
) -> None:
    """Show every method the same noisy frames of one tour, and add to its tally."""
    seed, truth = conditions.seed * SEEDS_A_TRIAL, true_edges(room)
    noise, poses = Noise(conditions.noise, seed), conditions.poses(room, seed)
    with ExitStack() as stack:
        trials = {}
        for name, predictor in methods.items():
            memory = SceneMemory(IN_MEMORY, preset=conditions.preset, relations=predictor or RULES)
            trials[name] = Trial(room, conditions, memory=stack.enter_context(memory))
        for done, view in enumerate(conditions.renderer(room).views(poses), 1):
            (frame, detections), pixels = noise(view), view.pixel_counts()
            scene = local_scene.alone(look(frame, detections, resolve(conditions.preset)))
            ends = {
                b.id: Structure(b.category)
                if b.category in STRUCTURE_CATEGORIES
                else detections.sources[b.id]
                for b in scene.bodies
            }
            counted: set[str | Structure] = {name for name, count in pixels.items() if count >= LEAST_PIXELS}
            counted.update(end for end in ends.values() if isinstance(end, Structure))
            in_view = [edge for edge in truth if edge.subject in counted and edge.object in counted]
            for name, predictor in methods.items():
                tally = tallies[name]
                tally.frames.append(compare_frame(_timed(predictor, scene, tally), ends, counted, in_view))
                tally.undetected += len(in_view) - tally.frames[-1].counts.true
                trials[name].seen.add(pixels)
                trials[name].memory.observe(frame, detections)
            if on_frame:
                on_frame(done, len(poses))
        for name, trial in trials.items():
            tallies[name].fused.append(trial.outcome().edges)


def compare_frame(
    relations: Iterable[Relation],
    ends: Mapping[int, str | Structure | None],
    counted: Collection[str | Structure],
    truth: Iterable[Edge],
) -> EdgeComparison:
    """`ends` says what each body truly is; None is a phantom, whose edges are false.

    The true edges between detected, `counted` ends must be found. Edges of things that are too small to count
    are neither right nor false, and the pieces of a split mask may each say the same true thing.
    """
    shown = {end for end in ends.values() if end in counted}
    expected = frozenset(edge for edge in truth if edge.subject in shown and edge.object in shown)
    right, false = set(), []
    for relation in relations:
        subject, object = ends[relation.subject], ends[relation.object]
        if subject is None or object is None:
            false.append(relation)
        elif (edge := Edge(subject, relation.predicate, object)) in expected:
            right.add(edge)
        elif subject in shown and object in shown:
            false.append(relation)
    return EdgeComparison(frozenset(right), tuple(false), expected - right)


def figures(tallies: Mapping[str, Tally]) -> dict[str, Any]:
    """Counts are summed over frames and rooms before any share is taken."""
    report: dict[str, Any] = {}
    for name, tally in tallies.items():
        counts = sum((each.counts for each in tally.frames), Counts(missed=tally.undetected))
        report[name] = _scores(tally.frames) | {
            "edge_f1_with_undetected": counts.f1,
            "milliseconds": 1000 * statistics.median(tally.seconds) if tally.seconds else None,
            "fused": _scores(tally.fused),
        }
    return {"edge_f1": {name: scores["edge_f1"] for name, scores in report.items()}} | report


def _timed(predictor: RelationPredictor | None, scene: LocalScene, tally: Tally) -> Sequence[Relation]:
    start = time.perf_counter()
    relations = relate_all(scene.bodies) if predictor is None else predictor(scene).relations
    if sum(map(bool, scene.masks)) in TIMED_OBJECTS:
        tally.seconds.append(time.perf_counter() - start)
    return agreeing(relations)


def _scores(comparisons: Sequence[EdgeComparison]) -> dict[str, Any]:
    by_predicate = defaultdict(Counts, dict.fromkeys(FAMILY, Counts()))
    for comparison in comparisons:
        for predicate, counts in comparison.by_predicate().items():
            by_predicate[predicate] += counts
    total = sum(by_predicate.values(), Counts())
    return {f"edge_{key}": value for key, value in described(total).items()} | {
        "relations": {predicate: described(counts) for predicate, counts in by_predicate.items()}
    }
