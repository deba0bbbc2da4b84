import itertools
import math

import msgspec
import numpy as np
import pytest

from scenemem.fusion.structure import Surface, update_structure
from scenemem.model.frame import Frame

HEIGHT, WIDTH, FOCAL = 96, 128, 100.0
INTRINSICS = np.array([[FOCAL, 0, WIDTH / 2], [0, FOCAL, HEIGHT / 2], [0, 0, 1]])
TABLE = ((1.5, 1.2, 0.7), (3.3, 2.6, 0.75))
WARDROBE = ((1.5, 3.4, 0), (2.9, 4, 1.9))
COUNTER = ((0, 0, 0), (0.6, 3, 0.9))
PICTURE = ((2, 0, 1.2), (3.2, 0.04, 1.9))


def room(base=0.0):
    """Slabs around a 5 x 4 x 2.6 m room, with a window in the east wall."""
    slabs = [
        ((-1, -1, -0.1), (5.1, 5, 0)), ((-1, -1, 2.6), (5.1, 5, 2.7)),
        ((-1, -1, 0), (5.1, 0, 2.6)), ((-1, 4, 0), (5.1, 5, 2.6)), ((-1, 0, 0), (0, 4, 2.6)),
        ((5, 0, 0), (5.1, 1.3, 2.6)), ((5, 2.7, 0), (5.1, 4, 2.6)),
        ((5, 0, 0), (5.1, 4, 0.9)), ((5, 0, 2.1), (5.1, 4, 2.6)), ((15, -9, 0), (15.1, 9, 2)),
    ]  # fmt: skip
    return np.array(slabs) + np.array([0, 0, base])


def view(solids, eye, yaw, pitch, rng=None, turn=0.0):
    """The frame, and the index of the solid at each pixel. `turn` rotates the world afterwards."""
    yaw, pitch = math.radians(yaw), math.radians(pitch)
    forward = np.array([math.cos(yaw) * math.cos(pitch), math.sin(yaw) * math.cos(pitch), -math.sin(pitch)])
    right = np.array([math.sin(yaw), -math.cos(yaw), 0])
    pose = np.eye(4)
    pose[:3] = np.c_[right, np.cross(forward, right), forward, eye]
    v, u = np.mgrid[:HEIGHT, :WIDTH]
    rays = np.stack([u, v, np.ones_like(u)], -1) @ np.linalg.inv(INTRINSICS).T @ pose[:3, :3].T + 1e-9
    depth, hit = np.full(u.shape, np.inf), np.full(u.shape, -1)
    rays = np.moveaxis(rays, -1, 0)
    for index, solid in enumerate(np.asarray(solids)):
        first, second = (solid - eye)[:, :, None, None] / rays
        enter, leave = np.minimum(first, second).max(0), np.maximum(first, second).min(0)
        nearer = (enter > 0) & (enter < leave) & (enter < depth)
        depth[nearer], hit[nearer] = enter[nearer], index
    depth[hit < 0] = 0
    if rng is not None:  # a Kinect's noise and holes
        depth += rng.normal(size=depth.shape) * (0.0012 + 0.0019 * (depth - 0.4) ** 2) * (hit >= 0)
        depth[rng.random(depth.shape) < 0.02] = 0
    world = np.eye(4)
    world[:2, :2] = [[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]]
    return Frame(depth, INTRINSICS, world @ pose), hit


def tour(solids, base=0.0, pitches=(30, -10), **options):
    places = [(1.1, 0.9), (4.1, 2.9)]
    return [
        view(solids, (*place, base + 1.5), yaw, pitch, **options)[0]
        for pitch, place, yaw in itertools.product(pitches, places, range(0, 360, 45))
    ]


class Map:
    def __init__(self):
        self.surfaces, self.ids = {}, itertools.count(1)

    def observe(self, *frames, segments=None):
        writes = 0
        for frame in frames:
            masks = np.full(frame.depth.shape, -1, np.int16) if segments is None else segments
            changed, removed = update_structure(frame, masks, self.near, lambda: next(self.ids))
            stored = msgspec.msgpack.decode(msgspec.msgpack.encode(changed), type=list[Surface])
            self.surfaces.update({surface.id: surface for surface in stored})
            for id in removed:
                del self.surfaces[id]
            writes += len(changed) + len(removed)
        return writes

    def near(self, box, margin):
        return list(self.surfaces.values())

    def boxes(self, category):
        return [surface.box for surface in self.surfaces.values() if surface.category == category]


