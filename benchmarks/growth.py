"""What grows with a long stay, and with larger input. Needs the `sim` and `test` extras.

python -m benchmarks.growth stay [--frames 20000] [--json]
python -m benchmarks.growth input [--json]
"""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Annotated

import numpy as np
import typer

import scenemem as sm
from benchmarks.common import Row, own_megabytes, print_columns, seconds, server_megabytes
from benchmarks.observe import one_by_one
from scenemem.sim.generate import generate_room
from scenemem.sim.noise import Noise
from scenemem.sim.render import Renderer
from scenemem.sim.tour import tour

VIEWS, RATE = 400, 30  # of the room, and frames a second
STAGES = 5

Json = Annotated[bool, typer.Option("--json")]
app = typer.Typer(help=__doc__, add_completion=False)


def endless_tour() -> Iterator[tuple[sm.Frame, sm.Detections]]:
    """The same views again and again, with new noise each time."""
    room = generate_room("kitchen", seed=0)
    views = list(Renderer(room, 320, 240, 60).views(tour(room, VIEWS)))
    detect = Noise("standard", seed=0)
    for number in range(2**62):
        frame, found = detect(views[number % len(views)])
        yield replace(frame, timestamp=number / RATE), found


@app.command()
def stay(frames: Annotated[int, typer.Option(min=STAGES)] = 20_000, as_json: Json = False) -> None:
    """Many frames of one room, into a folder."""
    items, report, stage = endless_tour(), {}, frames // STAGES
    with tempfile.TemporaryDirectory(suffix=".scenemem", dir=".") as scratch:
        folder = Path(scratch).resolve()
        with sm.SceneMemory(folder) as memory:
            for done in range(stage, frames + 1, stage):
                times = [seconds(partial(memory.observe, *next(items))) for _ in range(stage)]
                report[f"{done:,} frames"] = {
                    "observe, ms": 1000 * median(times),
                    "objects": len(memory.objects()),
                    "nodes": memory.query("MATCH (n:SceneMem) RETURN count(n) AS n")[0]["n"],
                    "events": len(memory.events()),
                    "this process, MB": own_megabytes(),
                    "server, MB": server_megabytes(folder),
                    "disk, MB": sum(each.stat().st_size for each in folder.rglob("*")) / 1e6,
                }
    print_columns(report, as_json)


def shelves(scale: float, boxes: int) -> list[tuple[sm.Frame, sm.Detections]]:
    """A camera that slides past a wall with a grid of boxes before it, a hand apart at any count."""
    width, height, focal = round(640 * scale), round(480 * scale), 525 * scale
    intrinsics = [[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]]
    rows, columns = np.indices((height, width))
    items = []
    for step in range(30):
        pose = np.array([[1, 0, 0, 0.005 * step], [0, 0, 1, 0], [0, -1, 0, 1.5], [0, 0, 0, 1]])
        x, z = (columns - width / 2) / focal * 3 + pose[0, 3] + 1.5, (rows - height / 2) / focal * 3 + 1.1
        (column, across), (row, down) = np.divmod(x, 0.3), np.divmod(z, 0.22)
        number = (10 * row + column + 1).astype(int)
        inside = (across < 0.15) & (down < 0.12) & (column >= 0) & (column < 10) & (row >= 0)
        image = np.where(inside & (number <= boxes), number, 0)
        frame = sm.Frame(np.where(image, 3.0, 3.2), intrinsics, pose, timestamp=step / RATE)
        items.append((frame, sm.Detections.from_instance_image(image, ["box"] * boxes)))
    return items


@app.command("input")
def larger_input(as_json: Json = False) -> None:
    """Ten times the pixels, and ten times the masks, into ":memory:"."""

    def cost(scale: float, boxes: int) -> Row:
        memory = sm.SceneMemory(":memory:")
        times = one_by_one(memory, shelves(scale, boxes))
        return {"observe, ms": 1000 * median(times), "objects": len(memory.objects())}

    report = {"640x480, 10 masks": cost(1, 10), "2024x1518": cost(10**0.5, 10), "100 masks": cost(1, 100)}
    print_columns(report, as_json)


if __name__ == "__main__":
    app()
