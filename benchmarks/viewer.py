"""What the viewer's server does to show a large scene, and to follow one change.

python benchmarks/viewer.py [OBJECTS]
"""

import sys
import time
from dataclasses import replace

import numpy as np

import scenemem as sm
from scenemem.model.axes import camera_pose
from scenemem.viewer import server, stage
from scenemem.viewer.mirror import MOST_POINTS, Mirror
from scenemem.viewer.selection import ALL, HOLDING, Camera, filtered, labelled


def furnish(memory: sm.SceneMemory, count: int) -> None:
    """Tables in rows, with four things on each."""
    for table in range(count // 5):
        x, y = 2.5 * (table % 20), 2.5 * (table // 20)
        memory.add("table", (x, y, 0.375), (1.6, 0.9, 0.75))
        for index, name in enumerate(("mug", "bowl", "book", "bottle")):
            memory.add(name, (x - 0.6 + 0.4 * index, y, 0.825), (0.15, 0.15, 0.15))


def main(count: int) -> None:
    random, viser = np.random.default_rng(0), server.start("127.0.0.1", 0)
    layer, pose = stage.Layer(viser.scene, "scene"), camera_pose((-3, -3, 3), 0.8, 0.4)

    def follow(name: str, before: stage.Parts) -> stage.Parts:
        start = time.process_time()
        mirror.refresh()
        while mirror.loading:
            mirror.refresh()
        read = time.process_time() - start
        for id, item in mirror.items.items():  # added objects have no surface, so give each its full share
            if not len(item.points):
                points = random.uniform(*item.thing.box.bounds(), (MOST_POINTS // count, 3))
                mirror.items[id] = replace(item, points=points.astype(np.float32))
        start = time.process_time()
        _, edges = filtered(mirror.snapshot, ALL, HOLDING)
        parts = stage.object_parts(list(mirror.items.values()), surfaces=True, boxes=True)
        parts |= stage.relation_parts(edges, mirror.items, ())
        layer.show(parts)
        labels = labelled(mirror.snapshot.objects, (), Camera(pose[:3, 3], pose[:3, :3], 0.8, 1600, 900))
        sent = sum(part not in before or before[part][0] != key for part, (key, _) in parts.items())
        print(
            f"{name}: read in {read:.2f} and drawn in {time.process_time() - start:.2f} CPU seconds; "
            f"{sent} of {len(parts)} parts sent; {len(labels)} labels"
        )
        return parts

    with sm.SceneMemory(":memory:") as memory:
        furnish(memory, count)
        memory.query("RETURN 1")  # starts the database
        mirror = Mirror(memory)
        parts = follow(f"{count} objects", {})
        memory.update(memory.objects("mug")[0], center=(-0.6, 0.2, 0.825))
        follow("one moved", parts)
    server.stop(viser)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
