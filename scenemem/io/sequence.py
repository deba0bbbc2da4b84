"""Reading a recording: find its layout, settle its conventions, and check its files."""

import math
import os
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from types import ModuleType
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from scenemem.io.axes import Up, levelling, up_vector
from scenemem.io.description import DESCRIPTION_FILE, Description, read_description
from scenemem.io.images import read_depth, require_whole
from scenemem.io.layouts import plain, record3d, redwood, replica, ros_bag, scannet, seven_scenes, stray, tum
from scenemem.io.listing import CameraAxes, Conventions, Entry, Listing, PoseDirection, camera_matrix
from scenemem.io.masks import check_detections
from scenemem.io.recording import Calibration, Recording, spread
from scenemem.io.ros.topics import Names
from scenemem.io.writer import write_sequence
from scenemem.model.arrays import Array, finite, numeric
from scenemem.model.errors import InputError

__all__ = ["Recording", "read_sequence", "write_sequence"]

# The first that matches is taken.
LAYOUTS = (tum, seven_scenes, replica, scannet, plain, stray, redwood, record3d, ros_bag)
FILE_LAYOUTS = (record3d, ros_bag)
UP_SAMPLE_FRAMES = 24

_ASK = {
    "intrinsics": "intrinsics (--intrinsics FX,FY,CX,CY)",
    "depth_scale": "depth_scale (--depth-scale: units in a metre, 1000 for millimetres)",
    "up": "up (--up: the world's up axis, such as z or -y, or auto to find it from the floor)",
}


def read_sequence(
    path: str | os.PathLike[str],
    *,
    up: Up | None = None,
    intrinsics: ArrayLike | None = None,
    depth_scale: float | None = None,
    color_intrinsics: ArrayLike | None = None,
    depth_to_color: ArrayLike | None = None,
    poses: PoseDirection | None = None,
    camera_axes: CameraAxes | None = None,
    pose_scale: float | None = None,
    depth_topic: str | None = None,
    color_topic: str | None = None,
    depth_info_topic: str | None = None,
    color_info_topic: str | None = None,
    world_frame: str | None = None,
    camera_frame: str | None = None,
    start: int = 0,
    stride: int = 1,
) -> Recording:
    """The frames of a public data set, a ROS bag, a phone's scan or a plain recording, z up, in metres.

    Options override the folder's `recording.json`, which overrides what the layout states. What none of them
    states is asked for. Missing and truncated files are refused here, before the first frame.

    Args:
        up: the source's up direction: `"z"`, `"-y"`, three numbers, or `"auto"` to find it from the floor.
        intrinsics: `fx, fy, cx, cy` or 3x3. A negative `fy` means camera y up, in a left-handed world.
        depth_scale: depth units in a metre.
        color_intrinsics, depth_to_color: as for `Frame`, where colour is not registered to depth.
        poses: which way the poses map; camera-to-world by default.
        camera_axes: `"opencv"` (y down, z forward), the default, or `"opengl"` (y up, z backward).
        pose_scale: pose units in a metre; 1 by default.
        depth_topic, color_topic: a bag's images, if it has several. `color_topic="none"` leaves colour out.
        depth_info_topic, color_info_topic: their `CameraInfo`, if it does not stand beside them.
        world_frame: a bag's fixed frame; by default `map`, or else the top of the tf tree.
        camera_frame: the optical frame of its depth camera, if the images name another.
        start, stride: take every `stride`-th tracked frame, from the `start`-th on.
    """
    for name, value, least in (("start", start, 0), ("stride", stride, 1)):
        if not isinstance(value, Integral) or value < least:
            raise InputError(f"{name} must be a whole number of at least {least}, got {value!r}")
    folder = Path(path).expanduser()
    layout = _layout_of(folder)
    names = Names(depth_topic, color_topic, depth_info_topic, color_info_topic, world_frame, camera_frame)
    if layout is not ros_bag and names != Names():
        raise InputError(f"topics and frames are for a ROS bag, but {folder} has the {layout.NAME} layout")
    listing = ros_bag.read(folder, names) if layout is ros_bag else layout.read(folder)
    tracked = _tracked(folder, listing)
    description = read_description(folder)
    options = Conventions(
        intrinsics, depth_scale, up, color_intrinsics, depth_to_color, poses, camera_axes, pose_scale
    )
    given = description.conventions.overridden_by(options)
    if given.intrinsics is not None or given.color_intrinsics is not None:
        tracked = tuple(replace(entry, cameras=None) for entry in tracked)
    conventions = _settled(folder, listing, given, tracked[0])
    calibration = _calibration(conventions, description)
    skipped = len(listing.entries) - len(tracked)
    whole = Recording(folder, layout.NAME, tracked, calibration, skipped, listing.has_clock)
    recording = _levelled(whole, conventions.up)[start::stride]
    for entry in recording.entries:
        _check_files(entry)
    next(iter(recording), None)  # conventions that do not fit the images show in any one frame
    return recording


