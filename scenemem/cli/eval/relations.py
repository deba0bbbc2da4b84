"""`scenemem eval relations`."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from scenemem.cli.eval import options
from scenemem.cli.options import Json
from scenemem.cli.output import counted, print_json, print_table
from scenemem.model.errors import InputError, require

COLUMNS = ("edge_f1", "edge_precision", "edge_recall", "edge_f1_with_undetected")


def relations(
    rooms: options.Rooms = None,
    split: Annotated[
        Literal["all", "train", "validation", "test"] | None,
        typer.Option(
            help="Default: all of DIR, or generated validation rooms. LSGPN was trained on `train`."
        ),
    ] = None,
    count: options.Count = None,
    noise: options.Noise = "standard",
    preset: options.Preset = "default",
    style: options.Style = "shapes",
    frames: options.Frames = 120,
    method: Annotated[list[str] | None, typer.Option(help="Score only this one; may be repeated.")] = None,
    weights: Annotated[Path | None, typer.Option(metavar="PATH", help="LSGPN's, if not the shipped.")] = None,
    seed: options.Seed = 0,
    as_json: Json = False,
) -> None:
    """Score learned relations, the rules and the category prior, on single frames and fused."""
    from scenemem.evaluation.relations import Tally, evaluate_room, figures
    from scenemem.evaluation.trial import Conditions
    from scenemem.sim import dataset

    methods = _methods(method, weights)
    conditions = Conditions(noise=noise, preset=preset, style=style, frames=frames, seed=seed)
    chosen = dataset.rooms(rooms, split or ("all" if rooms else "validation"), count)
    tallies = {name: Tally() for name in methods}
    for index, room in enumerate(chosen):
        with options.room_progress(room.name, index, len(chosen)) as advance:
            evaluate_room(room, conditions, methods, tallies, advance)
    report = figures(tallies)
    if as_json:
        print_json(
            report | {"rooms": [room.name for room in chosen], "conditions": dataclasses.asdict(conditions)}
        )
        return
    typer.echo(f"{counted(len(chosen), 'room')} drawn as {style}, noise {noise}, preset {preset}\n")
    _print({name: report[name] for name in methods})


def _methods(wanted: list[str] | None, weights: Path | None) -> dict[str, Any]:
    from scenemem.fusion.predicted import MODELS, RULES, load_predictor

    known = (*MODELS, RULES, "prior")
    if unknown := [name for name in wanted or () if name not in known]:
        raise InputError(f"unknown method {unknown[0]!r}; choose from {', '.join(known)}")

    def load(name: str) -> Any:
        if name not in ("lsgpn", "rules+lsgpn", "prior"):
            return load_predictor(name)
        prior = require("scenemem.learning.lsgpn.prior", "learn")
        model = prior.Lsgpn.load(weights, keeps_rules=name == "rules+lsgpn")
        return prior.Prior(model) if name == "prior" else model

    return {name: load(name) for name in wanted or known}


def _print(methods: dict[str, Any]) -> None:
    rows = [
        (
            name,
            *map(options.figure, (*(m[key] for key in COLUMNS), m["fused"]["edge_f1"])),
            m["milliseconds"] or "-",
        )
        for name, m in methods.items()
    ]
    print_table(("", "F1", "precision", "recall", "F1 with undetected", "fused F1", "ms, 15 objects"), rows)
    typer.echo()
    scores = [each["relations"] for each in methods.values()]
    print_table(
        ("F1 on single frames", "true", *methods),
        (
            (
                predicate,
                counts["true"],
                *(options.figure(each.get(predicate, {}).get("f1")) for each in scores),
            )
            for predicate, counts in scores[0].items()
        ),
    )
