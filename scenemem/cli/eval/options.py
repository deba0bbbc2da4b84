"""The options that benchmarks share, and their progress on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from scenemem.cli.output import printable

Rooms = Annotated[
    Path | None,
    typer.Option(
        "--rooms",
        metavar="DIR",
        help="AI2-THOR metadata, a .json or .json.gz file a room. Default: generated rooms.",
    ),
]
Split = Annotated[
    Literal["all", "train", "validation", "test"],
    typer.Option("--split", help="The paper's split: rooms ending 01-26, 27-28 or 29-30."),
]
Count = Annotated[
    int | None,
    typer.Option(
        "--count", min=1, help="At most this many rooms. Default: all of DIR, or four generated ones."
    ),
]
Noise = Annotated[
    Literal["none", "standard", "hard"], typer.Option("--noise", help="Faults of detector, depth and poses.")
]
Preset = Annotated[Literal["default", "paper"], typer.Option("--preset", help="The fusion settings.")]
Style = Annotated[
    Literal["shapes", "boxes"],
    typer.Option("--style", help="Draw things in their shapes, or as solid boxes."),
]
Frames = Annotated[int, typer.Option("--frames", min=1, help="Frames a tour, 30 degrees apart.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="Of the tours, the noise and the changes.")]


@contextmanager
def room_progress(name: str, index: int, rooms: int) -> Iterator[Callable[[int, int], None]]:
    """A line for the room, and a bar on a terminal. It yields a callback for steps done and total."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    typer.echo(f"room {index + 1} of {rooms}: {printable(name)}", err=True)
    console = Console(stderr=True)
    with Progress(
        BarColumn(), MofNCompleteColumn(), console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def figure(value: float | int | None) -> str:
    """A share to three places, a count as it is, and a dash for a share of nothing."""
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
