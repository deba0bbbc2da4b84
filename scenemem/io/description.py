"""`recording.json`: the conventions of a recording in any layout, kept beside its frames."""

from dataclasses import fields
from pathlib import Path

import msgspec

from scenemem.io.listing import CameraAxes, Conventions, PoseDirection
from scenemem.io.text import read_json

DESCRIPTION_FILE = "recording.json"

Numbers = list[float | list[float]]  # flat, or the rows of a matrix


class Description(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    intrinsics: Numbers | None = None
    depth_scale: float | None = None
    up: str | list[float] | None = None
    color_intrinsics: Numbers | None = None
    depth_to_color: Numbers | None = None
    poses: PoseDirection | None = None
    camera_axes: CameraAxes | None = None
    pose_scale: float | None = None
    # A conversion that the poses went through before they were written.
    source_to_world: Numbers | None = None

    @property
    def conventions(self) -> Conventions:
        return Conventions(**{item.name: getattr(self, item.name) for item in fields(Conventions)})


def read_description(folder: Path) -> Description:
    path = folder / DESCRIPTION_FILE
    return read_json(path, Description) if path.exists() else Description()
