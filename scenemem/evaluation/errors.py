"""Each mistake behind the figures, in words."""

from collections.abc import Iterator
from typing import NamedTuple

from scenemem.evaluation.fusion import RoomResult
from scenemem.evaluation.trial import Outcome
from scenemem.model.box import Box
from scenemem.model.graph import SceneObject
from scenemem.relations.vocabulary import ANCHORING
from scenemem.sim import metrics
from scenemem.sim.truth import Structure, true_supporters


class Mistake(NamedTuple):
    room: str
    kind: str
    what: str


def mistakes(result: RoomResult) -> list[Mistake]:
    found = [
        *_objects(result.outcome),
        *_edges(result.outcome),
        *_supporters(result.outcome),
        *_changes(result),
    ]
    return [Mistake(result.outcome.room.name, kind, what) for kind, what in found]


def _objects(outcome: Outcome) -> Iterator[tuple[str, str]]:
    for false in outcome.matching.false:
        yield "false object", f"{_label(outcome, false.id)} {_place(false.box)}: {_cause(outcome, false)}"
    for thing in map(outcome.room.thing, outcome.matching.missed):
        yield "missed object", f"{thing.name} {_place(thing.box)}"


def _cause(outcome: Outcome, false: SceneObject) -> str:
    there = [thing for thing in outcome.room.things if false.box and metrics.fits(false.box, thing.box)]
    thing = min(there, key=lambda t: (t.category != false.category, t.box.diagonal), default=None)
    if thing is None:
        return "fits no thing"
    return f"{'a second' if thing.category == false.category else 'in the place of'} {thing.name}"


def _edges(outcome: Outcome) -> Iterator[tuple[str, str]]:
    for r in outcome.edges.false:
        yield "false edge", f"{_label(outcome, r.subject)} {r.predicate} {_label(outcome, r.object)}"
    words = (
        [part.category if isinstance(part, Structure) else str(part) for part in e]
        for e in outcome.edges.missed
    )
    yield from (("missed edge", " ".join(edge)) for edge in sorted(words))


def _supporters(outcome: Outcome) -> Iterator[tuple[str, str]]:
    truth, names = true_supporters(outcome.room), outcome.matching.names
    holders = {names.get(r.subject): r.object for r in outcome.snapshot.relations if r.predicate in ANCHORING}
    for name, verdict in outcome.supporters.items():
        what = f"{name} is on or in {' or '.join(sorted(truth[name]))}"
        if verdict == "none":
            yield "no supporter", what
        elif verdict == "wrong":
            yield "wrong supporter", f"{what}, not {_label(outcome, holders[name])}"


def _changes(result: RoomResult) -> Iterator[tuple[str, str]]:
    if result.changes is None:
        return
    kinds = {"removed": "wrong removal", "moved": "wrong move", "untouched": "lost id"}
    for fate in result.changes.fates:
        if not fate.right:
            yield kinds[fate.kind], fate.name + ("" if fate.in_view else " (not in view)")
    for event in result.changes.false_events:
        name = result.outcome.matching.names.get(event.object_id, f"{event.category} #{event.object_id}")
        yield "false event", f"{name} {event.kind}"


def _label(outcome: Outcome, id: int) -> str:
    """A matched object's true name, or else its category and id."""
    nodes = (*outcome.snapshot.objects, *outcome.snapshot.structure)
    return outcome.matching.names.get(id) or next(f"{node.category} #{id}" for node in nodes if node.id == id)


def _place(box: Box | None) -> str:
    if box is None:
        return "without a place"
    return "at ({:.2f}, {:.2f}, {:.2f}), {:.2f} x {:.2f} x {:.2f} m".format(*box.center, *box.size)
