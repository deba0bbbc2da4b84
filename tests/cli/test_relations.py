import json

import pytest
from typer.testing import CliRunner

from scenemem.cli import app

pytest.importorskip("open3d")
pytest.importorskip("torch")


def run(*arguments):
    return CliRunner().invoke(app, [str(each) for each in arguments])


def test_the_shipped_network_beats_both_baselines_in_an_unseen_room():
    result = run("eval", "relations", "--count", 1, "--frames", 12, "--json")
    report = json.loads(result.stdout)
    assert report["rooms"] == ["kitchen 27"]
    assert report["lsgpn"]["edge_f1"] > max(0.8, report["rules"]["edge_f1"], report["prior"]["edge_f1"])
    assert report["lsgpn"]["relations"]["has_on_top"]["true"] > 0
    assert report["lsgpn"]["fused"]["edge_true"] == report["rules"]["fused"]["edge_true"]


def test_trained_weights_can_be_scored(tmp_path):
    out = tmp_path / "mine.safetensors"
    options = ("--generated", 1, "--frames", 4, "--epochs", 1, "--cache", tmp_path / "cache")
    result = run("train", "lsgpn", "--out", out, *options, "--json")
    assert json.loads(result.stdout)["rooms"] == ["kitchen 1"]
    assert "epoch 1 of 1" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache", out.name]
    table = run(
        "eval", "relations", "--count", 1, "--frames", 2, "--weights", out, "--method", "lsgpn"
    ).stdout
    assert "lsgpn" in table and "close_by" in table


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "lsgpn", "--generated", 0), "no room to train in"),
        (("train", "lsgpn", "--generated", 1, "--out", "."), "is a folder"),
        (("eval", "relations", "--method", "guess"), "choose from lsgpn"),
        (("eval", "relations", "--weights", "absent"), "no file of weights"),
    ],
)
def test_bad_options_say_why(arguments, message):
    result = run(*arguments)
    assert result.exit_code == 1 and message in result.stderr
