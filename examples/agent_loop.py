"""An agent looks round a kitchen, wanders, and remembers what it saw.

python examples/agent_loop.py              the ray-cast simulator (the `sim` extra)
python examples/agent_loop.py FloorPlan1   AI2-THOR (the `thor` extra)
"""

import sys

import scenemem as sm
from scenemem.sim.actions import AHEAD, TURN_LEFT, Move

STEPS = 40


def make_environment(thor_room=None):
    if thor_room:
        from ai2thor.controller import Controller

        from scenemem.sim.thor_env import ThorEnvironment

        return ThorEnvironment(Controller(scene=thor_room))

    from scenemem.sim.generate import generate_room
    from scenemem.sim.raycast_env import RaycastEnvironment

    return RaycastEnvironment(generate_room("kitchen", seed=0), noise="standard")


def policy(observation, step):
    """Turn once round, then walk, and turn away from whatever blocks the way."""
    if step < 8:
        return TURN_LEFT
    return Move(turn=3) if observation.error else AHEAD


def run(env, memory):
    observation, _ = env.reset(seed=0)
    memory.observe(observation.frame, observation.detections)
    for step in range(STEPS):
        observation, *_ = env.step(policy(observation, step))
        memory.observe(observation.frame, observation.detections)


if __name__ == "__main__":
    with make_environment(*sys.argv[1:2]) as env, sm.SceneMemory(":memory:") as memory:
        run(env, memory)
        print(f"remembered {len(memory.objects())} objects; the room has {len(env.truth.room.things)}")
        for edge in memory.relations():
            if edge.predicate == "standing_on":
                print(memory.get(edge.subject).category, "stands on", memory.get(edge.object).category)
