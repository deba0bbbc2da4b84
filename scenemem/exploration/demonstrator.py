"""The paper's demonstrations (section 4.1): greedy waypoints, joined by beam search. It knows the truth."""

from collections.abc import Sequence

import numpy as np

from scenemem.exploration.sightlines import LEAST_PIXELS, Sightlines
from scenemem.model.arrays import Array
from scenemem.sim.actions import EIGHTHS

BEAM = 8
COUNTED_VIEWS = 3  # viewpoints of one object that count; with no cap a step always pays, and none stops
SURELY = 2 * LEAST_PIXELS  # since pixels are estimated, a waypoint asks for more where the room offers it
NEARLY = 0.9  # of the most pixels that any viewpoint gives a thing


def enough_pixels(pixels: Array, wanted: float | Array = SURELY) -> Array:
    """For each thing, of (viewpoints, things) pixels: those `wanted`, or about the most on offer."""
    return np.clip(NEARLY * pixels.max(axis=0), LEAST_PIXELS, wanted)


def demonstrate(sight: Sightlines, start: int, steps: int) -> list[int]:
    """The viewpoints of a path from `start`, which is the first."""
    shows, path = sight.pixels >= enough_pixels(sight.pixels), [start]
    for waypoint in waypoints(sight, shows, start, steps):
        path = _joined(sight, shows, path, waypoint)
    return path


def advice(sight: Sightlines, path: Sequence[int]) -> Array:
    """The viewpoints that the demonstrator would take next after any path, all as good as each other.

    Once it has seen everything, it asks for twice the pixels, and so on. In the end it has none to offer.
    """
    best, most = sight.pixels[list(path)].max(axis=0), sight.pixels.max(axis=0)
    unfinished = best < NEARLY * most
    if not (unfinished := unfinished & (most >= LEAST_PIXELS)).any():
        return np.zeros(0, int)
    wanted = SURELY * 2.0 ** np.ceil(np.log2(max((best[unfinished].min() + 1) / SURELY, 1)))
    enough, place = enough_pixels(sight.pixels, wanted), path[-1] // EIGHTHS
    new = (sight.pixels[:, best < enough] >= enough[best < enough]).sum(axis=1)
    goals, away = nearest_best(new, np.maximum(sight.steps[place], 1).repeat(EIGHTHS))
    if away == 1:
        return goals
    ways = sight.ways[place][sight.ways[place] >= 0]
    ways = ways[(sight.steps[np.ix_(ways, goals // EIGHTHS)] < away).any(axis=1)]
    gains = closer(sight.pixels.reshape(len(sight.places), EIGHTHS, -1)[ways], best)
    rows, headings = np.nonzero(gains == gains.max(axis=1, keepdims=True))
    return ways[rows] * EIGHTHS + headings


def closer(pixels: Array, best: Array) -> Array:
    """How much views with (..., things) pixels improve on the best so far, above all of the worst seen."""
    return np.maximum(pixels / (pixels + SURELY) - best / (best + SURELY), 0).sum(axis=-1)


def nearest_best(new: Array, away: Array) -> tuple[Array, int]:
    """Of the nearest viewpoints that show a new object, those that show most; and the steps to them."""
    nearest = int(away[new > 0].min())
    counts = new * (away == nearest)
    return np.flatnonzero(counts == counts.max()), nearest


def waypoints(sight: Sightlines, shows: Array, start: int, steps: int) -> list[int]:
    chosen, unseen = [start], ~shows[start]
    while (new := shows[:, unseen].sum(axis=1)).any():
        goals, away = nearest_best(new, np.maximum(sight.steps[chosen[-1] // EIGHTHS], 1).repeat(EIGHTHS))
        if (steps := steps - away) < 0:
            break
        chosen.append(int(goals[0]))
        unseen &= ~shows[chosen[-1]]
    return chosen[1:]


def _joined(sight: Sightlines, shows: Array, path: list[int], goal: int) -> list[int]:
    """The path, led on by a shortest way whose views see the objects from the most viewpoints."""
    to_goal, beams = sight.steps[goal // EIGHTHS], [path]
    for left in range(to_goal[path[-1] // EIGHTHS] - 1, 0, -1):
        longer = []
        for beam in beams:
            counts = shows[sorted({*beam, goal})].sum(axis=0)
            places = [p for p in sight.ways[beam[-1] // EIGHTHS].tolist() if p >= 0 and to_goal[p] == left]
            views = (EIGHTHS * np.array(places)[:, None] + np.arange(EIGHTHS)).ravel()
            fresh = shows[views] & ~np.isin(views, beam)[:, None]
            scores = np.minimum(counts + fresh, COUNTED_VIEWS).sum(axis=1)
            longer += [
                (score, [*beam, view]) for score, view in zip(scores.tolist(), views.tolist(), strict=True)
            ]
        beams = [beam for _, beam in sorted(longer, key=lambda each: -each[0])[:BEAM]]
    return [*beams[0], goal]
