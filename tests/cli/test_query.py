import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from scenemem import SceneMemory
from scenemem.cli import app

NOTE = "[bold]x[/nothing] :smile: \x1b[2J"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("query") / "home.scenemem"
    with SceneMemory(path) as memory:
        memory.add("mug", center=(1.23456, 0, 1), size=(0.1, 0.1, 0.1), note=NOTE)
        yield path


def query(*arguments):
    return CliRunner().invoke(app, ["query", *map(str, arguments)], catch_exceptions=False)


def test_a_table_shows_stored_text_as_text(folder):
    result = query(
        folder, "MATCH (o:Object {scene: $scene}) RETURN o.category AS what, o.x AS x, o.note AS n"
    )
    header, _, row = result.stdout.splitlines()
    assert header.split() == ["what", "x", "n"]
    assert row.split(maxsplit=2)[:2] == ["mug", "1.235"]
    assert r"[bold]x[/nothing] :smile: \x1b[2J" in row


def test_parameters_are_json_or_text(folder):
    options = ["--param", "a=2", "--param", "b=it's a=b", "--param", 'c="2"', "--param", "d=[1.5]"]
    result = query(folder, "RETURN $a AS a, $b AS b, $c AS c, $d AS d", *options, "--json")
    assert json.loads(result.stdout) == [{"a": 2, "b": "it's a=b", "c": "2", "d": [1.5]}]


def test_it_writes_only_when_asked(folder):
    count = "MATCH (n:Note) RETURN count(n) AS n"
    assert query(folder, "CREATE (:Note)").exit_code == 1
    assert json.loads(query(folder, count, "--json").stdout) == [{"n": 0}]
    assert query(folder, "CREATE (:Note)", "--write").exit_code == 0
    assert json.loads(query(folder, count, "--json").stdout) == [{"n": 1}]


@pytest.mark.parametrize(
    "arguments", [["MATCH ("], ["RETURN 1", "--param", "a"], ["RETURN 1", "--scene", "no"]]
)
def test_an_error_is_one_line(folder, arguments):
    result = query(folder, *arguments)
    assert (result.exit_code, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert line.startswith("error: ")


def test_reading_makes_no_folder(tmp_path):
    assert query(tmp_path / "typo", "RETURN 1").exit_code == 1
    assert not (tmp_path / "typo").exists()


def test_a_user_needs_the_password_variable(monkeypatch):
    monkeypatch.delenv("NEO4J_PASSWORD", raising=False)
    assert "NEO4J_PASSWORD" in query("neo4j://never-contacted.invalid", "RETURN 1", "--user", "me").stderr


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "scenemem", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "build" in result.stdout
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert not imported & {"numpy", "numba", "neo4j", "scipy", "torch"}
