import json

import pytest
from typer.testing import CliRunner

from scenemem.cli import app

pytest.importorskip("open3d", reason="needs the sim extra")


def run(*arguments):
    return CliRunner().invoke(app, ["eval", "fusion", *map(str, arguments)])


def entry(kind, center, size, **fields):
    box = {"center": dict(zip("xyz", center, strict=True)), "size": dict(zip("xyz", size, strict=True))}
    return {
        "objectId": kind,
        "objectType": kind,
        "axisAlignedBoundingBox": box,
        "rotation": {"y": 0},
        **fields,
    }


@pytest.fixture
def folder(tmp_path):
    """One room, with no floor grid."""
    objects = [
        entry("Floor", (0, -0.05, 0), (4, 0.1, 4)),
        entry("DiningTable", (0, 0.375, 1.4), (1.2, 0.75, 0.8)),
        entry("Sofa", (0, 0.4, -1.5), (2, 0.8, 0.9)),
        entry("Mug", (0.2, 0.8, 1.3), (0.1, 0.1, 0.1), parentReceptacles=["DiningTable"], pickupable=True),
    ]
    (tmp_path / "[red]den.json").write_text(json.dumps({"objects": objects}))
    return tmp_path


def test_json_for_a_folder(folder):
    result = run("--rooms", folder, "--frames", 36, "--json", "--errors")
    report = json.loads(result.stdout)
    assert (report["node_f1"], report["node_true"], report["edge_f1"], report["edge_true"]) == (1, 3, 1, 6)
    assert (report["supporter_right"], report["supporter_true"]) == (1, 1)
    assert (report["relations"]["standing_on"]["f1"], report["relations"]["inside"]["f1"]) == (1, None)
    assert (report["changes"]["removed"]["count"], report["changes"]["untouched"]["count"]) == (1, 2)
    assert report["errors"] == []
    assert "room 1 of 1: [red]den" in result.stderr


def test_tables_for_a_generated_room():
    result = run(
        "--count", 1, "--frames", 6, "--tours", 2, "--noise", "hard", "--preset", "paper", "--errors"
    )
    assert result.exit_code == 0
    assert result.stdout.startswith("1 room drawn as shapes, noise hard, preset paper")
    assert all(
        words in result.stdout for words in ("nodes", "close_by", "events added", "untouched", "false object")
    )


def test_a_malformed_room_is_named_before_any_tour(folder):
    (folder / "hall.json").write_text(json.dumps({"objects": [entry("Mug", (0, "high", 0), (1, 1, 1))]}))
    result = run("--rooms", folder)
    assert result.exit_code == 1
    assert "hall.json" in result.stderr
    assert "objects[0].axisAlignedBoundingBox.center.y" in result.stderr
    assert "room 1" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--noise", "loud"), "standard"),
        (("--fps", 0), "fps above 0"),
        (("--rooms", "nowhere"), "not a folder"),
    ],
)
def test_bad_options(arguments, words):
    result = run(*arguments)
    assert result.exit_code != 0
    assert words in result.stderr
