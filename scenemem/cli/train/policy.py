"""`scenemem train policy`."""

import dataclasses
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from scenemem.cli.options import Json
from scenemem.cli.output import print_json, printable
from scenemem.model.errors import InputError, require


def policy(
    out: Annotated[Path, typer.Option(metavar="PATH", help="The weights to write.")] = Path(
        "policy.safetensors"
    ),
    rooms: Annotated[
        Path | None, typer.Option(metavar="DIR", help="AI2-THOR metadata; rooms ending 01-26 are used.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, help="At most this many of those.")] = 40,
    generated: Annotated[
        int | None,
        typer.Option(min=0, max=104, help="Generated rooms. Default: 8 besides those, or else 48."),
    ] = None,
    preset: Annotated[
        Literal["default", "paper"], typer.Option(help="The scorer of viewpoints, or the paper's LSTM.")
    ] = "default",
    without: Annotated[
        list[str] | None,
        typer.Option(
            metavar="INPUT", help="Hide action, image, local or global from the LSTM. May be repeated."
        ),
    ] = None,
    demonstrations: Annotated[int | None, typer.Option(min=1, help="If not the preset's.")] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="Of imitation a round, if not the preset's.")
    ] = None,
    episodes: Annotated[int | None, typer.Option(min=0, help="Of REINFORCE, if not the preset's.")] = None,
    imitated: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Also write the weights from before REINFORCE.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the starts and the training.")] = 0,
    cache: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the viewpoints. Default: your user cache.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Train a policy that explores, by imitation and REINFORCE. The same command resumes a broken run."""
    job = require("scenemem.learning.policy.job", "learn")
    from platformdirs import user_cache_path

    from scenemem.exploration.policies import WEIGHTS_SUFFIX
    from scenemem.learning.policy.settings import INPUTS, PRESETS
    from scenemem.sim import dataset

    hidden = sorted(set(without or ()))
    if hidden and (preset != "paper" or set(hidden) - set(INPUTS)):
        raise InputError(f"--without goes with --preset paper, and takes one of {', '.join(INPUTS)}")
    if any(path and path.suffix != WEIGHTS_SUFFIX for path in (out, imitated)):
        raise InputError(f"the name of a file of weights must end in {WEIGHTS_SUFFIX}")
    generated = (8 if rooms else 48) if generated is None else generated
    chosen = dataset.rooms(rooms, "train", count) if rooms else []
    chosen += dataset.rooms(None, "train", generated) if generated else []
    base, asked = PRESETS[preset], {"demonstrations": demonstrations, "epochs": epochs, "episodes": episodes}
    sizes: dict[str, Any] = {
        key: getattr(base, key) if value is None else value for key, value in asked.items()
    }
    architecture = dataclasses.replace(base.architecture, inputs=tuple(i for i in INPUTS if i not in hidden))
    words = [f"--rooms DIR --count {count}"] * bool(rooms) + [f"--generated {generated} --preset {preset}"]
    words += [f"--without {name}" for name in hidden] + [f"--{key} {value}" for key, value in sizes.items()]
    made = job.train_policy(
        chosen,
        out,
        dataclasses.replace(base, architecture=architecture, **sizes),
        cache=cache or user_cache_path("scenemem") / "policy",
        seed=seed,
        imitated=imitated,
        notes={"command": f"scenemem train policy {' '.join(words)} --seed {seed}"},
    )
    if as_json:
        print_json(made)
    else:
        typer.echo(f"wrote {printable(str(out))}; score it with scenemem eval exploration --policy")
