"""Loop closure: move what was seen along with the poses that it was seen from."""

import math
from collections.abc import Mapping
from dataclasses import replace as replace_event

import numpy as np
from msgspec.structs import replace
from scipy.spatial.transform import Rotation, Slerp

from scenemem.fusion import history, identity, merging
from scenemem.fusion.cloud import EMPTY, SAMPLES_ACROSS
from scenemem.fusion.growth import fitted
from scenemem.fusion.keyframes import thumbnail_frame
from scenemem.fusion.records import Track
from scenemem.fusion.scene_map import SceneMap
from scenemem.fusion.settings import FusionSettings
from scenemem.fusion.space import rebuild_space
from scenemem.fusion.structure import update_structure
from scenemem.model.arrays import Array, invert_rigid
from scenemem.model.box import Vector
from scenemem.model.errors import InputError
from scenemem.model.graph import Event

SAME_TIME = 0.001  # seconds
UNMOVED = 0.001  # metres


class Correction:
    """A rigid motion for any time: none before the corrected frames, blended between, the last after."""

    def __init__(self, scene: SceneMap, poses: Mapping[float, Array]) -> None:
        known = {time: np.frombuffer(rows).reshape(3, 4) for time, rows in scene.trail}
        known |= {each.timestamp: np.reshape(each.pose, (4, 4)) for each in scene.keyframes.values()}
        times = np.array([-math.inf, *sorted(known), math.inf])
        motions = {}
        for time, pose in poses.items():
            nearest = float(times[np.searchsorted(times, time - SAME_TIME)])
            if abs(nearest - time) <= SAME_TIME:
                nearest = time if time in known else nearest
                motions[nearest] = pose @ invert_rigid(known[nearest])
        if not motions:
            raise InputError("none of these timestamps is that of a keyframe or a recent frame of this scene")
        self._times = np.array([*sorted(motions), max(motions) + 1])
        stacked = np.array([*(motions[time] for time in sorted(motions)), motions[max(motions)]])
        self._turns = Slerp(self._times, Rotation.from_matrix(stacked[:, :3, :3]))
        self._shifts = stacked[:, :3, 3]

    def at(self, times: Array) -> Array:
        """(n, 4, 4)"""
        within = np.clip(times, self._times[0], self._times[-1])
        motions = np.tile(np.eye(4), (len(times), 1, 1))
        motions[:, :3, :3] = self._turns(within).as_matrix()
        motions[:, :3, 3] = np.column_stack([np.interp(within, self._times, axis) for axis in self._shifts.T])
        motions[times < self._times[0]] = np.eye(4)
        return motions

    def points(self, points: Array, times: Array) -> Array:
        distinct, which = np.unique(times, return_inverse=True)
        motions = self.at(distinct)[which]
        return np.einsum("nij,nj->ni", motions[:, :3, :3], points) + motions[:, :3, 3]

    def place(self, place: Vector | None, time: float) -> Vector | None:
        return None if place is None else tuple(self.points(np.array([place]), np.array([time]))[0].tolist())


def correct_poses(scene: SceneMap, poses: Mapping[float, Array], settings: FusionSettings) -> None:
    correction = Correction(scene, poses)
    _move_cameras(scene, correction)
    moved = [id for id in sorted(scene.clouds) if _move_object(scene, id, correction, settings)]
    _move_events(scene, correction)
    for id in moved:
        _merge_doubles(scene, id, settings)
    _rebuild_structure(scene)
    rebuild_space(scene)


def _move_cameras(scene: SceneMap, correction: Correction) -> None:
    def corrected(times: list[float], poses: Array) -> Array:
        return correction.at(np.array(times))[:, :3] @ poses

    keyframes = [scene.keyframes[id] for id in sorted(scene.keyframes)]
    if keyframes:
        poses = np.reshape([each.pose for each in keyframes], (-1, 4, 4))
        for keyframe, rows in zip(
            keyframes, corrected([each.timestamp for each in keyframes], poses), strict=True
        ):
            pose = (*rows.ravel().tolist(), 0.0, 0.0, 0.0, 1.0)
            if pose != keyframe.pose:
                scene.put(replace(keyframe, pose=pose))
    if scene.trail:
        times = [time for time, _ in scene.trail]
        poses = np.reshape([(*np.frombuffer(rows), 0, 0, 0, 1) for _, rows in scene.trail], (-1, 4, 4))
        scene.trail = [
            (time, rows.tobytes()) for time, rows in zip(times, corrected(times, poses), strict=True)
        ]


