"""The default segmenter beside the plain Transformers pipeline: time a frame, and how alike their boxes are.

    python -m benchmarks.segmenter RECORDING... [--frames 12] [--threads 1] [--json]

Each frame goes through all contestants in turn, so that they share the machine's load.
"""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Annotated

import numpy as np
import torch
import transformers
import typer
from PIL import Image
from scipy.optimize import linear_sum_assignment
from torchvision.ops import box_iou

import scenemem as sm
from scenemem.cli.output import print_json, print_table
from scenemem.perception.segmenters import DEFAULT_SEGMENTER, THRESHOLD_BY_MODEL_TYPE, load_segmenter

SURE = THRESHOLD_BY_MODEL_TYPE["detr"]  # what is kept by default
DOUBTFUL = 0.5  # the pipeline's own threshold
SAME_BOX = 0.5  # intersection over union
PLAIN = "pipeline"

Detector = Callable[[sm.Frame], sm.Detections]


def contestants() -> dict[str, Detector]:
    pipeline = transformers.pipeline("object-detection", DEFAULT_SEGMENTER, device="cpu")

    def plain(color: np.ndarray) -> sm.Detections:
        return sm.Detections.from_transformers(pipeline(Image.fromarray(color), threshold=DOUBTFUL))

    def ours(**options: int | None) -> Detector:
        return load_segmenter(threshold=DOUBTFUL, device="cpu", **options)

    return {
        PLAIN: lambda frame: plain(frame.color),
        # How far the model agrees with itself on what is, to a person, the same picture.
        "pipeline, image shifted 2 px": lambda frame: plain(np.roll(frame.color, 2, axis=1)),
        "ours, image_size=None": ours(image_size=None),
        "ours": ours(),
        "ours, image_size=480": ours(image_size=480),
    }


def overlaps(these: sm.Detections, those: sm.Detections) -> list[float]:
    """The IoU of each pair, one to one, that has the same label and about the same box."""
    if not len(these) or not len(those):
        return []
    iou = box_iou(torch.tensor(these.boxes), torch.tensor(those.boxes)).numpy()
    iou *= (np.array(these.categories)[:, None] == np.array(those.categories)) & (iou >= SAME_BOX)
    return [each for each in iou[linear_sum_assignment(iou, maximize=True)].tolist() if each]


def agreement(plain: list[sm.Detections], other: list[sm.Detections]) -> dict[str, float]:
    """`found` is a share of the pipeline's sure boxes, and `confirmed` of the other's."""
    plain_sure, other_sure = ([each.select(each.scores > SURE) for each in run] for run in (plain, other))
    wanted, given = (sum(map(len, run)) for run in (plain_sure, other_sure))

    def pairs(these: list[sm.Detections], those: list[sm.Detections]) -> list[float]:
        return [iou for frame in map(overlaps, these, those) for iou in frame]

    both = pairs(plain_sure, other_sure)
    return {
        "boxes": given,
        "found": len(both) / max(wanted, 1),
        "confirmed": len(both) / max(given, 1),
        "IoU": sum(both) / max(len(both), 1),
        f"found at {DOUBTFUL}": len(pairs(plain_sure, other)) / max(wanted, 1),
        f"confirmed at {DOUBTFUL}": len(pairs(plain, other_sure)) / max(given, 1),
    }


def measure(frames: list[sm.Frame]) -> dict[str, dict[str, float]]:
    detectors = contestants()
    found: dict[str, list[sm.Detections]] = {name: [] for name in detectors}
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in detectors}
    for frame in frames:
        for name, detect in detectors.items():
            cpu, wall = time.process_time(), time.perf_counter()
            found[name].append(detect(frame))
            times[name].append((time.process_time() - cpu, time.perf_counter() - wall))
    seconds = {name: [median(column) for column in zip(*rows, strict=True)] for name, rows in times.items()}
    return {
        name: {"CPU s": cpu, "wall s": wall, "times as fast, by CPU": seconds[PLAIN][0] / cpu}
        | agreement(found[PLAIN], found[name])
        for name, (cpu, wall) in seconds.items()
    }


def main(
    recordings: list[Path],
    frames: Annotated[int, typer.Option(min=1, help="From each recording, evenly.")] = 12,
    threads: Annotated[int, typer.Option(min=1)] = 1,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    torch.set_num_threads(threads)
    chosen = []
    for path in recordings:
        recording = sm.read_sequence(path, up="z")  # only the colour is used
        step = max(1, len(recording) // frames)
        chosen += recording[step // 2 :: step][:frames]
    report = measure(chosen)
    if as_json:
        print_json(report)
    else:
        rows = ([name, *(f"{row[name]:.3g}" for row in report.values())] for name in report[PLAIN])
        print_table(["", *report], rows)


if __name__ == "__main__":
    typer.run(main)
