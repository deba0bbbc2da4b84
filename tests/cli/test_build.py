import json
import shutil
import sys

import pytest
from typer.testing import CliRunner

from scenemem import Frame, SceneMemory
from scenemem.cli import app
from scenemem.io.recording import Recording
from scenemem.io.sequence import write_sequence
from scenemem.perception.novelty import SETTLING
from tests import boxworld
from tests.box_room import frames, orbit

FRAMES = 8


def build(*arguments):
    return CliRunner().invoke(app, ["build", *map(str, arguments)], catch_exceptions=False)


def summary(*arguments):
    result = build(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture
def recording(tmp_path):
    write_sequence(tmp_path / "recording", frames(orbit(FRAMES)))
    return tmp_path / "recording"


@pytest.fixture(scope="module")
def folder(local_server):
    return local_server["location"]


def test_it_uses_the_masks_and_sums_up(recording):
    lines = (recording / "poses.txt").read_text().splitlines()
    lines[3] = "1700000002" + " nan" * 7
    (recording / "poses.txt").write_text("\n".join(lines))
    result = build(":memory:", recording)
    assert f"Added {FRAMES - 1} of {FRAMES - 1} frames; skipped 1 untracked." in result.stdout
    assert ["table", "1"] in [line.split() for line in result.stdout.splitlines()]


def test_it_goes_on_after_ctrl_c_to_the_graph_of_an_unbroken_run(folder, recording, monkeypatch):
    def interrupted(self):
        for index in range(len(self)):
            if index == 3:
                raise KeyboardInterrupt
            yield self[index]

    with monkeypatch.context() as patch:
        patch.setattr(Recording, "__iter__", interrupted)
        result = build(folder, recording, "--scene", "broken")
    assert result.exit_code == 130
    assert "the same command goes on" in result.stderr

    moved = shutil.move(recording, recording.with_name("moved"))
    assert summary(folder, moved, "--scene", "broken")["added"] == FRAMES - 3
    assert summary(folder, moved, "--scene", "unbroken")["added"] == FRAMES
    assert "Nothing added" in build(folder, moved, "--scene", "broken").stdout
    with SceneMemory(folder, scene="broken") as broken, SceneMemory(folder, scene="unbroken") as unbroken:
        assert broken.objects() == unbroken.objects() != []
        assert broken.revision == unbroken.revision


def visit(folder, blocks, *, start=None):
    """A recording whose clock starts at `start`, or that has none."""
    shots = [boxworld.shot(blocks, boxworld.around(30 * step), (start or 0) + step) for step in range(4)]
    write_sequence(folder, shots)
    if start is None:
        lines = (folder / "poses.txt").read_text().splitlines()[1:]
        (folder / "poses.txt").write_text("\n".join(line.split(maxsplit=1)[1] for line in lines))
    return folder


@pytest.mark.parametrize("start", [None, 1_700_000_000])
def test_a_second_visit_with_no_clock_comes_after_the_first(folder, tmp_path, start):
    scene = ["--scene", f"twice from {start}"]
    first = visit(tmp_path / "first", [boxworld.TABLE, boxworld.MUG], start=start)
    second = visit(tmp_path / "second", [boxworld.TABLE])
    assert summary(folder, first, *scene)["categories"] == {"dining table": 1, "mug": 1}
    assert summary(folder, second, *scene)["categories"] == {"dining table": 1}
    assert summary(folder, first, *scene)["added"] == 0


def test_an_older_visit_by_the_clock_is_a_warning_and_removes_nothing(folder, tmp_path):
    newer = visit(tmp_path / "newer", [boxworld.TABLE, boxworld.MUG], start=1_700_000_000)
    assert "newer frames" not in build(folder, newer, "--scene", "older").stderr
    result = build(
        folder, visit(tmp_path / "older", [boxworld.TABLE], start=1_600_000_000), "--scene", "older"
    )
    assert "newer frames" in result.stderr
    assert "mug" in result.stdout


def test_it_does_not_mix_two_readings_of_one_recording(folder, recording):
    assert summary(folder, recording, "--scene", "mixed", "--stride", "2")["added"] == FRAMES // 2
    result = build(folder, recording, "--scene", "mixed", "--stride", "2", "--depth-scale", "1010")
    assert result.exit_code == 1
    assert "same options" in result.stderr
    assert "vote twice" in build(folder, recording, "--scene", "mixed", "--stride", "3").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--poses", "world-to-camera"], "look inverted"),
        (["--depth-scale", "200"], "one scale"),
        (["--up", "0,0.5,0.8"], "not level"),
        (["--up", "sky"], "up must be"),
        (["--intrinsics", "wide"], "four numbers"),
        (["--preset", "best"], "paper"),
        (["--refine"], "--segmenter"),
        (["--image-size", "640"], "--image-size is for a model"),
        (["--user", "me"], "folder"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_no_folder(tmp_path, recording, options, message):
    result = build(tmp_path / "new", recording, *options)
    assert (result.exit_code, result.stdout) == (1, "")
    [line] = result.stderr.splitlines()
    assert message in line
    assert not (tmp_path / "new").exists()


def test_a_missing_extra_leaves_no_folder(tmp_path, recording, monkeypatch):
    shutil.rmtree(recording / "masks")
    for module in ("torch", "transformers"):
        monkeypatch.setitem(sys.modules, module, None)
    result = build(tmp_path / "new", recording)
    assert result.exit_code == 1
    assert "'vision' extra" in result.stderr
    assert not (tmp_path / "new").exists()
    assert summary(":memory:", recording, "--segmenter", "none")["objects"] == 0


def test_the_check_can_be_turned_off(recording):
    assert summary(":memory:", recording, "--depth-scale", "200", "--no-check")["added"] == FRAMES


def test_a_camera_on_its_side_is_a_warning(tmp_path):
    write_sequence(tmp_path / "portrait", frames(orbit(3, roll=90)))
    result = build(":memory:", tmp_path / "portrait")
    assert result.exit_code == 0
    assert "--up auto" in result.stderr


def test_depth_alone_needs_no_model(tmp_path):
    write_sequence(tmp_path / "bare", [Frame(f.depth, f.intrinsics, f.pose) for f in frames(orbit(2))])
    assert summary(":memory:", tmp_path / "bare")["added"] == 2
    assert "needs colour" in build(":memory:", tmp_path / "bare", "--segmenter", "some/model").stderr


def test_it_builds_on_either_engine_with_the_password_from_the_environment(engine, recording, monkeypatch):
    options = ["--scene", engine["scene"]]
    if engine["auth"]:
        options += ["--user", engine["auth"][0]]
        monkeypatch.setenv("NEO4J_PASSWORD", engine["auth"][1])
    built = summary(engine["location"], recording, *options)
    assert built["categories"] == summary(":memory:", recording)["categories"] != {}
    assert summary(engine["location"], recording, *options)["added"] == 0


def test_the_model_skips_what_is_not_new_and_goes_on_alike(folder, tmp_path, monkeypatch):
    [seen], looks = frames(orbit(1)), []
    still = [Frame(seen.depth, seen.intrinsics, seen.pose, seen.color, time) for time in range(20)]
    write_sequence(tmp_path / "still", still)

    def model(frame):
        looks.append(frame.timestamp)
        if looks == [0, 1, 2, 3]:
            raise KeyboardInterrupt
        return seen.detections

    monkeypatch.setattr("scenemem.perception.segmenters.load_segmenter", lambda *_, **__: model)
    assert build(folder, tmp_path / "still", "--scene", "still").exit_code == 130
    result = build(folder, tmp_path / "still", "--scene", "still")
    assert looks == [0, 1, 2, 3, *range(3, SETTLING + 1)]
    assert "Added 17 of 20" in result.stdout
    assert f"The model ran on {SETTLING - 2};" in result.stdout

    skipping, whole = (summary(":memory:", tmp_path / "still", *more) for more in ([], ["--every-frame"]))
    assert (skipping["segmented"], whole["segmented"]) == (SETTLING + 1, 20)
    assert skipping["categories"] == whole["categories"] != {}
