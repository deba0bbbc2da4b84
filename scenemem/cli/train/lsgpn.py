"""`scenemem train lsgpn`."""

import dataclasses
from pathlib import Path
from typing import Annotated, Literal

import typer

from scenemem.cli.eval.options import figure
from scenemem.cli.options import Json
from scenemem.cli.output import print_json, printable
from scenemem.model.errors import InputError, require


def lsgpn(
    out: Annotated[Path, typer.Option(metavar="PATH", help="The weights to write.")] = Path(
        "lsgpn.safetensors"
    ),
    rooms: Annotated[
        Path | None, typer.Option(metavar="DIR", help="AI2-THOR metadata; rooms ending 01-26 are used.")
    ] = None,
    generated: Annotated[int, typer.Option(min=0, max=104, help="Generated rooms, besides those.")] = 64,
    frames: Annotated[int, typer.Option(min=1, help="Frames a room.")] = 96,
    preset: Annotated[Literal["default", "paper"], typer.Option(help="Sizes and recipe.")] = "default",
    epochs: Annotated[int | None, typer.Option(min=1, help="If not the preset's.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the tours, the noise and the training.")] = 0,
    device: Annotated[str | None, typer.Option(help="Default: cuda if it is there, or cpu.")] = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For rendered examples. Default: your user cache.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Train the network that predicts a frame's relations. The same command resumes an interrupted run."""
    if rooms is None and not generated:
        raise InputError("there is no room to train in: give --rooms, or --generated above 0")
    job = require("scenemem.learning.lsgpn.job", "learn")
    from platformdirs import user_cache_path

    from scenemem.learning.lsgpn.settings import PRESETS
    from scenemem.sim import dataset

    chosen = dataset.rooms(rooms, "train") if rooms else []
    chosen += dataset.rooms(None, "train", generated) if generated else []
    recipe = dataclasses.replace(PRESETS[preset], epochs=epochs or PRESETS[preset].epochs)
    command = (
        f"scenemem train lsgpn{' --rooms DIR' if rooms else ''} --generated {generated} --frames {frames} "
        f"--preset {preset} --epochs {recipe.epochs} --seed {seed}"
    )
    cache = cache or user_cache_path("scenemem") / "lsgpn"
    made = job.train_lsgpn(
        chosen, out, recipe, frames=frames, cache=cache, seed=seed, device=device, notes={"command": command}
    )
    if as_json:
        print_json(made)
    else:
        typer.echo(
            f"wrote {printable(str(out))}; edge F1 in held-out rooms: {figure(made['held_out_edge_f1'])}"
        )
