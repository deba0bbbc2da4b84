"""Weighted class votes, and averaged appearance."""

import math
from collections.abc import Mapping

import numpy as np

from scenemem.fusion.records import Track
from scenemem.fusion.settings import FusionSettings
from scenemem.fusion.sighting import Sighting
from scenemem.model.arrays import Array

MOST_LABELS = 8
FULL_VOTE_PIXELS = 4000  # a mask of this size casts its whole score
APPEARANCE_MEMORY = 50  # sightings


def vote_weight(sighting: Sighting, settings: FusionSettings) -> float:
    """Score times size. By default size counts by its logarithm, or one close look would outvote ten."""
    if settings.method == "paper":
        return max(sighting.score * sighting.pixels, 1e-3)
    return max(sighting.score * math.log1p(sighting.pixels / 4) / math.log1p(FULL_VOTE_PIXELS / 4), 1e-3)


def tallied(track: Track, added: Mapping[str, float], cap: float = math.inf) -> dict[str, float]:
    """The track's votes with `added`, heaviest first, scaled down to `cap`. A tie keeps the category."""
    votes = dict(track.votes)
    for category, weight in added.items():
        votes[category] = votes.get(category, 0.0) + weight
    if track.pinned:
        votes[track.category] = max(votes.values())
    scale = min(1.0, cap / sum(votes.values()))
    ranked = sorted(votes.items(), key=lambda vote: -vote[1])[:MOST_LABELS]
    return {category: weight * scale for category, weight in ranked}


def share(track: Track, category: str) -> float:
    """1 for the track's category; for another, its weight as a share of that one's."""
    return track.votes.get(category, 0.0) / track.votes[track.category]


def appearance(track: Track) -> Array | None:
    return np.frombuffer(track.embedding, np.float32) if track.embedding else None


def resemblance(track: Track, embedding: Array | None) -> float:
    """Cosine of the two appearances; 0 where there are not two to compare."""
    own = appearance(track)
    if own is None or embedding is None or own.shape != embedding.shape:
        return 0.0
    return float(own @ embedding / (np.linalg.norm(own) * np.linalg.norm(embedding) + 1e-12))


def averaged(track: Track, embedding: Array | None, count: int = 1) -> dict:
    """The track's appearance fields after `count` more sightings with this mean."""
    if embedding is None:
        return {}
    own = appearance(track)
    if own is None or own.shape != embedding.shape:
        return {"embedding": embedding.tobytes(), "embedded": count}
    mean = own + (embedding - own) * np.float32(count / (track.embedded + count))
    return {"embedding": mean.tobytes(), "embedded": min(track.embedded + count, APPEARANCE_MEMORY)}
