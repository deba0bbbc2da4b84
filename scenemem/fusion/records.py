"""What the map holds. Records never change in place, so undoing is putting the old ones back.

They are stored as MessagePack arrays: add fields only at the end, with a default.
"""

from typing import Literal

import msgspec

from scenemem.model.box import Box, Vector

TrackStatus = Literal["present", "candidate", "gone", "held", "merged"]


class Track(msgspec.Struct, frozen=True, array_like=True):
    """All that is known of one object, save its clouds."""

    id: int
    status: TrackStatus
    votes: dict[str, float]
    """Heaviest first; the first is the category."""
    label: str
    box: Box | None
    first_seen: float
    last_seen: float
    observations: int = 0
    pinned: bool = False
    merged_into: int | None = None

    views: int = 0
    """Sightings from distinct viewpoints."""
    clear_sightings: int = 0
    """Sightings whose points were reliable."""
    viewpoint: tuple[float, ...] = ()
    """Position and forward axis of the camera at the last distinct viewpoint."""
    last_look: tuple[float, ...] = ()
    """The same at the last frame that found or missed it."""
    reach: float = 0.0
    """Width of a pixel, in metres, at the furthest sighting: from further off it may be too small to find."""
    misses: int = 0
    """Looks that should have found it and did not."""
    missed_run: int = 0
    """How many of those came since the last sighting."""
    absence: float = 0.0
    """Evidence since the last sighting that it has left; at 1 it has."""
    seen_through: bool = False
    """Whether depth, and not only the detector, gave some of that evidence."""
    last_missed: float | None = None

    apart: dict[int, int] = {}
    """For each touching namesake, frames with a mask each less frames under one mask."""
    divided: int = 0
    """Frames in which it took several masks, less frames in which it took one."""

    debut: int | None = None
    """The event that announced it."""
    newcomer: bool = False
    """Earlier frames saw its place without it."""
    changed_at: float | None = None
    """When it last moved, left or was relabelled; older frames no longer describe it."""
    keyframe: int | None = None
    best_view: float = 0.0
    source_ids: tuple[str, ...] = ()
    embedding: bytes = b""
    """The float32 mean of `embedded` appearance vectors."""
    embedded: int = 0

    related_box: Box | None = None
    """Its box, and below its sample count, when its relations were last worked out."""
    related_samples: int = 0
    last_place: tuple[str, str] | None = None
    """Predicate and category of what it last rested on or in, once it has left."""
    stowed_in: int | None = None
    """The drawer that closed with it inside, or the held thing that carries it."""
    seen_inside: bool = False
    node_vector: bytes = b""
    edge_vectors: dict[int, tuple[str, bytes]] = {}
    """A predictor's float32 embeddings. Edges go by their object's id, or minus their structure's."""
    room: int | None = None
    shown_at: int | None = None
    """The scene's count of keyframes when users first saw it."""
    seen_past: int = 0
    """Sightings in which depth said that its place was empty, as it does of a flat thing seen aslant."""

    @property
    def category(self) -> str:
        return next(iter(self.votes))

    @property
    def seen_as(self) -> str:
        """What detectors call it, which a pinned category may not be."""
        if self.pinned and len(self.votes) > 1:
            (_, own), (name, weight), *_ = self.votes.items()
            if weight > own / 2:
                return name
        return next(iter(self.votes))

    @property
    def center(self) -> Vector | None:
        return None if self.box is None else self.box.center

    @property
    def confidence(self) -> float:
        return 1.0 if self.pinned else self.votes[self.category] / sum(self.votes.values())


class Keyframe(msgspec.Struct, frozen=True, array_like=True):
    """A camera pose, and a thumbnail of the depth seen from it (float16), with the thumbnail's intrinsics."""

    id: int
    timestamp: float
    pose: tuple[float, ...]
    thumbnail: bytes
    width: int
    intrinsics: tuple[float, float, float, float]
    focal_length: float
    """Of the full image."""
    looked: bool
    """Whether a detector ran."""

    @property
    def position(self) -> Vector:
        return self.pose[3], self.pose[7], self.pose[11]


class Header(msgspec.Struct, frozen=True, array_like=True):
    """What belongs to the scene as a whole."""

    next_id: int = 1
    folded_at: int = 0
    latest: float | None = None
    """The newest frame's timestamp."""
    bookmarks: dict[str, int] = {}
    source_to_world: tuple[float, ...] | None = None
    held: tuple[int, ...] = ()
    keyframes_made: int = 0
