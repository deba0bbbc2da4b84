import json

from typer.testing import CliRunner

import scenemem as sm
from scenemem.cli import app


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_a_scene_goes_through_a_file_into_another(local_server, tmp_path):
    folder, file = local_server["location"], tmp_path / "home.json"
    with sm.SceneMemory(folder, scene="exported") as memory:
        memory.add("table", (0, 0, 0.4), (1, 1, 0.8))
        memory.add("mug", (0, 0, 0.85), (0.1, 0.1, 0.1))
    assert run("export", folder, file, "--scene", "exported").stdout == f"Wrote {file}.\n"
    command = ("import", folder, file, "--scene", "imported")
    assert "has 2 objects, 0 rooms, 2 relations" in run(*command).stdout
    again = run(*command)
    assert again.exit_code == 1 and "--replace" in again.stderr
    assert json.loads(run(*command, "--replace", "--json").stdout)["objects"] == 2


def test_bad_input_makes_no_memory(tmp_path):
    (file := tmp_path / "cut.json").write_text('{"format": "scenem')
    assert "cut.json: it is not whole JSON" in run("import", tmp_path / "new", file).stderr
    assert "NUMBER=NAME" in run("import", tmp_path / "new", file, "--label", "chair").stderr
    assert "says no format" in run("export", tmp_path / "new", tmp_path / "home.xyz").stderr
    assert list(tmp_path.iterdir()) == [file]
