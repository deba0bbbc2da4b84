"""An agent explores a bedroom, and a robot with its own navigation asks where to go next. Needs `sim`."""

import scenemem as sm
from scenemem.exploration import explore, next_view
from scenemem.sim.actions import AgentPose
from scenemem.sim.generate import generate_room
from scenemem.sim.raycast_env import RaycastEnvironment

with RaycastEnvironment(generate_room("bedroom", seed=0)) as env, sm.SceneMemory(":memory:") as memory:
    search = explore(memory, env, find="alarm clock")
    print(f"{search.ending} after {search.steps} steps:", [each.category for each in search.found])

    walk = explore(memory, env, steps=10, start=search.last)
    print(f"{walk.length:.1f} m further on, the memory holds {len(memory.objects())} objects")

    unreachable = []
    for _ in range(5):
        view = next_view(memory, avoid=unreachable)
        if view is None:
            break
        print(f"next: ({view.position[0]:.2f}, {view.position[1]:.2f}), for {view.reason}")
        seen, *_ = env.step(AgentPose.of_camera(view.pose))  # your navigation goes here
        if seen.error:
            unreachable.append(view.pose)
        memory.observe(seen.frame, seen.detections)
