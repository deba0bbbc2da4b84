"""From a command to objects and a plan. A memory that has seen its room gives paths too."""

import scenemem as sm
from scenemem import adapters

with sm.SceneMemory(":memory:") as memory:
    memory.add("counter top", center=(0, 0, 0.45), size=(3, 0.6, 0.9))
    memory.add("toaster", center=(1.2, 0, 1), size=(0.3, 0.2, 0.2))
    memory.add("mug", center=(-1, 0, 0.95), size=(0.1, 0.1, 0.1))
    memory.add("mug", center=(0.9, 0, 0.95), size=(0.1, 0.1, 0.1))
    for category in ("sink", "refrigerator", "dining table"):
        memory.add(category)

    print(adapters.ground(memory, "Rinse the mug next to the toaster and put it on the table"), end="\n\n")
    print(adapters.ground(memory, "Put an apple in the fridge"))
