"""A scene as 2D maps and a labelled cloud, and ways through it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from scenemem.model.arrays import Array, finite, numeric, rigid_transform
from scenemem.model.axes import camera_pose
from scenemem.model.box import Box
from scenemem.model.errors import InputError
from scenemem.model.graph import SceneObject
from scenemem.model.protocols import Body
from scenemem.spatial import sight
from scenemem.spatial.grid import FREE, OCCUPIED, UNKNOWN, Grid, gaps
from scenemem.spatial.paths import Path, Routes
from scenemem.spatial.storey import CELLAR, STEP, Storey
from scenemem.spatial.tiles import BASE, CELL, LAYER, SIDE, UNSEEN, Extent, Tile, keys_in, layer_of

REACH = 1.0  # metres from the robot's axis to an object's box
WORKING_GAP = 0.5  # metres; a path to an object gains nothing by ending closer
BLIND = 1.0  # metres about a standing place in which a camera at eye height does not see the floor
FLAT = 0.03  # metres: a dropped card is no obstacle
FLOOR_COVERINGS = frozenset({"rug", "carpet", "mat", "doormat", "floor mat", "bath mat"})
ELBOW_ROOM = 0.1  # metres beyond the radius that a path keeps where it can
BOX_CORNER = 0.2  # metres by which a box may stand out from its thing; further in is floor, as within an L
HIDDEN_PART = 0.6  # metres that an obstacle may go on over unseen floor, as a seat from a chair's back
# What a metre costs, against 1 on open floor.
TIGHT_COST, UNSURE_COST, SQUEEZED_COST = 1.5, 4.0, 20.0
SIGHT_BATCH = 128  # places tried at once


class LabelledCloud(NamedTuple):
    """(n, 3) points on the objects' surfaces, and the (n,) id of each one's object."""

    points: Array
    ids: Array


@dataclass(frozen=True, eq=False, repr=False)
class Maps:
    """One storey at one revision, for a robot of `radius` and `height`. Made by `SceneMemory.maps`.

    All grids share their cells, and are worked out when first read. `floor` is the floor's z, and `pose`
    the camera's at the last frame.
    """

    radius: float
    height: float
    floor: float
    pose: Array | None
    _extent: Extent
    _tiles: Mapping[int, Tile]
    _bodies: Mapping[int, Body]
    _aliases: Mapping[int, int]
    _walls: Sequence[Box]
    _stood: Sequence[Sequence[float]]
    _blind: float

    def __repr__(self) -> str:
        return f"Maps({self.occupancy!r}, {len(self._bodies)} objects)"

    @cached_property
    def occupancy(self) -> Grid:
        """FREE, OCCUPIED or UNKNOWN for a robot of this height and no width."""
        values = np.where(self._seen_clear | self.assumed.values, np.int8(FREE), np.int8(UNKNOWN))
        values[self._blocked] = OCCUPIED
        return self._storey.grid(values, UNKNOWN)

    @cached_property
    def feasible(self) -> Grid:
        """Where the robot's axis can be: `occupancy` with the obstacles grown by its radius."""
        values = self.occupancy.values.copy()
        values[self._blocked | (self.clearance.values < self.radius)] = OCCUPIED
        return self._storey.grid(values, UNKNOWN)

    @cached_property
    def clearance(self) -> Grid:
        """Metres to the nearest obstacle, less a cell for not knowing where in its cell that is."""
        return self._storey.grid(np.maximum(_distances_to(self._blocked) - CELL + 1e-9, 0), math.inf)

    @cached_property
    def assumed(self) -> Grid:
        """True where the floor was too near the camera to be seen, and nothing showed above it."""
        grid = self._storey.grid(self._blocked)
        cells = grid.to_cell(np.reshape(self._stood, (-1, 2)))
        stood = np.zeros(grid.shape, bool)
        stood[tuple(cells[((cells >= 0) & (cells < grid.shape)).all(axis=1)].T)] = True
        away = _distances_to(stood)
        glimpsed = self._storey.free & self._storey.band(STEP, self._eye_z - self.floor - LAYER) != 0
        near = (away <= self.radius + 2 * CELL) | (glimpsed & (away <= BLIND))
        if self.pose is not None and self._blind > BLIND:
            around = grid.footprint(_dot(self.pose[:3, 3]), self._blind)
            near[around] |= glimpsed[around]
        return self._storey.grid(near & ~self._seen_clear & ~self._blocked)

    @cached_property
    def roomy(self) -> Grid:
        """True where it is safe to stop: floor seen under the whole robot, and a cell to spare all round."""
        return self._storey.grid((self._leeway >= CELL) & ~self._unsure)

    @cached_property
    def semantic(self) -> Grid:
        """The id of the object that shows from above in each cell, or 0. `categories` names them."""
        grid = self._storey.grid(self._blocked)
        values = np.zeros(grid.shape, np.int64)
        # Largest first, so that a mug shows on its table and under a wall cabinet.
        for body in sorted(self._bodies.values(), key=lambda body: -body.box.size[0] * body.box.size[1]):
            rows, columns = grid.footprint(body.box, CELL * math.sqrt(0.5))
            standing = self.occupancy.values[rows, columns] != FREE
            if len(body.points) and standing.any():  # leave out the floor within an L-shaped sofa's box
                rows, columns = rows[standing], columns[standing]
            values[rows, columns] = body.id
        return self._storey.grid(values)

    @cached_property
    def categories(self) -> Mapping[int, str]:
        return {id: body.category for id, body in self._bodies.items()}

    @cached_property
    def cloud(self) -> LabelledCloud:
        parts = [body.points for body in self._bodies.values()]
        ids = np.repeat(np.array(list(self._bodies), np.int64), [len(part) for part in parts])
        return LabelledCloud(np.concatenate([np.empty((0, 3), np.float32), *parts]), ids)

    @cached_property
    def heights(self) -> Grid:
        """The z of the highest solid under the robot's height, up to 0.1 m too high; NaN if none was seen."""
        return self._storey.grid(self._storey.tops(self.height), math.nan)

    @cached_property
    def last_seen(self) -> Grid:
        """When each square of 0.8 m was last in view, to within 10 s; minus infinity for never."""
        west, south, east, north = self._extent
        keys = keys_in(self._extent, layer_of(self.floor), layer_of(self.floor + self.height))
        times = np.array([self._tiles.get(key, UNSEEN).last_seen for key in keys])
        latest = times.reshape(-1 if keys else 1, north - south, east - west).max(axis=0)
        return self._storey.grid(latest.repeat(SIDE, axis=0).repeat(SIDE, axis=1), -math.inf)

    def at(self, points: ArrayLike) -> Array:
        """(...) FREE, OCCUPIED or UNKNOWN in the voxels at (..., 3) points."""
        array = numeric("points", points)
        return self._storey.at(finite("points", array, (*array.shape[:-1], 3)))

    def columns(self) -> tuple[Array, Array, Array]:
        """All voxels: free and solid as words over the grids' cells, and the lowest x, y and z.

        A word has a bit for each layer of 0.1 m, from the floor's own upwards.
        """
        storey, first = self._storey, layer_of(self.floor - LAYER / 2)
        shift = first - layer_of(self.floor - CELLAR)
        return storey.free >> shift, storey.solid >> shift, np.array([*storey.origin, BASE + first * LAYER])

    def distances(self, start: ArrayLike | None = None) -> Grid:
        """The cost of the way to each cell: metres, more where it is tight or unsure, infinite with none."""
        totals = self._routes(self._start(start)[:2]).totals
        return self._storey.grid(np.where(self.feasible.values == FREE, totals, np.inf), math.inf)

    def path(
        self,
        start: ArrayLike | None = None,
        goal: ArrayLike | SceneObject | int | None = None,
        *,
        reach: float | None = None,
    ) -> Path | None:
        """A way over free cells, or None if none is known.

        Args:
            start: (x, y), (x, y, z of the camera) or a 4x4 camera pose; the last frame's pose by default.
            goal: a point, an object or its id. A path to an object ends where that is in sight.
            reach: how far from the goal the path may end: 1 m for an object, 0 for a point.
        """
        if goal is None:
            raise InputError("a path needs a goal: path(start, goal), or path(goal=...) from the last frame")
        if reach is not None:
            require_length("reach", reach, 0.0, 100.0)
        is_object = isinstance(goal, SceneObject | Integral) and not isinstance(goal, bool)
        box = self._box_of(goal) if is_object else _dot(self._place("goal", goal))
        if box is None or (start is None and self.pose is None):
            return None
        eye = self._start(start)
        routes = self._routes(eye[:2])
        if is_object:
            end = self._viewpoint(routes, box, REACH if reach is None else reach, eye[2])
        else:
            end = self._landing(routes, box, reach or 0.0)
        return None if end is None else self._finished(routes.to(end), eye[2], box, is_object)

    @property
    def _eye_z(self) -> float:
        return self.floor + self.height if self.pose is None else self.pose[2, 3]

    @cached_property
    def _storey(self) -> Storey:
        return Storey(self._tiles, self._extent, self.floor)

    @cached_property
    def _seen_clear(self) -> Array:
        return self._storey.seen_clear(self.height)

    @cached_property
    def _blocked(self) -> Array:
        """With the objects that depth does not show: those too low for a layer, and those added by hand."""
        blocked = self._storey.blocked(self.height)
        grid = self._storey.grid(blocked.view())
        for body in self._obstacles:
            if body.box.top - self.floor < STEP + 2 * LAYER or not len(body.points):
                blocked[grid.footprint(body.box, CELL * math.sqrt(0.5))] = True
        return blocked

    @cached_property
    def _obstacles(self) -> list[Body]:
        low, high = self.floor + FLAT, self.floor + self.height
        level = (body for body in self._bodies.values() if body.box.top > low and body.box.bottom < high)
        return [body for body in level if body.category not in FLOOR_COVERINGS]

    @cached_property
    def _leeway(self) -> Array:
        """Metres to spare beside the robot. Boxes count too, since depth misses rims and far sides."""
        room = self.clearance.values.copy()
        for body in self._obstacles:
            near = self.clearance.footprint(body.box, self.radius + ELBOW_ROOM)
            room[near] = np.minimum(
                room[near], gaps(body.box, self.clearance.to_world(np.column_stack(near)))
            )
        return np.maximum(room, self.clearance.values - BOX_CORNER) - self.radius

    @cached_property
    def _unsure(self) -> Array:
        return _distances_to(~self._seen_clear & ~self._blocked) <= self.radius

    @cached_property
    def _costs(self) -> Array:
        tightness = np.maximum(1 - self._leeway / ELBOW_ROOM, 0)
        costs = np.where(tightness > 0, TIGHT_COST + SQUEEZED_COST * tightness**2, 1.0)
        unsure = self._unsure
        nearness = np.maximum(1 - (self.clearance.values[unsure] - self.radius) / HIDDEN_PART, 0)
        costs[unsure] = np.maximum(costs[unsure], UNSURE_COST + SQUEEZED_COST * nearness**2)
        return np.where(self.feasible.values == FREE, costs, np.inf)

    def _routes(self, start: Array) -> Routes:
        """A robot that stands closer to an obstacle than the map allows may back out, but go no closer."""
        costs = self._costs.copy()
        if self.feasible.at(start) == OCCUPIED and self.occupancy.at(start) == FREE:
            near = self.feasible.footprint(_dot(start), self.radius + ELBOW_ROOM)
            roomier = self.clearance.values[near] >= self.clearance.at(start)
            escape = roomier & (self.occupancy.values[near] == FREE)
            costs[near] = np.minimum(costs[near], np.where(escape, 2 * SQUEEZED_COST, np.inf))
        return Routes(self._storey.grid(costs, math.inf), start)

    def _places(self, routes: Routes, box: Box, reach: float) -> tuple[Array, Array]:
        """The free places within reach of a box to which a way leads, and what those ways cost."""
        near = self.feasible.footprint(box, reach)
        good = np.isfinite(routes.totals[near]) & (self.feasible.values[near] == FREE)
        return self.feasible.to_world(np.column_stack(near)[good]), routes.totals[near][good]

    def _landing(self, routes: Routes, point: Box, reach: float) -> Array | None:
        goal = np.array(point.center[:2])
        if self.feasible.at(goal) == FREE and np.isfinite(routes.totals[tuple(self.feasible.to_cell(goal))]):
            return goal
        places, _ = self._places(routes, point, reach)
        return places[gaps(point, places).argmin()] if len(places) else None

    def _viewpoint(self, routes: Routes, box: Box, reach: float, eye_z: float) -> Array | None:
        places, totals = self._places(routes, box, reach)
        risks = self._storey.grid(self._costs).at(places)
        order = np.argsort(totals + 2 * np.abs(gaps(box, places) - WORKING_GAP) + risks, kind="stable")
        places = places[order][sight.on_its_side(places[order], box, self._walls)]
        middle = np.array([box.center])
        holders = [
            body.box
            for body in self._bodies.values()
            if math.dist(body.box.center, box.center) < body.box.diagonal and body.box.contains(middle)[0]
        ]
        for first in range(0, len(places), SIGHT_BATCH):
            batch = places[first : first + SIGHT_BATCH]
            eyes = np.column_stack([batch, np.full(len(batch), eye_z)])
            if (seen := sight.in_sight(self._storey, eyes, box, holders)).any():
                return batch[seen.argmax()]
        return None

    def _finished(self, points: Array, eye_z: float, goal: Box, is_object: bool) -> Path:
        steps, ahead = np.diff(points, axis=0), goal.center[:2] - points[-1]
        if not ahead.any() and len(steps):
            ahead = steps[-1]
        pitch = math.atan2(eye_z - goal.center[2], math.hypot(*ahead)) if is_object else 0.0
        pose = camera_pose((*points[-1], eye_z), math.atan2(ahead[1], ahead[0]), pitch)
        return Path(points, float(np.hypot(*steps.T).sum()), pose)

    def _start(self, start: ArrayLike | None) -> Array:
        if start is None and self.pose is None:
            raise InputError("the memory has seen no frame, so give a start")
        return self._place("start", self.pose if start is None else start)

    def _place(self, name: str, value: object) -> Array:
        array = numeric(name, value)  # type: ignore[arg-type]
        if array.shape == (4, 4):
            return rigid_transform(name, array)[:3, 3]
        if array.shape not in ((2,), (3,)):
            raise InputError(f"{name} must be (x, y), (x, y, z) or a 4x4 pose, got shape {array.shape}")
        return np.append(finite(name, array, array.shape), self._eye_z)[:3]

    def _box_of(self, goal: object) -> Box | None:
        if isinstance(goal, SceneObject):
            body = self._bodies.get(self._aliases.get(goal.id, goal.id))
            return body.box if body else goal.box
        id = int(goal)  # type: ignore[call-overload]
        if id not in self._bodies and id not in self._aliases:
            raise InputError(f"these maps have no present object with id {id}")
        body = self._bodies.get(self._aliases.get(id, id))
        return body and body.box


def require_length(name: str, value: object, least: float, most: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= float(value) <= most:
        raise InputError(f"{name} must be metres from {least:g} to {most:g}, got {value!r}")


def _dot(place: Array) -> Box:
    x, y, z = np.append(place, 0.0)[:3].tolist()
    return Box((x, y, z), (0.0, 0.0, 0.0))


def _distances_to(cells: Array) -> Array:
    return ndimage.distance_transform_edt(~cells) * CELL if cells.any() else np.full(cells.shape, np.inf)
