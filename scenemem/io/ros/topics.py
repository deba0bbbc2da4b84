"""Which of a bag's topics and frames to read."""

from dataclasses import dataclass
from typing import Any

from scenemem.io.ros import images
from scenemem.io.ros.bag import Bag
from scenemem.io.ros.tf import frame_name
from scenemem.model.errors import InputError

NO_TOPIC = "none"
_TRANSPORTS = ("/compressedDepth", "/compressed")


@dataclass(frozen=True)
class Names:
    """What the user named; the rest is found. See `read_sequence`."""

    depth_topic: str | None = None
    color_topic: str | None = None
    depth_info_topic: str | None = None
    color_info_topic: str | None = None
    world_frame: str | None = None
    camera_frame: str | None = None


def image_topics(bag: Bag, names: Names) -> tuple[str, str | None]:
    """Depth and colour."""
    topics = bag.topics("Image", "CompressedImage")
    kinds = {
        topic: _kind(topic, bag.first(topic)) for topic in topics if _stream(topic) not in {*topics} - {topic}
    }
    depths, colors = ([topic for topic in kinds if kinds[topic] == kind] for kind in ("depth", "color"))
    depth = _choose("depth_topic", names.depth_topic, depths, topics)
    if depth is None:
        raise InputError(
            f"it has no 16UC1 or 32FC1 depth images; its images are: {', '.join(topics) or 'none'}"
        )
    return depth, None if names.color_topic == NO_TOPIC else _choose(
        "color_topic", names.color_topic, colors, topics
    )


def camera_info(bag: Bag, topic: str, option: str, named: str | None) -> Any:
    """The one beside the images, as `image_transport` has it, or else the one of their frame; or None."""
    infos, beside = bag.topics("CameraInfo"), f"{_stream(topic).rpartition('/')[0]}/camera_info"
    frame = frame_name(bag.first(topic).header.frame_id)
    alike = (each for each in infos if frame_name(bag.first(each).header.frame_id) == frame)
    chosen = _choose(option, named, [beside] if beside in infos else list(alike), infos)
    return None if chosen is None else bag.first(chosen)


def _stream(topic: str) -> str:
    return next((topic.removesuffix(end) for end in _TRANSPORTS if topic.endswith(end)), topic)


def _kind(topic: str, message: Any) -> str | None:
    encoding, called_depth = images.encoding(message), "depth" in topic.lower()
    if encoding in ("16UC1", "32FC1", "mono16", "png") and called_depth:
        return "depth"
    if encoding in ("16UC1", "32FC1"):  # infrared comes so too
        return None if any(part.startswith(("ir", "infra")) for part in topic.split("/")) else "depth"
    return "color" if encoding in ("rgb8", "bgr8", "rgba8", "bgra8", "jpeg", "jpg", "png") else None


def _choose(option: str, named: str | None, found: list[str], possible: list[str]) -> str | None:
    if named is not None:
        found = [topic for topic in possible if topic.lstrip("/") == str(named).lstrip("/")]
        if not found:
            raise InputError(f"{option} {named!r} is not among: {', '.join(possible) or 'none'}")
    if len(found) > 1:
        raise InputError(f"pass {option} (--{option.replace('_', '-')}) to choose from: {', '.join(found)}")
    return found[0] if found else None
