"""`scenemem train`: one module a model."""

import typer

from scenemem.cli.train.alfred import alfred
from scenemem.cli.train.lsgpn import lsgpn
from scenemem.cli.train.nodis import nodis
from scenemem.cli.train.policy import policy
from scenemem.cli.train.segmenter import segmenter

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@app.callback()
def _train() -> None:
    """Train a model, on a GPU if there is one."""


app.command()(segmenter)
app.command()(lsgpn)
app.command()(alfred)
app.command()(policy)
app.command()(nodis)