def _move_object(scene: SceneMap, id: int, correction: Correction, settings: FusionSettings) -> bool:
    """Each sample goes with the frame that gave it, so that what drift smeared is sharp again."""
    moved = False
    for category, cloud in scene.clouds[id].items():
        points = correction.points(cloud.points, cloud.times).astype(np.float32)
        if np.abs(points - cloud.points).max() > UNMOVED:
            edit = EMPTY.absorbing(points, cloud.times, cloud.weights, cloud.spacing * SAMPLES_ACROSS)
            scene.edit_cloud(id, category, edit)
            moved = True
    if moved and len((cloud := scene.cloud(id)).points):
        track = scene.tracks[id]
        scene.revise(
            id, box=fitted(cloud, settings), absence=0.0, missed_run=0, misses=track.misses - track.missed_run
        )
    return moved


def _move_events(scene: SceneMap, correction: Correction) -> None:
    """Moves and mergers that were only drift are taken back, with what led up to them."""
    for id in sorted(scene.events):
        event = scene.events.get(id)
        if event is None:
            continue
        before = correction.place(
            event.before, event.time if event.before_time is None else event.before_time
        )
        after = correction.place(event.after, event.time)
        if event.kind == "moved" and before and after and math.dist(before, after) <= identity.MOVED:
            history.retract(
                scene, event.object_id, lambda each, moved=event: each.before_time == moved.before_time
            )
        elif event.kind == "merged" and _drifted_apart(scene, event, correction):
            history.retract(scene, event.other_id or 0)
            scene.remove(id)
        elif (before, after) != (event.before, event.after):
            scene.put(replace_event(event, before=before, after=after))


def _drifted_apart(scene: SceneMap, merger: Event, correction: Correction) -> bool:
    """Whether the poses drifted between the first sightings of two objects that were later merged."""
    tracks = [scene.tracks.get(id or 0) for id in (merger.object_id, merger.other_id)]
    places = [correction.place(merger.before, track.first_seen) for track in tracks if track]
    return (
        len(places) == 2 and math.dist(*filter(None, places)) > merging.TOUCHING if merger.before else False
    )


def _merge_doubles(scene: SceneMap, id: int, settings: FusionSettings) -> None:
    track = scene.resolve(id)
    if track is None or track.box is None or track.status == "held":
        return
    near = {each.id for each in scene.tracks_within(track.box)} | scene.by_kind["gone", track.seen_as]
    for other in (scene.tracks[each] for each in sorted(near - {track.id})):
        if _are_doubles(scene, track, other):
            older, newer = sorted((track, other), key=lambda each: each.id)
            # One was taken for gone because the other had drifted from its place.
            status = max(track, other, key=lambda each: (each.debut is not None, each.last_seen)).status
            if older.debut is not None:
                history.retract(scene, newer.id, lambda each: each.kind in ("first_seen", "appeared"))
            if status == "present":
                history.retract(scene, older.id, lambda each: each.kind == "gone")
            track = merging.merge(scene, older.id, newer.id, None, settings)
            track = scene.revise(
                track.id, status=status, last_place=track.last_place if status == "gone" else None
            )


def _are_doubles(scene: SceneMap, one: Track, other: Track) -> bool:
    if one.box is None or other.box is None or one.seen_as != other.seen_as or merging.kept_apart(one, other):
        return False
    near = math.dist(one.box.center, other.box.center) < 0.02 + 0.25 * min(
        one.box.diagonal, other.box.diagonal
    )
    return near or merging.nested(scene, one, other)


def _rebuild_structure(scene: SceneMap) -> None:
    """Floors and walls are found again in the keyframes. Each takes the id of the one it replaces."""
    rebuilt = SceneMap()
    for id in sorted(scene.keyframes):
        frame = thumbnail_frame(scene.keyframes[id])
        unmasked = np.full(frame.depth.shape, -1, np.int16)
        rebuilt.apply_structure(*update_structure(frame, unmasked, rebuilt.surfaces_within, rebuilt.new_id))
    old = dict(scene.surfaces)
    for _, surface in sorted(rebuilt.surfaces.items()):
        like = [each for each in scene.surfaces_within(surface.box, 0.5) if each.id in old]
        like = [each for each in like if each.category == surface.category]
        heir = min(like, key=lambda each: math.dist(each.box.center, surface.box.center), default=None)
        scene.put(replace(surface, id=old.pop(heir.id).id if heir else scene.new_id()))
    scene.apply_structure([], sorted(old))
