"""The benchmark of fusion: objects, relations, supporters, and change over time."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from scenemem.evaluation.changes import Changes, Fate, follow_changes
from scenemem.evaluation.trial import Conditions, Outcome, Trial
from scenemem.model.errors import InputError
from scenemem.model.graph import Event
from scenemem.relations.vocabulary import FAMILY
from scenemem.sim.metrics import Counts, Verdict, share
from scenemem.sim.rearrange import rearranged
from scenemem.sim.room import Room


@dataclass(frozen=True)
class RoomResult:
    """`tours` has the outcome of each tour of the still room, and `events` what each of them added."""

    tours: tuple[Outcome, ...]
    events: tuple[tuple[Event, ...], ...]
    changes: Changes | None = None

    @property
    def outcome(self) -> Outcome:
        return self.tours[-1]


def evaluate_room(
    room: Room,
    conditions: Conditions,
    *,
    tours: int = 1,
    changes: bool = True,
    on_frame: Callable[[int, int], object] | None = None,
) -> RoomResult:
    """Tour the room `tours` times and then, with `changes`, once more after rearranging it."""
    if tours < 1:
        raise InputError(f"tours must be 1 or more, got {tours}")
    outcomes, events = [], []
    with Trial(room, conditions, on_frame=on_frame) as trial:
        for _ in range(tours):
            start = trial.clock
            outcomes.append(trial.tour())
            events.append(tuple(trial.memory.events(since=start)))
        followed = follow_changes(trial, rearranged(room, conditions.seed)) if changes else None
    return RoomResult(tuple(outcomes), tuple(events), followed)


def figures(results: Sequence[RoomResult]) -> dict[str, Any]:
    """Counts are summed over the rooms before any share is taken. A share of nothing is None."""
    outcomes = [result.outcome for result in results]
    verdicts = Counter(verdict for outcome in outcomes for verdict in outcome.supporters.values())
    changes = [result.changes for result in results if result.changes]
    by_predicate = [outcome.edges.by_predicate() for outcome in outcomes]
    return {
        **_flat("node", _nodes(outcomes)),
        **_flat("edge", _edges(outcomes)),
        **{
            f"supporter_{verdict}": share(verdicts[verdict], verdicts.total())
            for verdict in get_args(Verdict)
        },
        "supporter_true": verdicts.total(),
        "relations": {
            predicate: described(sum((counts.get(predicate, Counts()) for counts in by_predicate), Counts()))
            for predicate in FAMILY
        },
        "changes": _changes(changes) if changes else None,
        "tours": [
            _f1(tours) | {"events": dict(sorted(Counter(e.kind for room in events for e in room).items()))}
            for tours, events in zip(
                zip(*(result.tours for result in results), strict=True),
                zip(*(result.events for result in results), strict=True),
                strict=True,
            )
        ],
        "rooms": [{"name": o.room.name, "node_true": o.matching.counts.true} | _f1([o]) for o in outcomes],
    }


def _changes(changes: Sequence[Changes]) -> dict[str, Any]:
    def tally(*kinds: str) -> dict[str, Any]:
        fates = [fate for room in changes for fate in room.fates if fate.kind in kinds]
        return _right(fates, "") | _right([fate for fate in fates if fate.in_view], "_in_view")

    return {
        "removed": tally("removed"),
        "moved": tally("moved"),
        "removed_or_moved": tally("removed", "moved"),
        "untouched": tally("untouched"),
        "false_events": sum(len(room.false_events) for room in changes),
        **_f1([room.after for room in changes]),
    }


def _right(fates: Sequence[Fate], suffix: str) -> dict[str, Any]:
    return {
        f"right{suffix}": share(sum(fate.right for fate in fates), len(fates)),
        f"count{suffix}": len(fates),
    }


def _nodes(outcomes: Iterable[Outcome]) -> Counts:
    return sum((outcome.matching.counts for outcome in outcomes), Counts())


def _edges(outcomes: Iterable[Outcome]) -> Counts:
    return sum((outcome.edges.counts for outcome in outcomes), Counts())


def _f1(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    return {"node_f1": _nodes(outcomes).f1, "edge_f1": _edges(outcomes).f1}


def described(counts: Counts) -> dict[str, Any]:
    return {
        key: getattr(counts, key)
        for key in ("f1", "precision", "recall", "true", "predicted", "false", "missed")
    }


def _flat(prefix: str, counts: Counts) -> dict[str, Any]:
    return {f"{prefix}_{key}": value for key, value in described(counts).items()}
