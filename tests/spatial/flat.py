"""The box world with a wall across it: a kitchen to the west, a bedroom to the east, and a doorway."""

import math

from scenemem.model.axes import camera_pose
from tests.boxworld import Block, shot

WALL = [Block(None, (0, y, 1.3), (0.1, 3.55, 2.6)) for y in (-2.225, 2.225)]
DOOR = Block(None, (0, 0, 1.3), (0.1, 0.9, 2.6))
FRIDGE = Block("fridge", (-0.4, -2, 0.9), (0.7, 0.7, 1.8))
BED = Block("bed", (2.9, 2.9, 0.25), (2, 2, 0.5))
PAINTING = Block("painting", (0.06, 2, 1.1), (0.02, 0.6, 0.5))
BAG = Block("bag", (-2, 0, 0.15), (0.3, 0.3, 0.3))
FLAT = [*WALL, FRIDGE, BED, PAINTING, BAG]


def turn(x, y, blocks=FLAT):
    return [shot(blocks, camera_pose((x, y, 1.5), step * math.tau / 6, 0.42)) for step in range(6)]


def tour():
    return [item for place in ((-2.4, -1.6), (-2, 2), (2, 1), (2, -2)) for item in turn(*place)]
