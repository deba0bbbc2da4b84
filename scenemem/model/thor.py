"""AI2-THOR's events as the arguments of `Frame` and `Detections`, and the way back. It imports no ai2thor."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from scenemem.model import axes
from scenemem.model.arrays import Array, finite, numeric, rigid_transform
from scenemem.model.categories import STRUCTURE_CATEGORIES, normalize_category
from scenemem.model.errors import InputError

DepthFormat = Literal["Meters", "Millimeters", "Normalized"]

CLIP_PLANES = (0.1, 20.0)  # metres: the near and far planes that ai2thor assumes
OLD_LIMIT = 5000.0  # millimetres: 2.1.0 reports anything further as this
MOST_METRES = 100.0  # a larger reading is in millimetres; in those, the near plane alone comes to this
AT_FAR_PLANE = 0.999  # of the range: the sky in a window, give or take rounding


def frame_fields(
    event: Any, clip_planes: tuple[float, float], depth_format: DepthFormat | None
) -> dict[str, Any]:
    event = _single(event)
    if getattr(event, "depth_frame", None) is None:
        raise InputError("the event has no depth: start the Controller with renderDepthImage=True")
    depth = _metres(numeric("depth_frame", event.depth_frame), event.metadata, clip_planes, depth_format)
    with _fields():
        fov = float(event.metadata["fov"])
    if depth.ndim != 2 or not 0 < fov < 180:
        raise InputError(f"expected (H, W) depth and a fov below 180 degrees, got {depth.shape} and {fov:g}")
    return {
        "depth": depth,
        "intrinsics": axes.intrinsics(depth.shape[1], depth.shape[0], fov),
        "pose": pose_from_thor(event.metadata),
        "color": getattr(event, "frame", None),
        "source_to_world": axes.UNITY_TO_WORLD,
    }


def detection_fields(event: Any) -> dict[str, Any]:
    event = _single(event)
    masks = getattr(event, "instance_masks", None)
    if not masks and getattr(event, "instance_segmentation_frame", None) is None:
        raise InputError(
            "the event has no masks: start the Controller with renderInstanceSegmentation=True "
            "(renderObjectImage=True in 2.1.0)"
        )
    with _fields():
        types = {entry["objectId"]: entry["objectType"] for entry in event.metadata["objects"]}
    # Masks are also made for walls, doors and decoration, which `objects` does not list.
    shown = set(masks or ())
    ids = [id for id in types if id in shown and normalize_category(types[id]) not in STRUCTURE_CATEGORIES]
    return {
        "masks": [event.instance_masks[id] for id in ids],
        "labels": [types[id] for id in ids],
        "ids": ids,
    }


def pose_from_thor(metadata: Mapping[str, Any]) -> Array:
    """The 4x4 camera-to-world of `event.metadata`, in our axes."""
    with _fields():
        agent = metadata["agent"]
        heading, pitch = axes.heading_from_unity(agent["rotation"]["y"]), math.radians(agent["cameraHorizon"])
        return axes.camera_pose(position_from_thor(metadata["cameraPosition"]), heading, pitch)


def position_from_thor(position: Mapping[str, float]) -> Array:
    """Our x, y and z for AI2-THOR's `{"x": ..., "y": ..., "z": ...}`."""
    with _fields():
        return axes.from_unity(finite("position", [position[axis] for axis in "xyz"], (3,)))


def position_to_thor(point: ArrayLike) -> dict[str, float]:
    """A point of ours, such as an object's `center`, as AI2-THOR's `{"x": ..., "y": ..., "z": ...}`."""
    return dict(zip("xyz", axes.to_unity(finite("point", point, (3,))).tolist(), strict=True))


def pose_to_thor(pose: ArrayLike, event: Any) -> dict[str, Any]:
    """The arguments of `Teleport` that bring the camera to a 4x4 pose, such as an object's `seen_from`.

    The agent keeps the height and posture that it has in `event`.
    """
    pose = rigid_transform("pose", pose)
    heading, pitch = axes.heading_and_pitch(pose)
    with _fields():
        agent = _single(event).metadata["agent"]
        return {
            "position": position_to_thor(pose[:3, 3]) | {"y": agent["position"]["y"]},
            # Rounded, since AI2-THOR refuses a horizon a hair beyond its limits.
            "rotation": {"x": 0.0, "y": round(axes.heading_to_unity(heading), 4) % 360, "z": 0.0},
            "horizon": round(math.degrees(pitch), 4),
            "standing": agent.get("isStanding", True),
        }


def _metres(
    raw: Array, metadata: Mapping, clip_planes: tuple[float, float], depth_format: DepthFormat | None
) -> Array:
    near, far = finite("clip_planes", clip_planes, (2,)).tolist()
    if not 0 <= near < far:
        raise InputError(f"clip_planes must be the near and then the far plane in metres, got {clip_planes}")
    if depth_format is None:
        largest = raw.max(initial=0, where=np.isfinite(raw))
        depth_format = "Millimeters" if largest > max(far, MOST_METRES) else "Meters"
    if depth_format not in get_args(DepthFormat):
        raise InputError(
            f"depth_format must be one of {', '.join(get_args(DepthFormat))}, got {depth_format!r}"
        )
    if depth_format == "Millimeters" and "depthFormat" not in metadata:
        return np.where(raw < OLD_LIMIT, raw / 1000, 0)
    # The shader gives depth as a share of `far`, and ai2thor multiplies that by `far - near`.
    share = raw / {"Meters": far - near, "Millimeters": (far - near) * 1000, "Normalized": 1.0}[depth_format]
    return np.where(share < AT_FAR_PLANE, share * far, 0)


def _single(event: Any) -> Any:
    """The acting agent's event, if there are several agents."""
    if not isinstance(getattr(event, "metadata", None), Mapping):
        raise InputError(
            f"expected an AI2-THOR event, such as controller.last_event, got {type(event).__name__}"
        )
    return next((own for own in getattr(event, "events", ()) if own.metadata is event.metadata), event)


@contextmanager
def _fields() -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"the AI2-THOR metadata has no {error}") from None
    except TypeError as error:
        raise InputError(f"the AI2-THOR metadata has a value of the wrong type: {error}") from None
