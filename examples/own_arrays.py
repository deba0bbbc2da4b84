"""Your own arrays into a memory. These are made up: a camera 2 m up looks down at a book on a table."""

import numpy as np

import scenemem as sm

table, book = np.zeros((2, 480, 640), bool)
table[100:380, 120:520] = book[200:280, 260:380] = True
depth = np.select([book, table], [1.22, 1.25], default=2.0)  # metres along the camera's forward axis
intrinsics = [[525, 0, 319.5], [0, 525, 239.5], [0, 0, 1]]
pose = [[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 2], [0, 0, 0, 1]]  # camera to world; the world's z is up

with sm.SceneMemory(":memory:") as memory:  # a folder or a Neo4j URI keeps it
    detections = sm.Detections(masks=[table & ~book, book], labels=["table", "book"], scores=[0.9, 0.8])
    memory.observe(sm.Frame(depth=depth, intrinsics=intrinsics, pose=pose), detections)
    for edge in memory.relations():
        print(memory.get(edge.subject).category, edge.predicate, memory.get(edge.object).category)
