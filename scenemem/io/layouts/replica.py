"""Replica as rendered for iMAP and NICE-SLAM: `traj.txt`, `results/frameN.jpg` and `results/depthN.png`."""

from pathlib import Path

import msgspec

from scenemem.io.images import COLOR_SUFFIXES, DEPTH_SUFFIXES, numbered, require_same_frames
from scenemem.io.listing import Conventions, Entry, Listing, nearby, nominal_time
from scenemem.io.poses import read_trajectory
from scenemem.io.text import read_json
from scenemem.model.errors import InputError

NAME = "Replica"
SIGN = "results/ and traj.txt"

PUBLISHED = Conventions(intrinsics=(600.0, 600.0, 599.5, 339.5), depth_scale=6553.5, up="z")


class _Camera(msgspec.Struct):
    fx: float
    fy: float
    cx: float
    cy: float
    scale: float


class _Parameters(msgspec.Struct):
    camera: _Camera


def matches(folder: Path) -> bool:
    return any((folder / "results").glob("depth*"))


def read(folder: Path) -> Listing:
    depths = numbered(folder / "results", DEPTH_SUFFIXES, "depth*")
    colors = numbered(folder / "results", COLOR_SUFFIXES, "frame*")
    require_same_frames(depths, colors)
    trajectory = read_trajectory(folder / "traj.txt")
    entries = []
    for position, (number, depth) in enumerate(depths.items()):
        # People thin out the images, with or without the trajectory.
        line = position if len(trajectory) == len(depths) else int(number[0])
        if line >= len(trajectory):
            raise InputError(f"{folder / 'traj.txt'} has no pose for {depth.name}; is it truncated?")
        entries.append(
            Entry(depth, trajectory[line].pose, nominal_time(number, position), colors.get(number))
        )
    if path := nearby(folder, "cam_params.json"):
        camera = read_json(path, _Parameters).camera
        return Listing(entries, Conventions((camera.fx, camera.fy, camera.cx, camera.cy), camera.scale, "z"))
    return Listing(entries, PUBLISHED, (680, 1200))
