"""`scenemem train alfred`."""

from pathlib import Path
from typing import Annotated

import typer

from scenemem.cli.eval.alfred import Data
from scenemem.cli.eval.nodis import Device
from scenemem.cli.options import Json
from scenemem.cli.output import counted, print_json, printable
from scenemem.model.errors import InputError, require


def alfred(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="PATH", help="The parser to write.")] = Path("parser.npz"),
    members: Annotated[int, typer.Option(min=1, max=12, help="Networks in the ensemble.")] = 3,
    epochs: Annotated[int, typer.Option(min=1, help="For each network.")] = 6,
    hold_out: Annotated[
        bool, typer.Option("--hold-out", help="Leave out the rooms of `eval alfred --commands held-out`.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="Of the weights and the batches.")] = 0,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Train the command parser. The file is written after each network."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out must name a file in a folder that exists, got {out}")
    fit = require("scenemem.adapters.alfred.training.fit", "learn")
    from scenemem.adapters.alfred.dataset import read_examples

    examples = [each for each in read_examples(data, "train") if not (hold_out and each.held_out)]
    trainer, trained = fit.Trainer(examples, seed, device), []
    for number in range(1, members + 1):
        typer.echo(f"network {number} of {members}", err=True)
        trained.append(trainer.member(epochs, lambda loss: typer.echo(f"  loss {loss:.3f}", err=True)))
        trainer.save(trained, out)
    if as_json:
        print_json({"path": str(out), "commands": len(examples), "bytes": out.stat().st_size})
    else:
        typer.echo(f"wrote {printable(str(out))} from {counted(len(examples), 'command')}")
