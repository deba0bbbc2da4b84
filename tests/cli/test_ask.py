import json

import pytest
from typer.testing import CliRunner

from scenemem import SceneMemory
from scenemem.cli import app


@pytest.fixture(scope="module")
def folder(local_server):
    with SceneMemory(**local_server, scene="asked") as memory:
        memory.add("table", center=(0, 0, 0.35), size=(1.2, 0.8, 0.7))
        memory.add("[bold]mug", center=(0, 0, 0.75), size=(0.1, 0.1, 0.1))
        yield local_server["location"]


def ask(folder, *arguments):
    return CliRunner().invoke(app, ["ask", folder, *arguments, "--scene", "asked"], catch_exceptions=False)


def test_prints_a_sentence_and_on_request_its_cypher(folder):
    assert ask(folder, "What is on the table?").stdout == "There is a [bold]mug on the table.\n"
    assert "MATCH" in ask(folder, "What is on the table?", "--cypher").stdout


def test_json_with_a_viewpoint_and_an_alias(folder):
    result = ask(
        folder, "How far is the bench?", "--viewpoint", "-3,0,0.35", "--alias", "bench=table", "--json"
    )
    answer = json.loads(result.stdout)
    assert (answer["value"], answer["certain"], answer["objects"][0]["category"]) == (3.0, True, "table")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Is there a red mug?"], "'red'"),
        (["Is there a mug?", "--viewpoint", "here"], "--viewpoint"),
        (["Is there a mug?", "--alias", "cup"], "--alias"),
    ],
)
def test_errors_are_one_line(folder, arguments, cause):
    result = ask(folder, *arguments)
    assert result.exit_code == 1 and cause in result.stderr and result.stderr.count("\n") == 1
