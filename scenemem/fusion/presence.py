"""When an object is believed in, doubted, and given up."""

import math

from scenemem.fusion import history, identity
from scenemem.fusion.containers import is_closable
from scenemem.fusion.growth import freshness
from scenemem.fusion.keyframes import looks_at
from scenemem.fusion.projection import SIDEWAYS_SLACK, Look
from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.settings import FusionSettings
from scenemem.fusion.sighting import Sighting, View
from scenemem.model.box import Box

RESOLVED_PIXELS = 25  # an object that would show smaller than this is not expected to be found
SURE_PIXELS = 60  # a smaller mask is never a confident sighting
PLAIN_PIXELS = 150  # a detector should find what shows this large, however far off
LEAST_VOTES = 0.5  # for an object that was only ever seen thin or from afar
SURE_SCORE = 0.88  # believed even where earlier frames looked and found nothing
ESTABLISHED_VIEWS = 4  # after this many viewpoints, misses alone no longer cast doubt
MISSES_A_SIGHTING = 3  # for each viewpoint, tolerated before an object is doubted
FLAT = 0.06  # metres; depth cannot tell whether something thinner is there
PORTABLE = 0.5  # metres across; larger flat things are mostly doors and drawer fronts
TURNING_SLACK = 0.005  # radians of tracking error
AGREED = 0.75  # share of the votes; two sightings under two names seldom reach it
FLUSH = 0.7  # share of its samples in the picture that lie on the surface that the camera sees
SCRAP_RATIO = 2.0
DECEPTIVE = 2  # sightings that depth saw past, after which its word is worth no more than a miss
DISCARD_AFTER = 6  # misses in a row, for a candidate


def sighted(scene: SceneMap, view: View, track: Track, sighting: Sighting, settings: FusionSettings) -> None:
    """Show a candidate that has earned it."""
    if track.status == "present" and track.newcomer and track.observations == 2:
        identity.welcome_back(scene, track, view.time)
    if track.status != "candidate" or track.box is None:
        return
    if settings.method != "paper":
        repeated = track.observations >= 2 and track.confidence > (
            AGREED if track.observations == 2 else 0.45
        )
        repeated &= track.clear_sightings > 0 or track.votes[track.category] >= LEAST_VOTES
        needed = settings.confident_score if sighting.reliable else max(settings.confident_score, SURE_SCORE)
        confident = sighting.score >= needed and sighting.pixels >= min(SURE_PIXELS, view.segments.size / 400)
        if _doubtful(track, 1.5) or not (repeated or confident):
            return
        if not (repeated and track.clear_sightings) and _could_be_a_part(scene, track, track.box):
            return
        # A new object can be taken back, but a phantom that took a departed one's id would stay.
        if not repeated and sighting.score < SURE_SCORE and identity.could_be_back(scene, track):
            return
        if _is_outdated(scene, track, track.box) or identity.welcome_back(scene, track, view.time):
            return
    clear, empty = looks_at(scene, track.box, before=track.first_seen)
    if settings.method != "paper" and not repeated and clear >= 2 and sighting.score < SURE_SCORE:
        return
    debut = history.record(
        scene, "appeared" if empty > clear / 2 else "first_seen", track, view.time, after=track.box.center
    )
    scene.revise(
        track.id,
        status="present",
        debut=debut,
        shown_at=scene.header.keyframes_made,
        newcomer=empty > clear / 2 or clear >= 3,
    )


def missed(scene: SceneMap, view: View, look: Look, settings: FusionSettings) -> None:
    """Weigh a frame that had the object's place before it and did not find the object."""
    track = scene.tracks[look.track.id]
    if look.unhidden < 0.25 or look.pixels < RESOLVED_PIXELS or not view.can_name(track.seen_as):
        return
    if track.box is None or (track.observations and view.time < track.last_seen):
        return
    if look.emptied < 0.5 and (not track.observations or _is_enclosed(scene, look)):
        return

    absence = _absence(view, track, look, settings)
    track = scene.revise(
        track.id,
        misses=track.misses + 1,
        missed_run=track.missed_run + 1,
        absence=track.absence + (absence or _suspicion(view, track, look, settings)),
        seen_through=track.seen_through or absence >= 0.5,
        last_missed=view.time,
        last_look=view.camera,
    )
    leaving = absence > 0 and track.observations >= 2 and track.misses == track.missed_run
    valued = track.pinned or track.id in scene.extras
    if track.status == "candidate":
        if (track.absence >= 1 or track.missed_run >= DISCARD_AFTER) and _doubtful(track) and not valued:
            _discard(scene, track)
    elif track.absence >= 1 and (track.clear_sightings or track.observations > 2 or valued):
        identity.depart(scene, track, view.time)
    elif not valued and (track.absence >= 1 or (_doubtful(track) and absence < 0.5 and not leaving)):
        history.retract(scene, track.id)
        scene.revise(track.id, status="candidate", debut=None)
    elif track.absence >= identity.MISSING:
        identity.follow(scene, track, view.time, only_newcomers=True)


