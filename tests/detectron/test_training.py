import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

pytest.importorskip("detectron2", reason="needs Detectron2, from conda-forge")

import torch
from PIL import Image
from pycocotools.coco import COCO

from scenemem import Detections, InputError
from scenemem.cli import app
from scenemem.io.coco import read_coco
from scenemem.learning import segmenter
from scenemem.learning.segmenter import SegmenterTraining, train_segmenter
from scenemem.learning.segmenter_scores import AP_THRESHOLD, score_segmenter
from scenemem.perception.batching import BatchSegmenter
from scenemem.perception.segmenters import load_segmenter

BRIEF = SegmenterTraining(model="small", steps=3, batch_size=2)


def weights(folder):
    state = torch.load(folder / "model_final.pth")["model"]
    return torch.cat([tensor.ravel().float() for tensor in state.values()])


def test_it_finds_the_furniture_in_views_it_did_not_train_on(trained, data):
    scores = score_segmenter(load_segmenter(trained, threshold=AP_THRESHOLD), read_coco(data / "unseen"))
    assert scores["masks"] >= 20
    assert scores["ap50"] > 0.6
    assert scores["recall"] > 0.6


def test_the_scores_of_known_answers(data):
    """The truth, as pycocotools reads it from the export, less the arm chairs."""
    index = COCO(data / "unseen/annotations.json")
    pictures = iter(index.imgs)

    class OnlySofas(BatchSegmenter):
        vocabulary = frozenset({"sofa", "arm chair"})

        def detect(self, images):
            sofas = index.loadAnns(index.getAnnIds(next(pictures), catIds=[1]))
            return [Detections(np.array([index.annToMask(sofa) for sofa in sofas]), ["sofa"] * len(sofas))]

    coco = read_coco(data / "unseen")
    scores, counts = score_segmenter(OnlySofas(), coco), coco.counts()
    assert (scores["ap"], scores["precision"]) == pytest.approx((0.5, 1))
    assert scores["recall"] == counts["sofa"] / sum(counts.values())
    assert scores["categories"]["arm chair"]["recall"] == 0


def test_a_resumed_run_equals_an_unbroken_one(data, tmp_path, monkeypatch):
    def interrupt(step, loss):
        if step == 2:
            raise KeyboardInterrupt

    train_segmenter(data / "train", tmp_path / "whole", BRIEF, device="cpu")
    train_segmenter(data / "train", tmp_path / "other", replace(BRIEF, seed=1), device="cpu")
    monkeypatch.setattr(segmenter, "SECONDS_A_CHECKPOINT", 0)
    with pytest.raises(KeyboardInterrupt):
        train_segmenter(data / "train", tmp_path / "broken", BRIEF, device="cpu", on_step=interrupt)
    steps = []
    options = {"device": "cpu", "workers": 1, "on_step": lambda step, loss: steps.append(step)}
    train_segmenter(data / "train", tmp_path / "broken", BRIEF, **options)

    assert steps == [3]
    assert torch.allclose(weights(tmp_path / "whole"), weights(tmp_path / "broken"), atol=1e-5)
    assert not torch.allclose(weights(tmp_path / "whole"), weights(tmp_path / "other"), atol=1e-2)


def test_the_command_fine_tunes_on_polygons_of_other_classes(trained, tmp_path):
    Image.new("RGB", (64, 48)).save(tmp_path / "photo.jpg")
    outline = {"segmentation": [[8, 8, 40, 8, 40, 30, 8, 30]], "bbox": [8, 8, 32, 22], "area": 704}
    coco = {
        "images": [{"id": 0, "file_name": "photo.jpg", "width": 64, "height": 48}],
        "categories": [{"id": 7, "name": "ToyBox"}, {"id": 9, "name": "never seen"}],
        "annotations": [{"id": 0, "image_id": 0, "category_id": 7, **outline}],
    }
    (file := tmp_path / "mine.json").write_text(json.dumps(coco))
    command = ["train", "segmenter", file, tmp_path / "tuned", "--model", trained, "--steps", 2]

    result = CliRunner().invoke(app, [*map(str, command), "--validation", str(file), "--json"])

    assert result.exit_code == 0, result.stderr
    assert "step 2/2: loss" in result.stderr
    assert json.loads(result.stdout)["validation"]["masks"] == 1
    assert load_segmenter(tmp_path / "tuned").vocabulary == {"toy box"}
    stem = "backbone.bottom_up.stem.conv1.weight"
    before, after = (torch.load(f / "model_final.pth")["model"][stem] for f in (trained, tmp_path / "tuned"))
    assert 0 < (before - after).abs().max() < 1e-3


def test_other_work_is_never_overwritten(trained, data):
    before = weights(trained)
    with pytest.raises(InputError, match="other batch_size, data, steps"):
        train_segmenter(data / "unseen", trained, BRIEF)
    with pytest.raises(InputError, match="holds no training"):
        train_segmenter(data / "train", data / "unseen", BRIEF)
    assert torch.equal(before, weights(trained))


def test_foreign_weights_are_refused_and_leave_no_folder(data, tmp_path):
    torch.save({"model": {"layer.weight": torch.zeros(1)}}, tmp_path / "foreign.pth")
    with pytest.raises(InputError, match="do not fit"):
        train_segmenter(data / "train", tmp_path / "model", replace(BRIEF, weights=tmp_path / "foreign.pth"))
    assert not (tmp_path / "model").exists()


def test_divergence_is_named(data, tmp_path):
    with pytest.raises(InputError, match="diverged"):
        train_segmenter(data / "train", tmp_path, replace(BRIEF, learning_rate=1e30))
