import json

import pytest
from typer.testing import CliRunner

from scenemem import SceneMemory
from scenemem.cli import app


@pytest.fixture(scope="module")
def run(local_server):
    with SceneMemory(**local_server, scene="captioned") as memory:
        memory.add("table", center=(0, 0, 0.35), size=(1.2, 0.8, 0.7))
        memory.add("[bold]mug", center=(0, 0, 0.75), size=(0.1, 0.1, 0.1))
    command = ["caption", local_server["location"], "--scene", "captioned"]
    return lambda *arguments: CliRunner().invoke(app, [*command, *arguments], catch_exceptions=False)


def test_text_and_json(run):
    assert run().stdout == run("--all").stdout
    assert run().stdout.endswith(" with a table. On it is a [bold]mug.\n")
    assert json.loads(run("--max-words", "8", "--json").stdout)["caption"].endswith(" with a table.")


@pytest.mark.parametrize("arguments", [["--max-words", "2"], ["--max-words", "20", "--all"]])
def test_errors_are_one_line(run, arguments):
    result = run(*arguments)
    assert result.exit_code == 1 and "words" in result.stderr and result.stderr.count("\n") == 1
