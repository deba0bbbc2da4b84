import numpy as np
import pytest

import scenemem as sm
from tests.boxworld import Block, around, categories, one, shot, story, triples


def hollow(label, center, size, open_side):
    """The five boards of a box that lacks its front (-y) or its top."""
    boards = []
    for axis, sign in [(axis, sign) for axis in range(3) for sign in (-1, 1) if (axis, sign) != open_side]:
        middle, thin = list(center), list(size)
        middle[axis], thin[axis] = center[axis] + sign * (size[axis] / 2 - 0.01), 0.02
        boards.append(Block(label, tuple(middle), tuple(thin)))
    return boards


def look(memory, blocks, angles=(0, 15, 345), target=(0, 0, 0.7)):
    """Blocks with one label are one thing with one mask."""
    for angle in angles:
        frame, found = shot(blocks, around(angle, target, 1.4))
        labels = sorted(set(found.labels))
        masks = [found.masks[np.array(found.labels) == label].any(axis=0) for label in labels]
        memory.observe(frame, sm.Detections(masks, labels, [0.9] * len(labels)))


CARCASS = hollow("cabinet", (0, 0, 0.9), (0.6, 0.5, 0.8), (1, -1))
SHUT = [*CARCASS, Block("cabinet", (0, -0.26, 0.9), (0.6, 0.02, 0.8))]
OPEN = [*CARCASS, Block("cabinet", (0.29, -0.55, 0.9), (0.02, 0.6, 0.8))]
JAR = Block("jar", (0, -0.05, 0.6), (0.12, 0.12, 0.16))


def test_a_door_opens_and_shuts_without_a_trace():
    memory = sm.SceneMemory(":memory:")
    look(memory, [*SHUT, JAR])
    cabinet = one(memory, "cabinet")
    look(memory, [*OPEN, JAR])
    look(memory, [*SHUT, JAR], (0, 15, 345, 0))
    assert one(memory, "cabinet").id == cabinet.id
    assert one(memory, "cabinet").size == pytest.approx((0.6, 0.52, 0.8), abs=0.07)
    assert story(memory, "cabinet") == ["first_seen"]
    assert ("jar", "inside", "cabinet") in triples(memory)


def test_an_empty_cabinet_is_known_to_have_been_looked_into():
    memory = sm.SceneMemory(":memory:")
    look(memory, SHUT)
    (track,) = memory._ledger.loaded().tracks.values()
    assert not track.seen_inside
    look(memory, OPEN)
    assert memory._ledger.loaded().tracks[track.id].seen_inside


DESK = Block("desk", (0, 0.3, 0.4), (1.2, 0.6, 0.8))


def drawers(pulled, *contents):
    tray = hollow("drawer", (0, 0.2 - pulled, 0.65), (0.5, 0.44, 0.14), (2, 1))
    return [DESK, *tray, *(block.at(block.center[0], block.center[1] - pulled) for block in contents)]


KEYS = Block("key chain", (0.05, 0.25, 0.63), (0.1, 0.08, 0.06))


def test_what_is_in_a_closed_drawer_stays_until_the_drawer_is_seen_empty():
    memory = sm.SceneMemory(":memory:")
    look(memory, drawers(0, KEYS))
    look(memory, drawers(0.4, KEYS))
    keys = one(memory, "key chain")
    for pulled in (0, 0, 0.4, 0, 0.33, 0):
        look(memory, drawers(pulled, KEYS))
        assert categories(memory) == ["desk", "drawer", "key chain"]
        assert ("key chain", "inside", "drawer") in triples(memory)
    assert (one(memory, "key chain").id, story(memory, "drawer")) == (keys.id, ["first_seen"])
    look(memory, drawers(0.33), (0, 15, 345, 0, 15, 345))
    assert categories(memory, "gone") == ["key chain"]
