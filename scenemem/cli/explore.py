"""`scenemem explore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scenemem.cli import options
from scenemem.cli.eval.options import Noise
from scenemem.cli.output import counted, print_json, printable
from scenemem.cli.thor import start_controller
from scenemem.model.errors import InputError, require

if TYPE_CHECKING:
    from scenemem.exploration import NextView
    from scenemem.sim.room import Room

PAUSE = 60.0  # seconds on the environment's clock since the memory's last frame


def explore(
    memory: options.Memory,
    room: Annotated[
        str | None,
        typer.Option(
            metavar="ROOM",
            help="kitchen (default), living room, bedroom, bathroom, house, or an AI2-THOR metadata file.",
        ),
    ] = None,
    thor: Annotated[
        str | None, typer.Option(metavar="SCENE", help="Drive AI2-THOR in this scene, such as FloorPlan1.")
    ] = None,
    cloud: Annotated[bool, typer.Option("--cloud", help="With --thor: render with no display.")] = False,
    policy: Annotated[
        str,
        typer.Option(metavar="NAME", help="default, learned, paper, frontier, random, or a file of weights."),
    ] = "default",
    steps: Annotated[int, typer.Option(min=0, help="At most.")] = 40,
    find: Annotated[str | None, typer.Option(metavar="CATEGORY", help="Search for one, and stop.")] = None,
    where: Annotated[
        bool, typer.Option("--next", help="Only print the pose to go to next. It needs no simulator.")
    ] = False,
    noise: Noise = "none",
    room_seed: Annotated[int, typer.Option(min=0, help="Which generated room.")] = 0,
    seed: Annotated[int, typer.Option(min=0, help="Of the start, the noise and the policy.")] = 0,
    scene: options.Scene = "default",
    database: options.Database = None,
    user: options.User = None,
    as_json: options.Json = False,
) -> None:
    """Let an agent explore a simulated room, and remember what it sees."""
    from scenemem import exploration

    if sum(map(bool, (room, thor, where))) > 1:
        raise InputError("give only one of --room, --thor and --next")
    if where:
        with options.open_memory(memory, scene, database, user, read_only=True) as opened:
            _print_view(exploration.next_view(opened, find=find), as_json)
        return
    # Whatever can be refused is, before a memory is made.
    agent = exploration.make_policy(policy, find=find, seed=seed)
    world = None if thor else _room(room or "kitchen", room_seed)
    simulator = require(
        "scenemem.sim.thor_env" if thor else "scenemem.sim.raycast_env", "thor" if thor else "sim"
    )
    with options.open_memory(memory, scene, database, user) as opened:
        common = {"noise": noise, "start_time": 0.0 if opened.latest is None else opened.latest + PAUSE}
        if thor:
            env = simulator.ThorEnvironment(start_controller(cloud), thor, **common)
        else:
            env = simulator.RaycastEnvironment(world, **common)
        before = {each.id for each in opened.objects()}
        with env:
            done = exploration.explore(opened, env, agent, steps=steps, find=find, seed=seed)
        ids = {each.id for each in opened.objects()}
    report: dict[str, Any] = {"ending": done.ending, "steps": done.steps, "path_length": done.length}
    report |= {
        "blocked": done.blocked,
        "objects": len(ids),
        "new_objects": len(ids - before),
        "found": done.found,
    }
    if as_json:
        print_json(report | {"poses": [pose._asdict() for pose in done.poses]})
        return
    typer.echo(
        f"{done.ending} after {counted(done.steps, 'step')} and {done.length:.1f} m; "
        f"{counted(len(ids), 'object')} remembered, {report['new_objects']} new"
    )
    for each in done.found:
        place = f" at ({', '.join(f'{v:.2f}' for v in each.center)})" if each.center else ""
        typer.echo(f"{printable(each.category)} {each.id}{place}")
    if find is not None and not done.found:
        typer.echo(f"no {printable(find)} was found")


def _room(name: str, seed: int) -> "Room":
    from scenemem.sim.generate import KINDS, generate_house, generate_room
    from scenemem.sim.thor_metadata import load_room

    if name in KINDS or name == "house":
        return generate_house(seed) if name == "house" else generate_room(name, seed)
    if not Path(name).is_file():
        raise InputError(f"{name!r} is no file, nor one of {', '.join(KINDS)}, house")
    return load_room(name)


def _print_view(view: "NextView | None", as_json: bool) -> None:
    if as_json:
        print_json(view)
    elif view is None:
        typer.echo("no view is worth going to")
    else:
        x, y = view.position
        typer.echo(f"go to ({x:.2f}, {y:.2f}) and face {view.heading:.2f} rad from the x axis: {view.reason}")
