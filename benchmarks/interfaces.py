"""Each feature through each interface, on the demo's kitchen and on a hall of its copies.

    python -m benchmarks.interfaces [--objects 2000] [--json]

Needs the `langchain`, `mcp`, `plot` and `test` extras. Times are milliseconds. A command starts Python, and
the server of a closed folder. The other rows are medians on an open memory.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Annotated

import typer

import scenemem as sm
from benchmarks.common import (
    Row,
    median_ms,
    observe_kitchens,
    own_megabytes,
    print_columns,
    server_megabytes,
)
from scenemem import adapters
from scenemem.cli.demo import RECORDING
from scenemem.exploration import next_view

QUICK, SLOW = 15, 3  # repeats
COUNT, COMMAND = "How many mugs are there?", "Put a clean mug on the counter"
CYPHER = "MATCH (o:Object {scene: $scene, category: 'mug'}) RETURN count(o) AS mugs"
TOOL_CALLS = {
    "count": {"category": "mug"},
    "where": {"category": "fridge"},
    "cypher": {"query": CYPHER},
    "relations": {"category": "fridge"},
    "changes": {"category": "mug"},
    "ask": {"question": "What is on the dining table?"},
    "describe": {},
}


def command(*arguments: object, **environment: str) -> float:
    line = [sys.executable, "-m", "scenemem", *map(str, arguments)]
    run = partial(subprocess.run, line, check=True, stdout=subprocess.PIPE, env=os.environ | environment)
    return median_ms(run, 1)


def built(folder: Path, objects: int) -> Row:
    with sm.SceneMemory(folder) as memory:
        observe_kitchens(memory, objects)
        return {
            "objects": len(memory.objects()),
            "MB to build it, server included": own_megabytes() + server_megabytes(folder),
        }


def python(memory: sm.SceneMemory, scratch: Path) -> Row:
    quick = {
        "query": partial(memory.query, CYPHER),
        "ask, a count": partial(adapters.ask, memory, COUNT),
        "ask, next to": partial(adapters.ask, memory, "What is next to the fridge?"),
        "ground": partial(adapters.ground, memory, COMMAND),
    }
    slow = {
        "caption": partial(adapters.caption, memory),
        "maps": lambda: memory.maps().feasible,
        "next_view": partial(next_view, memory),
        "export": partial(sm.export_graph, memory, scratch / "scene.json"),
        "export, a picture": partial(sm.export_graph, memory, scratch / "scene.png"),
    }
    row = {name: median_ms(work, QUICK) for name, work in quick.items()}
    return row | {name: median_ms(work, SLOW) for name, work in slow.items()}


def langchain(memory: sm.SceneMemory) -> Row:
    from scenemem.adapters.langchain import langchain_tools

    tools = {tool.name: tool for tool in langchain_tools(memory)}
    return {name: median_ms(partial(tools[name].invoke, given), QUICK) for name, given in TOOL_CALLS.items()}


async def over_mcp(folder: Path) -> Row:
    import mcp

    server = mcp.StdioServerParameters(
        command=sys.executable, args=["-m", "scenemem", "mcp", str(folder)], env=dict(os.environ)
    )
    async with mcp.Client(server) as client:

        async def call(name: str) -> float:
            start = time.perf_counter()
            if (result := await client.call_tool(name, TOOL_CALLS[name])).is_error:
                raise RuntimeError(result.content)
            return 1000 * (time.perf_counter() - start)

        return {name: median([await call(name) for _ in range(QUICK)]) for name in TOOL_CALLS}


def commands(folder: Path, scratch: Path) -> Row:
    return {
        "ask": command("ask", folder, COUNT),
        "ground": command("ground", folder, COMMAND),
        "caption": command("caption", folder),
        "explore --next": command("explore", folder, "--next"),
        "export": command("export", folder, scratch / "scene.json"),
        "import": command("import", scratch / "imported", scratch / "scene.json"),
        "backup": command("backup", folder, scratch / "backup"),
        "build, a visit to one kitchen": command("build", scratch / "backup", RECORDING),
    }


def measure(scratch: Path, objects: int) -> Row:
    def reopen() -> None:
        with sm.SceneMemory(folder) as memory:
            memory.objects("mug")

    folder = scratch / "memory"
    with ProcessPoolExecutor(1, get_context("spawn")) as alone:  # so that its memory is its own
        row = alone.submit(built, folder, objects).result()
    with sm.SceneMemory(folder) as memory:
        parts = {
            "Python": python(memory, scratch),
            "LangChain": langchain(memory),
            "MCP": asyncio.run(over_mcp(folder)),
        }
    parts["Python"]["reopen"] = median_ms(reopen, 1)
    parts["scenemem"] = commands(folder, scratch)
    return row | {f"{part} {name}": value for part, times in parts.items() for name, value in times.items()}


def starting(scratch: Path) -> Row:
    return {
        "scenemem --help": median(command("--help") for _ in range(SLOW)),
        "scenemem demo, compiling": command("demo", NUMBA_CACHE_DIR=str(scratch)),
        "scenemem demo": command("demo", NUMBA_CACHE_DIR=str(scratch)),
    }


def main(
    objects: Annotated[int, typer.Option(min=100)] = 2000,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    report = {}
    for name, size in (("a kitchen", 1), ("a hall", objects)):
        with tempfile.TemporaryDirectory(suffix=".scenemem", dir=".") as scratch:
            report[name] = measure(Path(scratch).resolve(), size)
    with tempfile.TemporaryDirectory() as scratch:
        report["a kitchen"] |= starting(Path(scratch))
    print_columns(report, as_json)


if __name__ == "__main__":
    typer.run(main)
