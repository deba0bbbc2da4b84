import json
import sys

import pytest
from typer.testing import CliRunner

from scenemem.cli import app

pytest.importorskip("open3d", reason="needs the sim extra")
pytest.importorskip("gymnasium", reason="needs the sim extra")


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def report(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_a_second_walk_adds_to_the_first_and_next_gives_a_pose(local_server):
    common = ("explore", local_server["location"], "--scene", "explored")
    first = report(*common, "--room", "bathroom", "--steps", 1)
    second = report(*common, "--room", "bathroom", "--steps", 4)
    assert (first["ending"], len(first["poses"])) == ("out of steps", 2)
    assert second["objects"] == first["objects"] + second["new_objects"] > first["objects"] > 0
    assert len(report(*common, "--next")["pose"]) == 4
    assert (
        "no unicorn was found" in run(*common, "--room", "bathroom", "--steps", 0, "--find", "unicorn").stdout
    )


def test_it_drives_ai2thor(monkeypatch):
    pytest.importorskip("ai2thor")
    from scenemem.sim.generate import generate_room
    from tests.thor_stand_in import StandIn

    monkeypatch.setattr(
        sys.modules["scenemem.cli.explore"], "start_controller", lambda _: StandIn(generate_room("kitchen"))
    )
    assert report("explore", ":memory:", "--thor", "FloorPlan1", "--find", "fridge")["ending"] == "found"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("explore", "m", "--room", "attic"), "nor one of kitchen"),
        (("explore", "m", "--policy", "best"), "unknown policy"),
        (("explore", "m", "--next", "--thor", "FloorPlan1"), "only one of"),
        (("eval", "exploration", "--policy", "best"), "unknown policy"),
    ],
)
def test_a_refusal_leaves_nothing(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = run(*arguments)
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert message in result.output


def test_the_benchmark_prints_each_policy_and_draws(tmp_path):
    pytest.importorskip("matplotlib")
    policies = ("--policy", "default", "--policy", "frontier", "--policy", "expert")
    plot = tmp_path / "recall.png"
    scores = report(
        "eval", "exploration", "--count", 1, "--starts", 2, "--steps", 3, "--plot", plot, *policies
    )
    assert list(scores) == ["default", "frontier", "expert"]
    for own in scores.values():
        low, high = own["node_recall_ci"]
        assert 0 < low <= own["node_recall"] == own["recall_by_step"][-1] <= high <= 1
    assert scores["frontier"]["missed_vs_frontier"] == 1
    assert plot.read_bytes().startswith(b"\x89PNG")