def _discard(scene: SceneMap, track: Track) -> None:
    """A node that users have seen may carry their edges, so it stays, without a place, until they prune."""
    if track.shown_at is None:
        scene.remove(track.id)
    else:
        scene.drop_clouds(track.id)
        scene.revise(track.id, box=None, source_ids=(), keyframe=None)


def _absence(view: View, track: Track, look: Look, settings: FusionSettings) -> float:
    """How much one miss says that the object has left; 1 is enough."""
    shown = look.visible + look.through
    fresh = freshness(view, track, look.distance, settings)
    # Something only a few times as wide as the tracking error may simply have been looked past.
    error = 1 + view.focal_length * (SIDEWAYS_SLACK / look.distance + TURNING_SLACK)
    widths = min(math.sqrt(look.pixels), _pixels_high(view, track.box, look.distance)) / error
    if look.is_emptied:
        doubtful = is_closable(track) or widths < 2  # a door that moved looks much like a cabinet that left
        if not doubtful and look.far_through >= 0.6 * max(shown, 0.9) and widths >= 3.5:
            return 1.0
        if track.seen_past >= DECEPTIVE:
            return fresh / max(_telling_run(track, settings), 3)
        return fresh / (3 if doubtful else 2)
    flat = track.box is not None and min(track.box.size) < FLAT
    if (look.emptied >= 0.2 or flat) and _plainly_in_view(view, look):
        return fresh / _telling_run(track, settings)
    return 0.0


def _suspicion(view: View, track: Track, look: Look, settings: FusionSettings) -> float:
    """Misses that depth does not bear out never make it go, but add up to enough if its like turns up."""
    if track.absence >= identity.MISSING or look.in_image <= 0.9 or look.pixels < PLAIN_PIXELS:
        return 0.0
    fresh = freshness(view, track, look.distance, settings)
    return fresh * identity.MISSING / (2 * _telling_run(track, settings))


def _pixels_high(view: View, box: Box | None, distance: float) -> float:
    """From its own level, a flat thing is a line."""
    if box is None:
        return math.inf
    slant = min(abs(view.position[2] - box.center[2]) / distance, 1.0)
    return (box.size[2] + slant * max(box.size[:2])) * view.focal_length / distance


def _is_outdated(scene: SceneMap, track: Track, box: Box) -> bool:
    """Only late frames have seen it, and newer ones saw its place without it."""
    if scene.header.latest is None or track.last_seen >= scene.header.latest:
        return False
    clear, empty = looks_at(scene, box, after=track.last_seen)
    return empty > 0 or clear >= 2


def _could_be_a_part(scene: SceneMap, track: Track, box: Box) -> bool:
    """A scrap beside a far larger namesake is most often more of that, seen past something in front."""
    return any(
        other.seen_as == track.seen_as
        and other.box is not None
        and other.box.diagonal > SCRAP_RATIO * box.diagonal
        and other.id not in track.apart
        and track.id not in other.apart
        for other in scene.tracks_within(box, box.diagonal)
    )


def _doubtful(track: Track, strictness: float = 1.0) -> bool:
    if track.observations == 1:
        return track.misses > 0
    tolerated = MISSES_A_SIGHTING * track.views * (track.observations - 1) / 2
    return track.views < ESTABLISHED_VIEWS and track.misses * strictness > tolerated + 1


def _is_enclosed(scene: SceneMap, look: Look) -> bool:
    """Just behind a closed door, its samples may pass for visible.

    A phantom on that door is inside the same box, but lies flush with the door and is seldom found again.
    """
    track, flush = look.track, look.visible >= FLUSH * look.in_image
    inside = (e for e in scene.relations_of(track.id) if e.predicate == "inside" and e.subject == track.id)
    return any(
        not flush or (is_closable(host) and track.observations > 2)
        for edge in inside
        if (host := scene.tracks.get(edge.object))
    )


def _plainly_in_view(view: View, look: Look) -> bool:
    near_enough = look.distance / view.focal_length <= 1.15 * look.track.reach or look.pixels >= PLAIN_PIXELS
    unhidden = look.unhidden > (0.4 if look.pixels >= PLAIN_PIXELS else 0.55)
    return look.in_image > 0.9 and unhidden and near_enough


def _telling_run(track: Track, settings: FusionSettings) -> float:
    """How many misses in a row would not be bad luck, given how often this object is missed."""
    earlier = track.misses - track.missed_run
    looks = track.observations + earlier
    miss_rate = (earlier + 1) / (looks + 6)
    run = math.log(settings.false_departure / math.sqrt(max(looks, 1))) / math.log(miss_rate)
    large = track.box is not None and track.box.diagonal >= PORTABLE
    return 2 * run if large and (earlier or is_closable(track)) else run
