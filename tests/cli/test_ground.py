import json

import pytest
from typer.testing import CliRunner

from scenemem import SceneMemory
from scenemem.cli import app


@pytest.fixture(scope="module")
def folder(local_server):
    with SceneMemory(**local_server, scene="commanded") as memory:
        memory.add("desk", center=(0, 0, 0.35), size=(1.2, 0.8, 0.7))
        memory.add("mug")
        yield local_server["location"]


def ground(folder, *arguments):
    return CliRunner().invoke(
        app, ["ground", folder, *arguments, "--scene", "commanded"], catch_exceptions=False
    )


def test_prints_the_task_the_plan_and_what_is_not_seen(folder):
    lines = ground(folder, "Put a clean mug on the desk").stdout.splitlines()
    assert lines[0] == "pick_clean_then_place_in_recep: target mug, receptacle desk"
    assert (lines[4], lines[-1]) == (" 4. clean it in the sink basin (not seen)", "not seen: sink basin")


def test_json(folder):
    got = json.loads(ground(folder, "Put a mug on the desk", "--start", "-2,0", "--json").stdout)
    assert (got["target"], got["toggle"], got["plan"][-1]["object"]["category"]) == ("mug", None, "desk")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["Where is the mug?"], "question"), (["Put a mug on the desk", "--start", "here"], "--start")],
)
def test_errors_are_one_line(folder, arguments, cause):
    result = ground(folder, *arguments)
    assert result.exit_code == 1 and cause in result.stderr and result.stderr.count("\n") == 1
