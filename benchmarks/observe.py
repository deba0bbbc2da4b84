"""Time `observe` beside the baseline, in one run and on the same frames. Needs the `sim` extra.

    python -m benchmarks.observe [--json]

The frames are 640x480 views with about ten masks, from tours of generated rooms. They are rendered, and made
into `Frame` and `Detections`, before any clock starts. Each contestant first fuses one more room untimed, to
compile kernels and warm its server. Then they take turns room by room, each from an empty scene with default
settings. Neo4j is the server that NEO4J_URI names, or else one that the tests' helper starts.
"""

import os
import platform
import secrets
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import scenemem as sm
from benchmarks.baseline import Baseline
from scenemem.cli.output import print_json, print_table
from scenemem.sim.generate import KINDS, generate_room
from scenemem.sim.noise import LEVELS, Noise
from scenemem.sim.render import Renderer
from scenemem.sim.tour import tour
from scenemem.sim.view import FLOOR, WALL, View
from tests.neo4j_server import Unavailable, neo4j_server

WIDTH, HEIGHT, FOV = 640, 480, 60  # pixels, and vertical degrees
MASKS = range(7, 15)  # views with more or fewer are passed over
SMALLEST_MASK = 50  # pixels
VIEWS_A_FRAME = 40  # at most this many views are rendered for each frame that is kept

Items = Sequence[tuple[sm.Frame, sm.Detections]]
Contestant = Callable[[Items], Sequence[float]]  # seconds for each frame


def render(index: int, frames: int, noise: str, structure: bool = False) -> Items:
    room = generate_room(KINDS[index % len(KINDS)], seed=index)
    renderer = Renderer(room, WIDTH, HEIGHT, FOV)
    poses = (pose for seed in range(VIEWS_A_FRAME) for pose in tour(room, max(frames, 48), seed=seed))
    detect = Noise(noise, seed=index, min_pixels=SMALLEST_MASK)
    items = (
        with_structure(view, *detect(view)) if structure else detect(view) for view in renderer.views(poses)
    )
    return list(islice((item for item in items if len(item[1]) in MASKS), frames))


def with_structure(view: View, frame: sm.Frame, found: sm.Detections) -> tuple[sm.Frame, sm.Detections]:
    """Masks for floor and walls too, as a panoptic segmenter or AI2-THOR gives."""
    extra = {
        name: mask for name, id in (("floor", FLOOR), ("wall", WALL)) if (mask := view.instances == id).any()
    }
    masks = [*(found.masks if len(found) else ()), *extra.values()]
    return frame, sm.Detections(masks, [*found.labels, *extra], [*found.scores, *[0.9] * len(extra)])


def one_by_one(
    memory: sm.SceneMemory | Baseline, items: Iterable[tuple[sm.Frame, sm.Detections]]
) -> Sequence[float]:
    clock = [time.perf_counter()]
    for frame, detections in items:
        memory.observe(frame, detections)
        clock.append(time.perf_counter())
    return np.diff(clock).tolist()


def all_at_once(memory: sm.SceneMemory, items: Items) -> Sequence[float]:
    """How long the source waits after each frame; the last waits for all commits. Read its mean."""
    clock = []

    def source() -> Iterator[tuple[sm.Frame, sm.Detections]]:
        for item in items:
            clock.append(time.perf_counter())
            yield item

    memory.observe_all(source())
    return np.diff([*clock, time.perf_counter()]).tolist()


def from_arrays(memory: sm.SceneMemory, items: Items) -> Sequence[float]:
    """Checking the arrays and cropping the masks count too."""
    arrays = [(frame, list(found.masks), found.labels, found.scores) for frame, found in items]
    return one_by_one(memory, ((replace(frame), sm.Detections(*found)) for frame, *found in arrays))


def in_new_scene(timer: Callable, location: str | Path, auth: object, items: Items) -> Sequence[float]:
    with sm.SceneMemory(location, scene=f"benchmark-{secrets.token_hex(6)}", auth=auth) as memory:
        try:
            return timer(memory, items)
        finally:
            memory.clear()


