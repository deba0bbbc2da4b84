"""`scenemem eval fusion`."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

import typer

from scenemem.cli.eval import options
from scenemem.cli.options import Json
from scenemem.cli.output import counted, print_json, print_table

SCORES = ("f1", "precision", "recall", "true", "predicted", "false", "missed")


def fusion(
    rooms: options.Rooms = None,
    split: options.Split = "all",
    count: options.Count = None,
    noise: options.Noise = "none",
    preset: options.Preset = "default",
    style: options.Style = "shapes",
    frames: options.Frames = 120,
    fps: Annotated[
        float | None, typer.Option(help="Film an unbroken walk at this rate, in place of --frames.")
    ] = None,
    tours: Annotated[int, typer.Option(min=1, help="Tours of each room before it changes.")] = 1,
    changes: Annotated[bool, typer.Option(help="Then rearrange the room and tour it once more.")] = True,
    seed: options.Seed = 0,
    errors: Annotated[bool, typer.Option("--errors", help="List every mistake.")] = False,
    as_json: Json = False,
) -> None:
    """Score objects, relations, supporters and changes."""
    from scenemem.evaluation.errors import mistakes
    from scenemem.evaluation.fusion import evaluate_room, figures
    from scenemem.evaluation.trial import Conditions
    from scenemem.sim import dataset

    conditions = Conditions(noise=noise, preset=preset, style=style, frames=frames, fps=fps, seed=seed)
    chosen, results = dataset.rooms(rooms, split, count), []
    for index, room in enumerate(chosen):
        with options.room_progress(room.name, index, len(chosen)) as advance:
            results.append(evaluate_room(room, conditions, tours=tours, changes=changes, on_frame=advance))
    report: dict[str, Any] = figures(results) | {"conditions": dataclasses.asdict(conditions)}
    if errors:
        report["errors"] = [mistake._asdict() for result in results for mistake in mistakes(result)]
    if as_json:
        print_json(report)
        return
    typer.echo(f"{counted(len(chosen), 'room')} drawn as {style}, noise {noise}, preset {preset}")
    _print_graph(report)
    _print_time(report)
    if errors:
        typer.echo()
        print_table(("room", "mistake", "what"), (mistake.values() for mistake in report["errors"]))


def _print_graph(report: Mapping[str, Any]) -> None:
    rows = [(f"{part}s", *(report[f"{part}_{score}"] for score in SCORES)) for part in ("node", "edge")]
    rows += [(f"  {name}", *(scores[key] for key in SCORES)) for name, scores in report["relations"].items()]
    _table(("", "F1", *SCORES[1:]), rows)
    shares = [report[f"supporter_{key}"] for key in ("right", "wrong", "none", "true")]
    _table(("", "right", "wrong", "none", "of"), [("stated supporters", *shares)])


def _print_time(report: Mapping[str, Any]) -> None:
    if len(report["tours"]) > 1:
        rows = [
            (
                str(number),
                t["node_f1"],
                t["edge_f1"],
                ", ".join(f"{n} {kind}" for kind, n in t["events"].items()),
            )
            for number, t in enumerate(report["tours"], 1)
        ]
        _table(("tour", "node F1", "edge F1", "events added"), rows)
    if changes := report["changes"]:
        keys = ("right_in_view", "count_in_view", "right", "count")
        kinds = ("removed", "moved", "removed_or_moved", "untouched")
        _table(
            ("after rearranging", "right", "of those in view", "right", "of all"),
            [(kind.replace("_", " "), *(changes[kind][key] for key in keys)) for kind in kinds],
        )
        node_f1, edge_f1 = options.figure(changes["node_f1"]), options.figure(changes["edge_f1"])
        typer.echo(f"{counted(changes['false_events'], 'false event')}; node F1 {node_f1}, edge F1 {edge_f1}")


def _table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    typer.echo()
    print_table(
        columns, ([cell if isinstance(cell, str) else options.figure(cell) for cell in row] for row in rows)
    )
