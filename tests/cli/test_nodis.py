import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from scenemem.cli import app
from tests.nodis_world import scene, write_genome

pytest.importorskip("torchdiffeq")
pytest.importorskip("timm")


def run(*arguments):
    return CliRunner().invoke(app, [str(each) for each in arguments])


@pytest.fixture
def photo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    image, _, boxes = scene(0)
    Image.fromarray(image).save("photo.png")
    found = [{"label": "[b]Mug", "box": boxes[1], "score": 0.9}, {"label": "DiningTable", "box": boxes[0]}]
    (tmp_path / "found.json").write_text(json.dumps(found), encoding="utf-8-sig")
    (tmp_path / "sizes.json").write_text(json.dumps([{"label": "mug", "box": [50, 50, 10, 10]}]))


@pytest.mark.parametrize("pixels", [False, True])
def test_trained_weights_can_be_scored(tmp_path, pixels):
    common = ("--data", write_genome(tmp_path / "data", 4, pixels=pixels), "--cache", tmp_path / "cache")
    trained = run(
        "train", "nodis", *common, "--out", tmp_path / "mine", "--epochs", 2, "--preprocessor", "gcnn"
    )
    assert "from 3 images" in trained.stdout
    assert ("boxes and labels alone" in trained.stderr) != pixels
    scoring = ("eval", "nodis", *common, "--weights", tmp_path / "mine")
    report = json.loads(run(*scoring, "--json").stdout)
    assert (report["triples"], report["predcls"]["recall_20"]) == (2, report["predicate_accuracy"])
    assert ("sgcls" in run(*scoring, "--labels", "lp").stdout) == pixels


def test_pixels_are_not_dropped_when_they_were_asked_for(tmp_path):
    data = write_genome(tmp_path / "data", 4)
    result = run("train", "nodis", "--data", data, "--preset", "paper", "--out", tmp_path / "mine")
    assert result.exit_code == 1 and "3 of 3 images have no file" in result.stderr
    assert "none of the 1 images has a file" in run("eval", "nodis", "--data", data).stderr


def test_one_command_gives_a_graph_and_a_picture(photo):
    command = ("image-graph", "photo.png", "--detections", "found.json", "--threshold", 0)
    graph = json.loads(run(*command, "--picture", "graph.png", "--json").stdout)
    assert [each["label"] for each in graph["objects"]] == ["[b]mug", "dining table"]
    assert [{each["subject"], each["object"]} for each in graph["relations"]] == [{0, 1}]
    with Image.open("graph.png") as picture:
        assert picture.width > picture.height
    assert "0 [b]mug" in run(*command).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("photo.png", "--picture", "photo.png"), "would overwrite"),
        (("photo.png", "--picture", "graph.txt"), "must end in"),
        (("found.json",), "cannot identify image"),
        (("photo.png", "--detections", "sizes.json"), "sizes.json: boxes must be x1"),
        (("photo.png", "--detections", "found.json", "--segmenter", "any"), "not both"),
    ],
)
def test_bad_options_say_why(photo, arguments, message):
    result = run("image-graph", *arguments)
    assert result.exit_code == 1 and message in result.stderr
