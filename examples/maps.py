"""Rooms, a map and a path, from the recording that comes with the library."""

from importlib import resources

import scenemem as sm
from scenemem.spatial import FREE, OCCUPIED

with sm.SceneMemory(":memory:") as memory:
    memory.observe_all(sm.read_sequence(str(resources.files("scenemem") / "demo_recording")))
    for room in memory.rooms():
        print(f"a {room.category} of {room.area:.0f} square metres, with {len(room.objects)} objects")
    maps = memory.maps(radius=0.2, height=1.5)
    fridge = memory.objects("fridge")[0]

for row in maps.feasible.values[::-4, ::2]:  # north is up
    print("".join({FREE: ".", OCCUPIED: "#"}.get(cell, " ") for cell in row).rstrip())

path = maps.path(goal=fridge)  # from where the last frame was taken
print(f"{path.length:.1f} m to the fridge, by {path.points.round(2).tolist()}, then face {path.yaw:.2f} rad")