def contestants(scratch: Path, neo4j: bool, stack: ExitStack) -> dict[str, Contestant]:
    stores = {"folder": (scratch / "memory", None)}
    stack.enter_context(sm.SceneMemory(scratch / "memory"))  # keeps the folder's server up between rooms
    if neo4j:
        os.environ.setdefault("SCENEMEM_NEO4J_FLAGS", "")  # Java's own defaults, as users run it
        try:
            stores["Neo4j"] = stack.enter_context(neo4j_server(scratch / "neo4j"))
        except Unavailable as reason:
            typer.echo(f"Neo4j is left out: {reason}", err=True)
    entries: dict[str, Contestant] = {
        "baseline": lambda items: one_by_one(Baseline(), items),
        "fusion alone": partial(in_new_scene, one_by_one, ":memory:", None),
        "fusion, from raw arrays": partial(in_new_scene, from_arrays, ":memory:", None),
    }
    for name, store in stores.items():
        entries[f"observe, {name}"] = partial(in_new_scene, one_by_one, *store)
        entries[f"observe_all, {name}"] = partial(in_new_scene, all_at_once, *store)
    return entries


def summary(seconds: Sequence[float], baseline: Sequence[float]) -> dict[str, float]:
    return {
        "median_ms": 1000 * np.median(seconds),
        "mean_ms": 1000 * np.mean(seconds),
        "p99_ms": 1000 * np.percentile(seconds, 99),
        "speedup_median": np.median(baseline) / np.median(seconds),
        "speedup_mean": np.mean(baseline) / np.mean(seconds),
    }


def measure(
    entries: dict[str, Contestant], rooms: range, frames: int, warm_up: int, noise: str, structure: bool
) -> dict:
    practice = render(rooms.stop, warm_up, noise, structure)
    for contestant in entries.values():
        contestant(practice)
    seconds: dict[str, list[float]] = {name: [] for name in entries}
    masks = []
    for number, index in enumerate(rooms, 1):
        typer.echo(f"room {number} of {len(rooms)}", err=True)
        items = render(index, frames, noise, structure)
        masks += [len(found.masks) for _, found in items]  # makes the whole masks that the baseline reads
        for name, contestant in entries.items():
            seconds[name] += contestant(items)
    return {
        "machine": f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}",
        "rooms": len(rooms),
        "frames": len(masks),
        "masks_a_frame": np.mean(masks),
        "noise": noise,
        "structure": structure,
        "warm_up_frames": len(practice),
        "results": {name: summary(times, seconds["baseline"]) for name, times in seconds.items()},
    }


def print_report(report: dict) -> None:
    typer.echo(
        f"{report['frames']} frames of {WIDTH}x{HEIGHT} from {report['rooms']} rooms, "
        f"{report['masks_a_frame']:.1f} masks a frame, noise: {report['noise']}. {report['machine']}.\n"
        f"Not timed: rendering, opening a scene, and {report['warm_up_frames']} frames of warm-up each.\n"
    )
    print_table(
        ["", "median ms", "mean ms", "p99 ms", "x median", "x mean"],
        ([name, *(f"{value:.2f}" for value in row.values())] for name, row in report["results"].items()),
    )


def main(
    rooms: Annotated[int, typer.Option(min=1)] = 4,
    seed: Annotated[int, typer.Option(min=0, help="Of the first room.")] = 0,
    frames: Annotated[int, typer.Option(min=1, help="Timed frames a room.")] = 100,
    warm_up: Annotated[int, typer.Option(min=1, help="Untimed frames for each contestant.")] = 100,
    noise: Annotated[str, typer.Option(help=", ".join(LEVELS))] = "standard",
    structure: Annotated[bool, typer.Option(help="Floor and walls are among the masks.")] = False,
    neo4j: Annotated[bool, typer.Option(help="Time Neo4j too.")] = True,
    disk: Annotated[
        Path, typer.Option(exists=True, file_okay=False, help="Where scratch databases go; not a RAM disk.")
    ] = Path(),
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    if noise not in LEVELS:
        raise typer.BadParameter(f"--noise must be one of {', '.join(LEVELS)}")
    with tempfile.TemporaryDirectory(suffix=".scenemem", dir=disk) as scratch, ExitStack() as stack:
        entries = contestants(Path(scratch).resolve(), neo4j, stack)
        report = measure(entries, range(seed, seed + rooms), frames, warm_up, noise, structure)
    (print_json if as_json else print_report)(report)


if __name__ == "__main__":
    typer.run(main)
