"""What the benchmarks share: clocks, a large scene, and tables."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import median

import psutil

import scenemem as sm
from scenemem.cli.demo import RECORDING
from scenemem.cli.output import print_json, print_table

PITCH = 7.0  # metres from one kitchen to the next
VISIT = 600.0  # seconds likewise

Row = dict[str, float]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_ms(work: Callable[[], object], repeats: int) -> float:
    return 1000 * median(seconds(work) for _ in range(repeats))


def server_megabytes(folder: Path) -> float:
    processes = psutil.process_iter(["cmdline", "memory_info"])
    return sum(p.info["memory_info"].rss for p in processes if str(folder) in (p.info["cmdline"] or ())) / 1e6


def own_megabytes() -> float:
    return psutil.Process().memory_info().rss / 1e6


def observe_kitchens(memory: sm.SceneMemory, objects: int) -> None:
    """The demo's recording, moved to the next place on a grid until the memory has so many objects."""
    frames = list(sm.read_sequence(RECORDING))
    memory.observe_all(frames)
    kitchens = math.ceil(objects / len(memory.objects()))
    for number in range(1, kitchens):
        for frame in frames:
            pose = frame.pose.copy()
            pose[:2, 3] += [PITCH * each for each in divmod(number, math.isqrt(kitchens - 1) + 1)]
            memory.observe(replace(frame, pose=pose, timestamp=frame.timestamp + VISIT * number))


def print_columns(report: Mapping[str, Row], as_json: bool) -> None:
    if as_json:
        print_json(report)
        return
    names = dict.fromkeys(name for column in reversed(report.values()) for name in column)
    print_table(["", *report], ([name, *(_figure(c.get(name)) for c in report.values())] for name in names))


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:,.{int(value < 20 and isinstance(value, float))}f}"
