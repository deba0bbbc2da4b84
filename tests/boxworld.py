"""A room of upright boxes, ray-traced in NumPy: scenes whose right answers are plain to see."""

import itertools
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

import scenemem as sm

WIDTH, HEIGHT = 240, 180
K = np.array([[180.0, 0, 119.5], [0, 180.0, 89.5], [0, 0, 1]])
ROOM = np.array([[-4.0, -4.0, 0.0], [4.0, 4.0, 2.6]])


class Block(NamedTuple):
    """With no label it is drawn but not detected."""

    label: str | None
    center: tuple
    size: tuple
    score: float = 0.9

    def at(self, x, y):
        return self._replace(center=(x, y, self.center[2]))

    def called(self, label, score=0.9):
        return self._replace(label=label, score=score)


TABLE = Block("DiningTable", (0, 0, 0.375), (1.6, 0.9, 0.75))
MUG = Block("Mug", (0.3, 0, 0.81), (0.1, 0.1, 0.12))
CARD = Block("credit card", (-0.3, -0.2, 0.751), (0.12, 0.09, 0.002))
STOOL = Block("stool", (1.5, 0.2, 0.3), (0.4, 0.4, 0.6))


def pose(eye, target):
    forward = np.subtract(target, eye, dtype=float)
    forward /= np.linalg.norm(forward)
    right = np.cross(forward, (0, 0, 1))
    right /= np.linalg.norm(right)
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([right, np.cross(forward, right), forward, eye])
    return matrix


def around(degrees, target=(0, 0, 0.7), distance=1.6):
    """From the south at 0 degrees."""
    angle = math.radians(degrees)
    return pose((target[0] + distance * math.sin(angle), target[1] - distance * math.cos(angle), 1.5), target)


def trace(blocks, camera):
    """Depth, and a mask for each block."""
    v, u = np.indices((HEIGHT, WIDTH))
    rays = np.stack([u, v, np.ones_like(u)], axis=-1) @ (camera[:3, :3] @ np.linalg.inv(K)).T + 1e-12
    depth = np.maximum(*((corner - camera[:3, 3]) / rays for corner in ROOM)).min(axis=-1)
    owner = np.full(depth.shape, -1)
    for index, block in enumerate(blocks):
        ends = [(block.center + sign * np.array(block.size) / 2 - camera[:3, 3]) / rays for sign in (-1, 1)]
        enter, leave = np.minimum(*ends).max(axis=-1), np.maximum(*ends).min(axis=-1)
        hit = (enter > 0) & (enter <= leave) & (enter < depth)
        depth[hit], owner[hit] = enter[hit], index
    return depth, [owner == index for index in range(len(blocks))]


_clock = itertools.count(1000)


def shot(blocks, camera=None, time=None, *, claimed_pose=None, ids=None, embeddings=None, **options):
    """A frame and its detections. `ids` and `embeddings` have an entry a block."""
    camera = around(0) if camera is None else camera
    depth, masks = trace(blocks, camera)
    seen = [index for index, block in enumerate(blocks) if block.label and masks[index].any()]
    frame = sm.Frame(
        depth,
        K,
        camera if claimed_pose is None else claimed_pose,
        timestamp=next(_clock) if time is None else time,
    )
    return frame, sm.Detections(
        [masks[index] for index in seen],
        [blocks[index].label for index in seen],
        [blocks[index].score for index in seen],
        ids=ids and [ids[index] for index in seen],
        embeddings=embeddings and [embeddings[index] for index in seen],
        **options,
    )


def walk(memory, blocks, angles=(0, 30, 60, 90), **options):
    return [memory.observe(*shot(blocks, around(angle), **options)) for angle in angles]


def categories(memory, status="present"):
    return sorted(each.category for each in memory.objects(status=status))


def one(memory, category):
    (found,) = memory.objects(category)
    return found


def triples(memory):
    return {
        (memory.get(edge.subject).category, edge.predicate, memory.get(edge.object).category)
        for edge in memory.relations()
    }


def story(memory, category):
    return [event.kind for event in memory.events() if event.category == category]


def eventful():
    """Frames with a wrong name, a move, a removal and a phantom."""
    phantom = Block("bowl", (-0.5, 0.2, 0.7505), (0.15, 0.15, 0.001))
    rooms = [
        [TABLE, MUG.called("cup", 0.8), CARD, STOOL],
        [TABLE, MUG, CARD, STOOL, phantom],
        *[[TABLE, MUG, CARD, STOOL]] * 4,
        *[[TABLE, MUG.at(-0.4, 0.2), CARD]] * 6,
    ]
    return [shot(blocks, around(30 * step, distance=2.0), time=step) for step, blocks in enumerate(rooms)]


def state(memory):
    """All that users can read from the in-process map."""
    objects = [
        each for status in ("present", "gone", "held", "candidate") for each in memory.objects(status=status)
    ]
    points = [memory.points(each).tobytes() for each in objects]
    events = [replace(event, revision=0) for event in memory.events()]
    maps = memory.maps(floor=0.0)
    space = [grid.values.tobytes() for grid in (maps.feasible, maps.heights)]
    return objects, points, memory.structure(), memory.relations(), events, memory.rooms(), space
