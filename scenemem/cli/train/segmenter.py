"""`scenemem train segmenter`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import typer

from scenemem.cli.eval.options import figure
from scenemem.cli.options import Json
from scenemem.cli.output import counted, print_json, print_table, printable

LINES = 20  # of progress in a log
SCORES = ("ap", "ap50", "precision", "recall", "masks")


def segmenter(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A COCO data set: its folder or JSON file.")],
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="For the model; --segmenter takes it.")],
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A Detectron2 zoo name, config or trained folder to start from, or small. "
            "Default: mask_rcnn_R_50_FPN_3x.",
        ),
    ] = None,
    weights: Annotated[str | None, typer.Option(metavar="FILE", help="In place of the model's own.")] = None,
    validation: Annotated[
        Path | None, typer.Option(metavar="DATA", help="Another data set, to score the result on.")
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="Batches to learn from.")] = 2000,
    batch_size: Annotated[int, typer.Option(min=1, help="Images a step.")] = 4,
    learning_rate: Annotated[
        float | None, typer.Option(help="AdamW's peak. Default: 1e-4 from weights, 3e-3 from nothing.")
    ] = None,
    image_size: Annotated[
        int | None, typer.Option(min=32, help="Pixels on the shorter side. Default: the config's.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the new weights and the batches.")] = 0,
    device: Annotated[str | None, typer.Option(help="Torch device. Default: CUDA if there is one.")] = None,
    workers: Annotated[int, typer.Option(min=0, help="Processes that read images; a GPU needs a few.")] = 0,
    as_json: Json = False,
) -> None:
    """Train a Detectron2 Mask R-CNN. After an interruption, the same command goes on."""
    from scenemem.perception.detectron import DEFAULT_MODEL, detectron2

    detectron2("config")  # its absence is the first thing to say, before Torch's
    from scenemem.io.coco import read_coco
    from scenemem.learning.segmenter import SegmenterTraining, train_segmenter
    from scenemem.learning.segmenter_scores import AP_THRESHOLD, score_segmenter
    from scenemem.perception.segmenters import load_segmenter

    held_out = None if validation is None else read_coco(validation)
    settings = SegmenterTraining(
        model=model or DEFAULT_MODEL,
        weights=weights,
        steps=steps,
        batch_size=batch_size,
        learning_rate=learning_rate,
        image_size=image_size,
        seed=seed,
    )
    with _progress(steps) as on_step:
        classes = train_segmenter(data, folder, settings, device=device, workers=workers, on_step=on_step)
    result: dict[str, Any] = {"folder": str(folder), "steps": steps, "classes": classes, "validation": None}
    if held_out is not None:
        trained = load_segmenter(folder, threshold=AP_THRESHOLD, device=device)
        result["validation"] = score_segmenter(trained, held_out)
    if as_json:
        print_json(result)
        return
    typer.echo(f"{printable(str(folder))} holds the model, after {counted(steps, 'step')}.")
    if scores := result["validation"]:
        rows = [("all", scores), *scores["categories"].items()]
        print_table(
            ("", "AP", "AP50", *SCORES[2:]),
            ([name, *(figure(row[key]) for key in SCORES)] for name, row in rows),
        )


@contextmanager
def _progress(steps: int) -> Iterator[Callable[[int, float], None]]:
    """A bar on a terminal, and now and then a line with the mean loss since the last."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    console, losses = Console(stderr=True, highlight=False), []
    columns = (BarColumn(), MofNCompleteColumn(), "steps", TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=steps)

        def on_step(done: int, loss: float) -> None:
            if done > 1 and not bar.tasks[0].completed:
                console.print(f"Going on after step {done - 1}")
                bar.reset(task, completed=done - 1)
            bar.advance(task)
            losses.append(loss)
            if done * LINES // steps > (done - 1) * LINES // steps:
                console.print(f"step {done}/{steps}: loss {fmean(losses):.3f}")
                losses.clear()

        yield on_step
