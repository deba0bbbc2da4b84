"""`scenemem eval exploration`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from scenemem.cli.eval import options
from scenemem.cli.options import Json
from scenemem.cli.output import counted, print_json, print_table
from scenemem.model.errors import require

SHARES = ("node_recall", "node_precision", "edge_recall", "edge_precision")
MEANS = ("missed", "path_length", "steps")
TIMES = ("decision_ms", "decision_ms_p95")


def exploration(
    rooms: options.Rooms = None,
    split: options.Split = "all",
    count: options.Count = None,
    starts: Annotated[
        int | None, typer.Option(min=1, help="At most this many a room. Default: a sixteenth of its places.")
    ] = None,
    steps: Annotated[int, typer.Option(min=1, max=10_000, help="At most, an episode.")] = 40,
    policy: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A policy or a file of weights. May be repeated. Default: all six."
        ),
    ] = None,
    noise: options.Noise = "none",
    seed: Annotated[int, typer.Option(min=0, help="Of the starts, the noise and the policies.")] = 0,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw recall against steps.")] = None,
    as_json: Json = False,
) -> None:
    """Score the policies that decide where to look."""
    benchmark = require("scenemem.evaluation.exploration", "sim")
    from scenemem.evaluation.exploration_plot import check_plot, plot_recall
    from scenemem.exploration import make_policy
    from scenemem.sim import dataset

    results: dict[str, list[Any]] = {name: [] for name in policy or benchmark.POLICIES}
    for name in results.keys() - {"expert"}:
        make_policy(name)  # so that a wrong name or a missing extra shows at once
    if plot:
        check_plot(plot)
    chosen = dataset.rooms(rooms, split, count)
    for index, room in enumerate(chosen):
        with options.room_progress(room.name, index, len(chosen)) as advance:
            judge = benchmark.Judge(room, noise=noise, steps=steps, curve=plot is not None)
            for name, more in benchmark.evaluate_room(judge, list(results), starts, seed, advance).items():
                results[name] += more
    report = {name: benchmark.figures(own, results.get("frontier", ())) for name, own in results.items()}
    if plot:
        plot_recall({name: figures["recall_by_step"] for name, figures in report.items()}, plot)
    if as_json:
        print_json(report)
        return
    episodes = counted(len(next(iter(results.values()))), "start")
    typer.echo(f"{episodes} in {counted(len(chosen), 'room')}, {steps} steps, noise {noise}; 95% intervals")
    columns = ("policy", *(key.replace("_", " ") for key in (*SHARES, *MEANS)), "ms a decision", "p95")
    print_table(columns, (_row(name, figures) for name, figures in report.items()))


def _row(name: str, figures: Mapping[str, Any]) -> list[str]:
    def cell(key: str, places: int) -> str:
        value, interval = figures[key], figures.get(f"{key}_ci")
        spread = f" ({interval[0]:.{places}f}-{interval[1]:.{places}f})" if interval else ""
        return "-" if value is None else f"{value:.{places}f}{spread}"

    return [name, *(cell(key, 3) for key in SHARES), *(cell(key, 1) for key in (*MEANS, *TIMES))]