@pytest.mark.parametrize(("base", "turn", "noisy"), [(0, 0, False), (0, 0, True), (-1.52, 0.5, True)])
def test_a_furnished_room_has_one_floor_one_ceiling_and_four_walls(base, turn, noisy):
    solids = [*room(base), *np.add([TABLE, WARDROBE, COUNTER, PICTURE], (0, 0, base))]
    frames = tour(solids, base, rng=np.random.default_rng(0) if noisy else None, turn=turn)
    known = Map()
    known.observe(*frames)

    assert [box.top for box in known.boxes("floor")] == pytest.approx([base], abs=0.02)
    assert [box.bottom for box in known.boxes("ceiling")] == pytest.approx([base + 2.6], abs=0.02)
    walls = {round((box.yaw - turn) / (math.pi / 2)) % 4: box for box in known.boxes("wall")}
    assert len(known.boxes("wall")) == len(walls) == 4
    for side, (offset, length) in enumerate([(0, 5), (-5, 4), (-4, 5), (0, 4)]):
        box, angle = walls[side], turn + side * math.pi / 2
        face = np.dot(box.center[:2], (-math.sin(angle), math.cos(angle))) + box.size[1] / 2
        assert face == pytest.approx(offset, abs=0.04)
        assert box.size[0] == pytest.approx(length, abs=0.6)

    known.observe(*frames)
    assert known.observe(*frames) == 0


def test_a_table_top_does_not_remain_the_floor():
    solids, known = [*room(), TABLE], Map()
    known.observe(view(solids, (2.4, 1.9, 1.6), 90, 89)[0])
    assert [box.top for box in known.boxes("floor")] == pytest.approx([0.75], abs=0.01)
    known.observe(view(solids, (0.5, 1.9, 1.6), 0, 40)[0])
    assert [box.top for box in known.boxes("floor")] == pytest.approx([0], abs=0.01)


def test_a_wardrobe_front_does_not_remain_a_wall():
    solids, known = [*room(), WARDROBE], Map()
    known.observe(view(solids, (2.2, 2.3, 1.3), 90, 30)[0])
    assert [box.center[1] for box in known.boxes("wall")] == pytest.approx([3.4], abs=0.03)
    known.observe(view(solids, (2.2, 0.5, 1.5), 90, 0)[0])
    assert [
        box.center[1] for box in known.boxes("wall") if box.size[0] > 1 and abs(box.yaw) > 3
    ] == pytest.approx([4], abs=0.03)


def test_what_a_mask_covers_is_not_structure():
    solids, known = [*room(), WARDROBE], Map()
    frame, hit = view(solids, (2.2, 2.3, 1.3), 90, 30)
    known.observe(frame, segments=np.where(hit == len(solids) - 1, 0, -1).astype(np.int16))
    assert known.boxes("wall") == []


@pytest.mark.parametrize("bases", [(0, 2.8), (2.8, 0)])
def test_each_storey_has_its_own_floor_and_walls(bases):
    known = Map()
    for base in bases:
        known.observe(*tour(room(base), base))
    assert sorted(box.top for box in known.boxes("floor")) == pytest.approx([0, 2.8], abs=0.01)
    assert sorted(box.bottom for box in known.boxes("ceiling")) == pytest.approx([2.6, 5.4], abs=0.01)
    assert sorted(box.bottom for box in known.boxes("wall")) == pytest.approx([0] * 4 + [2.8] * 4, abs=0.01)


@pytest.mark.parametrize(
    "depth", [np.zeros((HEIGHT, WIDTH)), np.random.default_rng(0).uniform(1, 5, (HEIGHT, WIDTH))]
)
def test_depth_without_planes_changes_nothing(depth):
    known = Map()
    assert known.observe(Frame(depth, INTRINSICS, np.eye(4))) == 0
