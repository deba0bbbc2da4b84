"""Does cost stay flat as a map grows? Needs the `sim` extra and psutil.

    python -m benchmarks.scale [--objects 100000] [--json]

Two folders hold a warehouse each, one of 100 boxes and one of many, beside a generated room. The same
frames of that room are observed in both, in turns. The boxes have no samples, as after `add` or an import.
"""

import math
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import scenemem as sm
from benchmarks.common import seconds, server_megabytes
from benchmarks.observe import render
from scenemem import adapters
from scenemem.cli.output import print_json, print_table
from scenemem.fusion import edits
from scenemem.fusion.scene_map import SceneMap

SMALL = 100  # objects
BATCH = 10_000  # objects a transaction
AISLE = 1.5  # metres between boxes
GOODS = [
    f"{size} {kind}"
    for size in ("toy", "tool", "shoe", "seed", "tea")
    for kind in ("box", "crate", "bag", "tin")
]


def stock(scene: SceneMap, numbers: range, total: int) -> None:
    side = math.isqrt(total) + 1
    for number in numbers:
        box = sm.Box((30 + AISLE * (number % side), AISLE * (number // side), 0.2), (0.4, 0.3, 0.4))
        edits.add(scene, GOODS[number % len(GOODS)], GOODS[number % len(GOODS)], box, 0.0)


def reopen(folder: Path) -> None:
    with sm.SceneMemory(folder) as memory:
        memory.objects("mug")


def measure(scratch: Path, objects: int, frames: int) -> dict[str, dict[int, float]]:
    items, folders = render(0, frames, "standard"), {size: scratch / str(size) for size in (SMALL, objects)}
    for size, folder in folders.items():
        with sm.SceneMemory(folder) as memory:
            for start in range(0, size, BATCH):
                memory._edit(partial(stock, numbers=range(start, min(start + BATCH, size)), total=size))
    with ExitStack() as stack:
        memories = {size: stack.enter_context(sm.SceneMemory(folder)) for size, folder in folders.items()}

        def median_ms(work: Callable, inputs: list) -> dict[int, float]:
            turns = [
                [seconds(partial(work, memory, each)) for memory in memories.values()] for each in inputs
            ]
            return dict(zip(memories, 1000 * np.median(turns[len(turns) // 3 :], axis=0), strict=True))

        report = {
            "observe, ms": median_ms(lambda memory, item: memory.observe(*item), items),
            "count a category, ms": median_ms(adapters.ask, ["How many mugs are there?"] * 30),
            "count a twentieth of all, ms": median_ms(adapters.ask, ["How many toy boxes are there?"] * 9),
            "what is on, ms": median_ms(adapters.ask, ["What is on the counter?"] * 30),
            "what is next to, ms": median_ms(adapters.ask, ["What is next to the toaster?"] * 30),
            "has it moved, ms": median_ms(adapters.ask, ["Has the toaster moved?"] * 30),
            "server, MB": {size: server_megabytes(folder) for size, folder in folders.items()},
        }
    return report | {
        "reopen, s": {size: seconds(partial(reopen, folder)) for size, folder in folders.items()}
    }


def main(
    objects: Annotated[int, typer.Option(min=SMALL + 1)] = 100_000,
    frames: Annotated[int, typer.Option(min=3, help="The first third is warm-up.")] = 150,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    with tempfile.TemporaryDirectory(suffix=".scenemem", dir=".") as scratch:
        report = measure(Path(scratch).resolve(), objects, frames)
    if as_json:
        print_json({name: {str(size): value for size, value in row.items()} for name, row in report.items()})
    else:
        rows = (
            [name, f"{r[SMALL]:.1f}", f"{r[objects]:.1f}", f"{r[objects] / r[SMALL]:.2f}"]
            for name, r in report.items()
        )
        print_table(["", f"{SMALL} objects", f"{objects:,} objects", "ratio"], rows)


if __name__ == "__main__":
    typer.run(main)
