"""`scenemem eval`: one module a benchmark."""

import typer

from scenemem.cli.eval.alfred import alfred
from scenemem.cli.eval.exploration import exploration
from scenemem.cli.eval.fusion import fusion
from scenemem.cli.eval.nodis import nodis
from scenemem.cli.eval.questions import questions
from scenemem.cli.eval.relations import relations
from scenemem.cli.eval.rooms import rooms

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)


@app.callback()
def _eval() -> None:
    """Score the memory against the truth, in simulated rooms."""


app.command()(fusion)
app.command()(questions)
app.command()(relations)
app.command()(rooms)
app.command()(alfred)
app.command()(exploration)
app.command()(nodis)
