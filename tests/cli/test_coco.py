import json

import pytest
from typer.testing import CliRunner

from scenemem.cli import app
from scenemem.io.coco import read_coco

pytest.importorskip("open3d", reason="needs the sim extra")
pytest.importorskip("gymnasium", reason="needs the sim extra")


def export(folder, *arguments):
    small = ["--frames", "3", "--width", "64", "--height", "48", "--json"]
    return CliRunner().invoke(app, ["export-coco", str(folder), *small, *arguments], catch_exceptions=False)


def test_the_seed_decides_the_data_set(tmp_path):
    summary = json.loads(export(tmp_path / "a", "--count", "2").stdout)
    export(tmp_path / "b", "--count", "2")
    export(tmp_path / "c", "--count", "2", "--seed", "1")
    a, b, c = (read_coco(tmp_path / name) for name in "abc")

    assert (summary["images"], summary["categories"]) == (6, a.counts())
    assert a.annotations == b.annotations != c.annotations
    assert "exists already" in export(tmp_path / "a", "--count", "1").stderr


def test_rooms_of_ai2thor(tmp_path, monkeypatch):
    from scenemem.sim.generate import generate_room
    from tests.thor_stand_in import StandIn

    controller = StandIn(generate_room("bedroom", 1))
    monkeypatch.setattr("ai2thor.controller.Controller", lambda **settings: controller)

    summary = json.loads(export(tmp_path / "set", "--thor", "FloorPlan1", "--thor", "FloorPlan2").stdout)

    assert summary["images"] == 6
    assert summary["categories"]["bed"] > 0
    assert (controller.scene, controller.stops) == ("FloorPlan2", 1)
