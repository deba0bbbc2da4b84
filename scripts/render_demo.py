"""Render the recording that `scenemem demo` reads. Needs the `sim` extra.

    rm -r scenemem/demo_recording && python scripts/render_demo.py scenemem/demo_recording

A camera walks through a generated kitchen. Depth, poses, masks and labels get the simulator's noise.
`truth.json` lists what is really in the room; tests check the demo's answers against it.
"""

import json
import math
from pathlib import Path

import numpy as np
import typer

from scenemem.io.writer import write_sequence
from scenemem.sim.axes import camera_pose
from scenemem.sim.generate import generate_room
from scenemem.sim.noise import Noise, NoiseSettings
from scenemem.sim.render import Renderer
from scenemem.sim.room import Room

SEED = 0
FRAMES = 28
WIDTH, HEIGHT, FOV = 320, 240, 55  # pixels, and vertical degrees
DEPTH_SCALE = 250  # steps of 4 mm, finer than the noise beyond 1.6 m, keep the files within 2 MB
SMALLEST_MASK = 30  # pixels: a detector finds nothing smaller
# As many wrong labels as in `standard`, but between look-alikes and at a true label's score.
MISTAKES = NoiseSettings(wrong_label=0.0, confused=0.15)
START = 1_767_268_800  # Unix seconds

# Where the camera stands and what it looks at: round the table, past the fridge and along the counter.
WALK = [
    ((4.3, 1.2, 1.6), (3.4, 2.6, 0.6)),
    ((2.5, 1.3, 1.6), (3.3, 2.7, 0.6)),
    ((2.0, 2.7, 1.6), (3.3, 2.7, 0.7)),
    ((2.0, 2.6, 1.6), (3.0, 0.5, 0.9)),
    ((1.9, 1.7, 1.6), (1.6, 0.3, 0.8)),
    ((1.9, 1.7, 1.6), (0.3, 0.7, 1.0)),
    ((1.9, 2.2, 1.6), (0.3, 2.0, 0.8)),
]


def poses() -> list[np.ndarray]:
    waypoints = np.reshape(WALK, (len(WALK), 6))
    steps = np.linspace(0, len(WALK) - 1, FRAMES)
    samples = np.column_stack([np.interp(steps, range(len(WALK)), column) for column in waypoints.T])
    return [
        camera_pose(eye, math.atan2(y, x), math.atan2(-z, math.hypot(x, y)))
        for eye, (x, y, z) in zip(samples[:, :3], samples[:, 3:] - samples[:, :3], strict=True)
    ]


def truth(room: Room) -> str:
    things = (
        {
            "name": thing.name,
            "category": thing.category,
            "center": [round(value, 3) for value in thing.box.center],
            "parents": thing.parents,
        }
        for thing in room.things
    )
    return "[\n" + ",\n".join(map(json.dumps, things)) + "\n]\n"


def main(folder: Path) -> None:
    room = generate_room("kitchen", SEED)
    views = Renderer(room, WIDTH, HEIGHT, FOV).views(poses(), start=START)
    noise = Noise(MISTAKES, SEED, min_pixels=SMALLEST_MASK)
    count = write_sequence(folder, map(noise, views), depth_scale=DEPTH_SCALE)
    (folder / "truth.json").write_text(truth(room), encoding="utf-8")
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"{count} frames, {size / 1e6:.2f} MB")


if __name__ == "__main__":
    typer.run(main)
