"""The `scenemem` command. One module a command; each imports what is heavy only when it runs."""

from collections.abc import Sequence
from typing import Any

import typer
from typer.core import TyperGroup

from scenemem.cli.ask import ask
from scenemem.cli.backup import backup
from scenemem.cli.build import build
from scenemem.cli.caption import caption
from scenemem.cli.coco import export_coco
from scenemem.cli.demo import demo
from scenemem.cli.eval import app as benchmarks
from scenemem.cli.explore import explore
from scenemem.cli.export import export
from scenemem.cli.ground import ground
from scenemem.cli.image_graph import image_graph
from scenemem.cli.import_ import import_
from scenemem.cli.mcp import mcp
from scenemem.cli.query import query
from scenemem.cli.thor import thor_rooms
from scenemem.cli.train import app as training
from scenemem.cli.view import view
from scenemem.model.errors import SceneMemoryError

INTERRUPTED = 130  # what shells report for Ctrl-C


class _Commands(TyperGroup):
    """Turns the library's errors, and Ctrl-C, into one line and an exit status."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except SceneMemoryError as error:
            typer.echo(f"error: {' '.join(line.strip() for line in str(error).splitlines())}", err=True)
            raise typer.Exit(1) from None
        except KeyboardInterrupt:
            typer.echo("interrupted", err=True)
            raise typer.Exit(INTERRUPTED) from None


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@app.callback()
def _scenemem() -> None:
    """Scene memory for embodied agents: posed RGB-D frames in, a 3D scene graph in Neo4j out."""


app.command()(demo)
app.command()(build)
app.command()(ask)
app.command()(ground)
app.command()(caption)
app.command()(query)
app.command()(explore)
app.command()(view)
app.command()(mcp)
app.command()(export)
app.command("import")(import_)
app.command()(backup)
app.command()(image_graph)
app.command()(thor_rooms)
app.command()(export_coco)
app.add_typer(benchmarks, name="eval")
app.add_typer(training, name="train")


def main(arguments: Sequence[str] | None = None) -> None:
    app(args=arguments, prog_name="scenemem")
