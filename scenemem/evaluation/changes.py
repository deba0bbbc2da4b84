"""Whether a memory follows a room that changes between two tours."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from scenemem.evaluation.trial import Outcome, Trial
from scenemem.model.graph import Event
from scenemem.sim import metrics
from scenemem.sim.rearrange import differences
from scenemem.sim.room import Room, Thing
from scenemem.sim.truth import Visibility


class Fate(NamedTuple):
    """What was done to a thing that the memory held, and whether the memory has it right."""

    name: str
    kind: Literal["removed", "moved", "untouched"]
    in_view: bool  # the old place, and for a move the new one too
    right: bool


@dataclass(frozen=True)
class Changes:
    after: Outcome
    fates: tuple[Fate, ...]
    false_events: tuple[Event, ...]


def follow_changes(trial: Trial, changed: Room) -> Changes:
    """Tour `changed`, a later state of the room that `trial` has seen."""
    before, start, earlier = trial.outcome(), trial.clock, Counter(trial.seen.good_frames)
    after = trial.tour(changed)
    new_places = Visibility(good_frames=trial.seen.good_frames - earlier).counted
    fates = tuple(judge_fates(before, after, _old_places_in_view(trial, before.room), new_places))
    return Changes(after, fates, tuple(false_events(trial.memory.events(since=start), before, after)))


def judge_fates(
    before: Outcome, after: Outcome, old_places: Collection[str], new_places: Collection[str]
) -> Iterator[Fate]:
    """For each counted thing that the memory had found. The places in view go by their things' names."""
    present, ids = {o.id for o in after.snapshot.objects}, after.matching.ids
    removed, moved, _ = differences(before.room, after.room)
    for name, id in sorted(before.matching.ids.items()):
        if name not in before.matching.counted:
            continue
        thing = before.room.thing(name)
        if name in removed:
            yield Fate(name, "removed", name in old_places, id not in present and not _haunts(thing, after))
        elif name in moved:
            right = ids.get(name) == id and not _haunts(thing, after)
            yield Fate(name, "moved", name in old_places and name in new_places, right)
        else:
            yield Fate(name, "untouched", name in new_places, ids.get(name) == id)


def false_events(events: Iterable[Event], before: Outcome, after: Outcome) -> Iterator[Event]:
    """Those that say that something moved, went or appeared, of an object that is no changed thing."""
    touched = set().union(*differences(before.room, after.room))
    for event in events:
        names = (outcome.matching.names.get(event.object_id) for outcome in (before, after))
        if event.kind in ("moved", "gone", "appeared") and touched.isdisjoint(names):
            yield event


def _haunts(thing: Thing, after: Outcome) -> bool:
    """Whether a false object of its kind is left in a thing's old place."""
    ghosts = (o.box for o in after.matching.false if o.category == thing.category)
    return any(box and metrics.fits(box, thing.box) for box in ghosts)


def _old_places_in_view(trial: Trial, before: Room) -> frozenset[str]:
    """The things that the latest tour would have seen well, had nothing changed."""
    seen, renderer = Visibility(), trial.conditions.renderer(before)
    for index, pose in enumerate(trial.poses):
        if trial.conditions.is_fresh(index):
            seen.add(renderer.render(pose).pixel_counts())
    return seen.counted
