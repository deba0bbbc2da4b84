"""What an agent does in the environment, as its memory then has it."""

import math

import pytest

pytest.importorskip("open3d", reason="needs the sim extra")
pytest.importorskip("gymnasium", reason="needs the sim extra")

import scenemem as sm
from scenemem.model.box import Box
from scenemem.sim.actions import AgentPose, Interact
from scenemem.sim.raycast_env import RaycastEnvironment
from scenemem.sim.room import Rect, Room, Thing, walls_around
from tests.boxworld import categories, one, story, triples

FLOOR = Rect(-0.4, -2, 2.5, 2)
OPENS = {"openable": True, "receptacle": True}
THINGS = (
    Thing("fridge", "fridge", Box((0, -1.2, 0.9), (0.7, 0.7, 1.8)), **OPENS),
    Thing("dresser", "dresser", Box((-0.1, 0, 0.45), (0.5, 0.9, 0.9)), receptacle=True),
    Thing("drawer", "drawer", Box((-0.06, 0, 0.72), (0.44, 0.6, 0.18)), **OPENS),
    Thing("table", "dining table", Box((0.1, 1.2, 0.375), (0.8, 0.9, 0.75)), receptacle=True),
    Thing("mug", "mug", Box((0.2, 1.2, 0.8), (0.1, 0.1, 0.1)), parents=("table",), pickupable=True),
)


class Agent:
    def __init__(self, noise="none", seed=0):
        room = Room("room", THINGS, walls_around(FLOOR), (FLOOR,))
        self.env, self.memory = RaycastEnvironment(room, 200, 200, noise=noise), sm.SceneMemory(":memory:")
        self.env.reset(seed=seed)

    def act(self, action):
        seen = self.env.step(action)[0]
        assert seen.error is None
        self.memory.observe(seen.frame, seen.detections, held=[self.mug] if seen.held else ())

    def look(self, name):
        x, y, _ = self.env.truth.room.thing(name).box.center
        for aside in (-0.25, 0.25, 0):
            self.act(AgentPose(1.25, y + aside, math.atan2(-aside, x - 1.25)))

    def do(self, verb, name):
        self.look(name)
        self.act(Interact(verb, name))


@pytest.mark.parametrize("container", ["fridge", "drawer"])
def test_a_mug_is_put_away_and_fetched_again(container):
    agent = Agent()
    memory = agent.memory
    for name in ("fridge", "drawer", "table"):
        agent.look(name)
    agent.mug, shut = one(memory, "mug").id, one(memory, container)
    agent.do("pick up", "mug")
    assert categories(memory, "held") == ["mug"] and memory.objects("mug") == []

    for verb in ("open", "put", "close"):
        agent.do(verb, container)
    for name in (container, "table", container):
        agent.look(name)
    assert one(memory, "mug").id == agent.mug and ("mug", "inside", container) in triples(memory)
    assert memory.get(shut.id).box.diagonal < agent.env.truth.room.thing(container).box.diagonal + 0.1

    agent.do("open", container)
    agent.do("pick up", "mug")
    agent.do("close", container)
    agent.do("put", "table")
    agent.look("table")
    assert one(memory, "mug").id == agent.mug and ("mug", "standing_on", "dining table") in triples(memory)
    assert categories(memory) == sorted(thing.category for thing in THINGS)
    assert story(memory, container) == ["first_seen"]
    assert story(memory, "mug") == ["first_seen", "moved", "moved"]
