"""`scenemem train nodis`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from scenemem.cli.eval.nodis import Cache, Data, Device, Frames, cache_folder
from scenemem.cli.options import Json
from scenemem.cli.output import counted, print_json, printable
from scenemem.model.errors import require


def nodis(
    data: Data = None,
    out: Annotated[Path, typer.Option(metavar="PATH", help="The weights to write.")] = Path(
        "nodis.safetensors"
    ),
    preset: Annotated[
        Literal["default", "boxes", "paper"] | None,
        typer.Option(help="Sizes and recipe. `boxes` reads no pixels, and is chosen if no image has a file."),
    ] = None,
    preprocessor: Annotated[
        Literal["fc", "gcnn", "lstm"], typer.Option(help="Before the predicate ODE.")
    ] = "fc",
    ode: Annotated[bool, typer.Option(help="Keep or leave out both ODE layers.")] = True,
    backbone: Annotated[
        str | None, typer.Option(metavar="NAME", help="A timm model, or fasterrcnn_resnet50_fpn.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="If not the preset's.")] = None,
    hold_out: Annotated[
        bool, typer.Option("--hold-out", help="Leave out an eighth, for `eval nodis --split held-out`.")
    ] = False,
    frames: Frames = 16,
    seed: Annotated[int, typer.Option(min=0, help="Of the weights and the batches.")] = 0,
    device: Device = None,
    cache: Cache = None,
    as_json: Json = False,
) -> None:
    """Train the network for scene graphs of single images. The same command resumes an interrupted run."""
    fitting = require("scenemem.learning.nodis.fitting", "learn")
    from scenemem.learning.files import require_writable
    from scenemem.learning.nodis.readers import read_examples
    from scenemem.learning.nodis.settings import PRESETS

    require_writable(out)
    cache = cache_folder(cache)
    examples = read_examples(data, "fit" if hold_out else "train", cache=cache, frames=frames)
    if preset is None and backbone is None and not any(each.image for each in examples):
        typer.echo("no training image has a file, so this trains on boxes and labels alone", err=True)
        preset = "boxes"
    recipe = PRESETS[preset or "default"]
    sizes = recipe.architecture
    sizes = replace(sizes, preprocessor=preprocessor, ode=ode, backbone=backbone or sizes.backbone)
    recipe = replace(recipe, architecture=sizes, epochs=epochs or recipe.epochs)
    command = (
        f"scenemem train nodis{' --data DIR' * bool(data)} --preset {preset or 'default'} "
        f"--preprocessor {preprocessor}{' --no-ode' * (not ode)}{f' --backbone {backbone}' * bool(backbone)} "
        f"--epochs {recipe.epochs}{' --hold-out' * hold_out} --frames {frames} --seed {seed}"
    )
    notes = {"command": command, "data": data.resolve().name if data else "generated rooms"}
    made = fitting.train_nodis(examples, out, recipe, cache=cache, seed=seed, device=device, notes=notes)
    if as_json:
        print_json(made)
    else:
        typer.echo(f"wrote {printable(str(out))} from {counted(made['images'], 'image')}")
