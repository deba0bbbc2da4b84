"""`scenemem eval nodis`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from scenemem.cli.eval.options import figure
from scenemem.cli.options import Json
from scenemem.cli.output import counted, print_json, print_table
from scenemem.model.errors import require

Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="VRD, Visual Genome or AI2-THOR metadata. Default: generated rooms."),
]
Weights = Annotated[Path | None, typer.Option(metavar="PATH", help="NODIS's, if not the shipped.")]
Frames = Annotated[int, typer.Option(min=1, help="Frames of each simulated room.")]
Device = Annotated[str | None, typer.Option(help="Default: cuda if it is there, or cpu.")]
Cache = Annotated[
    Path | None, typer.Option(metavar="DIR", help="For frames and their features. Default: your user cache.")
]


def nodis(
    data: Data = None,
    weights: Weights = None,
    split: Annotated[
        Literal["test", "held-out"],
        typer.Option(help="The test images or validation rooms, or what `train nodis --hold-out` left out."),
    ] = "test",
    labels: Annotated[
        Literal["ode", "lp"], typer.Option(help="Name objects by the ODE, or by the linear program.")
    ] = "ode",
    segmenter: Annotated[str | None, typer.Option(metavar="NAME", help="The detector for SGGen.")] = None,
    frames: Frames = 16,
    device: Device = None,
    cache: Cache = None,
    as_json: Json = False,
) -> None:
    """Score scene graphs from single images: recall and mean recall for PredCls, SGCls and SGGen."""
    benchmark = require("scenemem.evaluation.nodis", "learn")
    from scenemem.learning.nodis.readers import read_examples
    from scenemem.perception.segmenters import load_segmenter

    model, cache = benchmark.Nodis.load(weights, device=device), cache_folder(cache)
    examples = read_examples(data, split, cache=cache, frames=frames)
    found = load_segmenter(segmenter, device=device) if segmenter else None
    detector = (lambda image: found.detect([image])[0]) if found else None
    report = benchmark.evaluate(model, examples, labels=labels, detector=detector, cache=cache)
    if as_json:
        print_json(report)
        return
    absent = f"; {report['images_without_file']} more have no file" if report["images_without_file"] else ""
    typer.echo(f"{counted(report['images'], 'image')} with {counted(report['triples'], 'triple')}{absent}")
    typer.echo(f"predicate accuracy {figure(report['predicate_accuracy'])}")
    typer.echo(f"object accuracy {figure(report['object_accuracy'])}\n")
    print_table(
        ("", *(key.replace("_", " ") for key in report["predcls"])),
        ((task, *map(figure, report[task].values())) for task in benchmark.TASKS if report[task]),
    )


def cache_folder(chosen: Path | None) -> Path:
    from platformdirs import user_cache_path

    return chosen or user_cache_path("scenemem") / "nodis"
