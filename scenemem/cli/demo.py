"""`scenemem demo`."""

import shlex
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from scenemem.cli.options import Database, Json, Scene, User, open_memory
from scenemem.cli.output import print_json, print_table, printable
from scenemem.cli.view import show
from scenemem.cypher import statement
from scenemem.model.errors import InputError, require
from scenemem.model.operation import Operation

if TYPE_CHECKING:
    from scenemem.io.recording import Recording
    from scenemem.memory import SceneMemory
    from scenemem.model.changes import NodeChange

RECORDING = Path(__file__).parent.parent / "demo_recording"
QUESTIONS = (
    "How many mugs are there?",
    "What is on the dining table?",
    "Where is the apple?",
    "Is there a cup in the sink?",
    "Is there a laptop?",
)
TEMPORARY = ":memory:"


@dataclass(frozen=True)
class Step:
    """What one frame, counted from 1, did to one object. `votes` are shares of its votes afterwards."""

    frame: int
    operation: Operation
    id: int
    category: str
    votes: Mapping[str, float]


@dataclass
class Log:
    steps: list[Step] = field(default_factory=list)
    relations: Counter[Operation] = field(default_factory=Counter)


def demo(
    memory: Annotated[
        str,
        typer.Argument(
            metavar="[MEMORY]", show_default=False, help="A folder or a Neo4j URI, to keep the memory."
        ),
    ] = TEMPORARY,
    view: Annotated[bool, typer.Option("--view", help="Then show it in the browser.")] = False,
    scene: Scene = "default",
    database: Database = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Build a memory of a small kitchen, ask it questions and query it."""
    from scenemem.io.sequence import read_sequence

    if view:
        require("viser", "view")
    frames = read_sequence(RECORDING)
    if not as_json:
        typer.echo(f"Fusing {len(frames)} RGB-D frames of a simulated kitchen, with a detector's mistakes.")
        typer.echo("(A first run compiles its kernels, which takes a little while.)")
    with open_memory(memory, scene, database, user) as opened:
        report = _report(opened, _fuse(opened, frames))
        if as_json:
            print_json(report)
        else:
            _print_operations(report)
            _print_answers(report)
            _print_next(memory, scene, database, user)
        if view:
            show(opened)


def _print_next(memory: str, scene: str, database: str | None, user: str | None) -> None:
    if memory == TEMPORARY:
        typer.echo("\nTo keep this memory and ask your own questions: scenemem demo kitchen.scenemem")
    else:
        options = {"--scene": None if scene == "default" else scene, "--database": database, "--user": user}
        given = [word for option, value in options.items() if value for word in (option, value)]
        command = shlex.join(["scenemem", "ask", memory, "Where is the toaster?", *given])
        typer.echo(f"\nThe memory is kept. Next: {printable(command)}")


def _fuse(memory: "SceneMemory", frames: "Recording") -> Log:
    """Goes on where an earlier demo stopped, and leaves any other scene alone."""
    bookmark = f"demo-{frames.fingerprint}"
    done = memory.bookmarks.get(bookmark, 0)
    if not done and (memory.objects() or memory.structure()):
        raise InputError(f"scene {memory.scene!r} is not empty; give the demo a new folder or --scene")
    log = Log()
    for number, frame in enumerate(frames[done:], done + 1):
        changes = memory.observe(frame, bookmark=bookmark)
        log.steps += (_step(memory, number, node) for node in changes.objects)
        log.relations.update(edge.operation for edge in changes.edges)
    return log


def _step(memory: "SceneMemory", frame: int, node: "NodeChange") -> Step:
    """As a reader of `:Object` sees it: a candidate that comes to be believed is an ADD."""
    thing = memory.get(node.id)
    if thing is None or node.label != "Object":
        return Step(frame, Operation.REMOVE, node.id, "", {})
    operation = node.operation if node.previous_label in (None, "Object") else Operation.ADD
    total = sum(thing.votes.values())
    return Step(frame, operation, node.id, thing.category, {k: v / total for k, v in thing.votes.items()})


def _report(memory: "SceneMemory", log: Log) -> dict[str, Any]:
    from scenemem.adapters import ask

    counts = {"objects": Counter(step.operation for step in log.steps), "relations": log.relations}
    answers = {question: ask(memory, question) for question in QUESTIONS}
    cypher = statement("demo/on_the_table")
    return {
        "objects": len(memory.objects()),
        "relations": len(memory.relations()),
        "operations": {kind: {each: count[each] for each in Operation} for kind, count in counts.items()},
        "steps": log.steps,
        "answers": [
            {"question": question, "text": answer.text, "value": answer.value, "certain": answer.certain}
            for question, answer in answers.items()
        ],
        "query": {"cypher": cypher, "rows": memory.query(cypher)},
    }


def _print_operations(report: Mapping[str, Any]) -> None:
    if not report["steps"]:
        typer.echo(f"\nBuilt before: {report['objects']} objects and {report['relations']} relations.")
        return
    _heading("Each frame is one transaction of operations")
    rows = ([kind, *counts.values(), report[kind]] for kind, counts in report["operations"].items())
    print_table(["", *Operation, "now"], rows)
    if story := _story(report["steps"]):
        _heading(f"Votes put a wrong label right (object {story[0].id})")
        print_table(["frames", "operation", "category", "votes"], _runs(story))


def _story(steps: Sequence[Step]) -> list[Step]:
    """The steps of the relabelled object that takes the fewest lines to tell."""
    relabelled = sorted({step.id for step in steps if step.operation == Operation.REPLACE})
    stories = ([step for step in steps if step.id == id] for id in relabelled)
    return min(stories, key=lambda story: (len(list(_runs(story))), -len(story)), default=[])


def _runs(story: Sequence[Step]) -> Iterator[list[str]]:
    """A row for each run of like steps."""
    for (operation, category), group in groupby(story, lambda step: (step.operation, step.category)):
        run = list(group)
        frames = str(run[0].frame) if len(run) == 1 else f"{run[0].frame}-{run[-1].frame}"
        yield [frames, operation, category, ", ".join(f"{k} {v:.0%}" for k, v in run[-1].votes.items())]


def _print_answers(report: Mapping[str, Any]) -> None:
    _heading("Questions")
    for answer in report["answers"]:
        typer.echo(f"{answer['question']}\n    {printable(answer['text'])}")
    _heading("Cypher")
    typer.echo(textwrap.indent(report["query"]["cypher"], "    ") + "\n")
    if rows := report["query"]["rows"]:
        print_table(list(rows[0]), (row.values() for row in rows))


def _heading(text: str) -> None:
    typer.secho(f"\n{text}", bold=True)
