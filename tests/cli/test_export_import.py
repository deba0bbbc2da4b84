import json

from typer.testing import CliRunner

import scenemem as sm
from scenemem.cli import app
from tests.boxworld import eventful, one, state
from tests.conftest import delete_scenes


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


def test_a_scene_goes_from_a_folder_to_neo4j_and_back_by_file_and_by_backup(
    local_server, neo4j_server, tmp_path, monkeypatch
):
    folder, uri, file, frames = (
        local_server["location"],
        neo4j_server["location"],
        tmp_path / "a.json",
        eventful(),
    )
    user, password = neo4j_server["auth"] or ("", "")
    monkeypatch.setenv("NEO4J_PASSWORD", password)
    login, owner = (
        ["--user", user] * bool(user),
        "MATCH (p:Person)-[:OWNS]->({scene: $scene}) RETURN p.name AS n",
    )

    def do(command, location, path, scene, *options):
        result = run(command, location, path, "--scene", scene, *options, *(login if location == uri else ()))
        assert (result.exit_code, result.stderr) == (0, "")

    with (
        sm.SceneMemory(folder, scene="travels") as first,
        sm.SceneMemory(folder, scene="travels back") as last,
    ):
        first.observe_all(frames[:7])
        mine = "MATCH (m:Object {scene: $scene, id: $id}) CREATE (:Person {name: 'travels'})-[:OWNS]->(m)"
        first.query(mine, {"id": one(first, "mug").id}, write=True)
        try:
            do("export", folder, file, "travels")
            do("import", uri, file, "travels")
            with sm.SceneMemory(**neo4j_server, scene="travels") as remote:
                for memory in (first, remote):
                    memory.observe_all(frames[7:])
                do("backup", uri, tmp_path / "backup", "travels")
                do("export", uri, file, "travels")
                do("import", folder, file, "travels back")
                assert state(last) == state(remote) == state(first)

                remote.forget(one(remote, "mug"))
                do("import", uri, tmp_path / "backup", "travels", "--replace")
                assert remote.objects() == first.objects() and remote.relations() == first.relations()
                assert last.query(owner) == remote.query(owner) == [{"n": "travels"}]
                remote.query("MATCH (p:Person {name: 'travels'}) DETACH DELETE p", write=True)
        finally:
            delete_scenes(neo4j_server, "travels")
