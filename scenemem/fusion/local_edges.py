"""A frame's predicted edges join the map's: the paper's ADD, UPDATE and REPLACE on edges."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from numbers import Real

from scenemem.fusion.scene_map import SceneMap
from scenemem.model.categories import normalize_category
from scenemem.model.errors import InputError
from scenemem.model.graph import Relation
from scenemem.model.local_graph import LocalGraph
from scenemem.relations.vocabulary import ANCHORING, FAMILY, INVERSE

DECIMALS = 3  # of a confidence: an edge that is seen again and again stops causing writes
DOUBT = 0.3  # share of its confidence that an edge loses in a frame that shows both ends and denies it
LEAST_CONFIDENCE = 0.4  # so a sure edge outlasts two such frames, and a guess none

# Each pair of inverses is reasoned about in one direction. Of the three ways to be on top, take the plainest.
_TURNED = {"supports": "supported_by", "has_on_top": "sitting_on", "below": "above"}


def checked(graph: object, ids: Collection[int]) -> list[Relation]:
    """A predictor's relations, with their predicates in lower case and words joined by underscores."""
    if not isinstance(graph, LocalGraph):
        raise InputError(f"a relation predictor must return a LocalGraph, got {type(graph).__name__}")
    relations: list[Relation] = []
    for each in graph.relations:
        if not isinstance(each, Relation):
            raise InputError(f"a LocalGraph holds Relations, got {each!r}")
        if each.subject not in ids or each.object not in ids or each.subject == each.object:
            raise InputError(f"{each} does not join two of the frame's bodies, whose ids are {sorted(ids)}")
        if not isinstance(each.confidence, Real) or not 0 <= each.confidence <= 1:
            raise InputError(f"a confidence must be from 0 to 1, got {each}")
        predicate = normalize_category(each.predicate).replace(" ", "_")
        relations.append(Relation(int(each.subject), predicate, int(each.object), float(each.confidence)))
    return relations


def agreeing(relations: Iterable[Relation]) -> list[Relation]:
    """With their inverses, less any that a surer one contradicts: one relation a pair, one anchor a thing."""
    kept: list[Relation] = []
    of: defaultdict[int, list[Relation]] = defaultdict(list)
    for claim in _claims(relations):
        if not any(_exclude(claim, other) for other in of[claim.subject]):
            kept += _both_ways(claim)
            of[claim.subject].append(claim)
            of[claim.object].append(claim)
    return sorted(kept, key=lambda each: (each.subject, each.object))


def merge(
    scene: SceneMap, shown: Collection[int], relations: Iterable[Relation], *, last_wins: bool = False
) -> None:
    """`relations` agree, and are all that the frame found among the bodies `shown`.

    In the paper the last frame wins, and no edge is ever removed. By default one bad view only casts doubt.
    """
    present = {id for id in shown if scene.body(id) is not None}
    claims = [each for each in _claims(relations) if _fits(scene, each, present)]
    said = {(each.subject, each.predicate, each.object) for each in claims}
    stored = (edge for id in present for edge in scene.relations_of(id) if edge.subject == id)
    for old in () if last_wins else _claims(edge for edge in stored if edge.object in present):
        if (old.subject, old.predicate, old.object) not in said:
            confidence = old.confidence * (1 - DOUBT)
            _write(scene, old, confidence if confidence >= LEAST_CONFIDENCE else None)
    for claim in claims:
        known = scene.edges.get((claim.subject, claim.object))
        if known is not None and known.predicate == claim.predicate:  # UPDATE
            rate = 1.0 if last_wins else DOUBT
            _write(scene, claim, known.confidence + rate * (claim.confidence - known.confidence))
            continue
        if claim.predicate in ANCHORING and claim.subject in list(_holders(scene, claim.object))[1:]:
            continue  # it would hold itself, by way of others
        rivals = [each for each in _claims(scene.relations_of(claim.subject)) if _exclude(claim, each)]
        if last_wins or all(claim.confidence > rival.confidence for rival in rivals):  # ADD or REPLACE
            for rival in rivals:
                _write(scene, rival, None)
            _write(scene, claim, claim.confidence)


def _claims(relations: Iterable[Relation]) -> list[Relation]:
    """Each fact once, surest first."""
    relations = list(relations)
    placed = {
        (each.object, each.subject) for each in relations if INVERSE.get(each.predicate) == "has_on_top"
    }
    facts: dict[tuple[int, int, str], float] = {}
    for each in relations:
        subject, predicate, object = each.subject, each.predicate, each.object
        if predicate == "has_on_top" and (subject, object) in placed:
            continue
        if predicate in _TURNED or (INVERSE.get(predicate) == predicate and subject > object):
            subject, predicate, object = object, _TURNED.get(predicate, predicate), subject
        key = subject, object, predicate
        facts[key] = max(facts.get(key, -math.inf), each.confidence)
    ranked = sorted(facts.items(), key=lambda fact: (-fact[1], fact[0]))
    return [Relation(subject, predicate, object, sure) for (subject, object, predicate), sure in ranked]


def _exclude(one: Relation, other: Relation) -> bool:
    """Only predicates outside our vocabulary may run both ways with different meanings."""
    if (one.subject, one.object) == (other.object, other.subject):
        return one.predicate in FAMILY or other.predicate in FAMILY
    return one.subject == other.subject and (
        one.object == other.object or (one.predicate in ANCHORING and other.predicate in ANCHORING)
    )


def _fits(scene: SceneMap, claim: Relation, present: Collection[int]) -> bool:
    """Both ends are believed in. Nothing holds structure, and nothing is inside it."""
    if claim.subject not in present or claim.object not in present:
        return False
    held = claim.predicate not in ANCHORING or claim.subject in scene.tracks
    return held and (claim.predicate != "inside" or claim.object in scene.tracks)


def _holders(scene: SceneMap, id: int) -> Iterator[int]:
    """What holds it, what holds that, and so on."""
    passed = {id}
    while anchors := [
        each.object
        for each in scene.relations_of(id)
        if each.subject == id and each.predicate in ANCHORING and each.object not in passed
    ]:
        passed.add(id := anchors[0])
        yield id


def _both_ways(claim: Relation) -> list[Relation]:
    back = INVERSE.get(claim.predicate)
    return [claim, Relation(claim.object, back, claim.subject, claim.confidence)] if back else [claim]


def _write(scene: SceneMap, claim: Relation, confidence: float | None) -> None:
    """None removes it."""
    for edge in _both_ways(claim):
        revised = None if confidence is None else replace(edge, confidence=round(confidence, DECIMALS))
        scene.set_edge((edge.subject, edge.object), revised)
