"""Cypher on a memory: a query of your own, and one from the cookbook."""

import scenemem as sm
from scenemem.cypher import statement

with sm.SceneMemory(":memory:") as memory:
    memory.add("table", center=(0, 0, 0.35), size=(1.2, 0.8, 0.7))
    memory.add("mug", center=(0.2, 0, 0.75), size=(0.1, 0.1, 0.1), colour="red")

    print(memory.query("MATCH (o:Object {scene: $scene, colour: 'red'}) RETURN o.category AS category"))
    print(memory.query(statement("cookbook/on_a_place"), {"place": "table"}))