def _layout_of(folder: Path) -> ModuleType:
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises where access is denied)
        problem = "is a file" if os.path.exists(folder) else "does not exist"  # noqa: PTH110
        for layout in FILE_LAYOUTS if problem == "is a file" else ():
            if layout.matches(folder):
                return layout
        raise InputError(f"{folder} {problem}; a recording is a folder, or a .bag, .mcap, .db3 or .r3d file")
    if not os.access(folder, os.R_OK | os.X_OK):
        raise InputError(f"{folder}: permission denied")
    for layout in LAYOUTS:
        if layout.matches(folder):
            return layout
    inside = [
        child.name
        for child in sorted(folder.iterdir())[:100]
        if os.access(child, os.X_OK if child.is_dir() else os.R_OK)
        and any(layout.matches(child) for layout in (LAYOUTS if child.is_dir() else FILE_LAYOUTS))
    ]
    if inside:
        raise InputError(f"{folder} is not a recording but holds some; name one of: {', '.join(inside[:10])}")
    known = "; ".join(f"{layout.SIGN} ({layout.NAME})" for layout in LAYOUTS)
    raise InputError(f"{folder} is not a recording in a known layout. Expected one of: {known}")


def _tracked(folder: Path, listing: Listing) -> tuple[Entry, ...]:
    if not listing.entries:
        raise InputError(f"{folder} has no depth images")
    tracked = tuple(entry for entry in listing.entries if entry.pose is not None)
    if not tracked:
        raise InputError(
            f"none of the {len(listing.entries)} frames of {folder} is usable: "
            "their poses are not finite, or the timestamps of depth, colour and poses do not match"
        )
    return tracked


def _settled(folder: Path, listing: Listing, given: Conventions, first: Entry) -> Conventions:
    depth = read_depth(first.depth)
    stated = listing.conventions
    if listing.published_for not in (None, depth.shape[:2]):  # resized, so the published cameras do not apply
        stated = replace(stated, intrinsics=None, color_intrinsics=None, depth_to_color=None)
    if depth.dtype.kind == "f":  # metres, whatever the layout's integers would be
        stated = replace(stated, depth_scale=1.0)
    conventions = stated.overridden_by(given)
    if unknown := [ask for name, ask in _ASK.items() if getattr(conventions, name) is None]:
        raise InputError(
            f"{folder} does not state its {' or '.join(unknown)}; "
            f"pass {'it' if len(unknown) == 1 else 'them'} as options"
            + (f" or in {DESCRIPTION_FILE}" if folder.is_dir() else "")
        )
    return conventions


def _calibration(conventions: Conventions, description: Description) -> Calibration:
    """All but the up axis, which may have to be found from the frames."""
    _require_choice("poses", conventions.poses, get_args(PoseDirection))
    _require_choice("camera_axes", conventions.camera_axes, get_args(CameraAxes))
    pose_scale = 1.0 if conventions.pose_scale is None else conventions.pose_scale
    if not (isinstance(pose_scale, Real) and 0 < pose_scale < math.inf):
        raise InputError(f"pose_scale must be a positive number of units in a metre, got {pose_scale!r}")
    assert conventions.intrinsics is not None
    intrinsics = camera_matrix("intrinsics", conventions.intrinsics)
    flip = np.diag([1.0, -1.0, -1.0, 1.0]) if conventions.camera_axes == "opengl" else np.eye(4)
    if intrinsics[1, 1] < 0:
        intrinsics[1, 1] *= -1
        flip[1, 1] *= -1
    color = conventions.color_intrinsics
    earlier = _transform("source_to_world", description.source_to_world)
    return Calibration(
        intrinsics=intrinsics,
        depth_scale=conventions.depth_scale,
        color_intrinsics=None if color is None else camera_matrix("color_intrinsics", color),
        depth_to_color=_transform("depth_to_color", conventions.depth_to_color),
        pose_scale=pose_scale,
        world_to_camera=conventions.poses == "world-to-camera",
        camera_flip=flip,
        # A left-handed camera with proper rotations means a left-handed world, so that is mirrored too.
        to_world=np.diag([1.0, np.sign(np.linalg.det(flip)), 1.0, 1.0]),
        earlier_conversion=np.eye(4) if earlier is None else earlier,
    )


def _levelled(recording: Recording, up: Up | None) -> Recording:
    assert up is not None
    mirror = recording.calibration.to_world
    if isinstance(up, str) and up == "auto":
        from scenemem.perception.level import estimate_up

        found = estimate_up(map(recording.geometry, spread(len(recording), UP_SAMPLE_FRAMES)))
        up = mirror[:3, :3] @ found
    to_world = mirror @ levelling(up_vector(up))
    return replace(recording, calibration=replace(recording.calibration, to_world=to_world))


def _transform(name: str, value: ArrayLike | None) -> Array | None:
    if value is None:
        return None
    numbers = numeric(name, value)
    return finite(name, numbers.reshape(4, 4) if numbers.size == 16 else numbers, (4, 4))


def _require_choice(name: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{name} must be {' or '.join(choices)}, got {value!r}")


def _check_files(entry: Entry) -> None:
    require_whole(entry.depth)
    if entry.color is not None:
        require_whole(entry.color)
    if entry.detections is not None:
        check_detections(entry.detections)
