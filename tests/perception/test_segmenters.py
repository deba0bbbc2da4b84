"""Real Transformers models: tiny random ones in folders, and the published ones where they can be had."""

import json
import shutil
import sys

import numpy as np
import pytest
from PIL import Image

from scenemem.model.detections import Detections
from scenemem.model.errors import InputError, MissingExtra
from scenemem.model.frame import Frame
from scenemem.perception.folding import streamlined
from scenemem.perception.sam import DEFAULT_REFINER
from scenemem.perception.segmenters import DEFAULT_SEGMENTER, load_segmenter

torch = pytest.importorskip("torch", reason="needs the vision extra")
transformers = pytest.importorskip("transformers", reason="needs the vision extra")

NAMES = {0: "N/A", 1: "CoffeeMug", 2: "table"}


def frame_of(color):
    height, width = color.shape[:2]
    intrinsics = [[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]]
    return Frame(np.ones((height, width)), intrinsics, np.eye(4), color)


def noise(height=48, width=64):
    return frame_of(np.random.default_rng(height).integers(0, 255, (height, width, 3), np.uint8))


def backbone():
    stages = ["stage1", "stage2", "stage3", "stage4"]
    return transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 8, 16, 16], depths=[1] * 4, out_features=stages
    )


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    torch.manual_seed(0)
    small = {"encoder_layers": 1, "num_queries": 6, "id2label": NAMES}
    detector = transformers.DetrForObjectDetection(
        transformers.DetrConfig(backbone_config=backbone(), d_model=32, decoder_layers=1, **small)
    )
    detector.class_labels_classifier.bias.data[1] = 9  # so that it finds mugs everywhere
    widths = {"feature_size": 32, "mask_feature_size": 32, "hidden_dim": 32}
    segmenter = transformers.Mask2FormerForUniversalSegmentation(
        transformers.Mask2FormerConfig(backbone_config=backbone(), decoder_layers=2, **widths, **small)
    )
    segmenter.class_predictor.bias.data[2] = 9
    root = tmp_path_factory.mktemp("models")
    for name, model, processor in [
        ("boxes", detector, transformers.DetrImageProcessor()),
        ("masks", segmenter, transformers.Mask2FormerImageProcessor(size={"height": 64, "width": 64})),
    ]:
        model.save_pretrained(root / name)
        processor.save_pretrained(root / name)
    transformers.ResNetForImageClassification(backbone()).save_pretrained(root / "classifier")
    return root


def test_a_detection_model_gives_boxes_quietly(folders, capfd):
    capfd.readouterr()
    verbosity = transformers.logging.get_verbosity()
    segmenter = load_segmenter(folders / "boxes", image_size=64)
    found = segmenter(noise())

    assert found.labels == ("CoffeeMug",)  # its six queries give one box, six times
    assert found.masks is None
    assert found.boxes[0] == pytest.approx([16, 12, 48, 36], abs=4)
    assert found.vocabulary == segmenter.vocabulary == {"coffee mug", "table"}
    assert capfd.readouterr() == ("", "")
    assert transformers.logging.get_verbosity() == verbosity


def test_an_instance_model_gives_masks_at_the_size_of_the_image(folders):
    found = load_segmenter(folders / "masks", threshold=0.3)(noise())
    assert set(found.labels) == {"table"}
    assert found.masks.shape[1:] == (48, 64)
    assert found.masks.any(axis=(1, 2)).all()


@pytest.mark.parametrize("kind", ["boxes", "masks"])
def test_finding_nothing_still_tells_the_vocabulary(folders, kind):
    found = load_segmenter(folders / kind, threshold=1, image_size=64)(noise())
    assert len(found) == 0
    assert found.vocabulary == {"coffee mug", "table"}


@pytest.mark.parametrize("kind", ["transformers", "timm"])
def test_folding_the_norms_changes_no_output(kind):
    torch.manual_seed(0)
    timm = transformers.TimmBackboneConfig(backbone="resnet18", out_indices=[4])
    small = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "init_std": 0.2}
    config = transformers.DetrConfig(backbone_config=timm if kind == "timm" else backbone(), **small)
    model = transformers.DetrModel(config).eval()

    def norms():
        return [each for each in model.modules() if "BatchNorm" in type(each).__name__]

    for norm in norms():
        for values in norm.buffers():
            values.uniform_(0.5, 1.0)
    image = torch.rand(1, 3, 64, 96)
    with torch.no_grad():
        before = model(image).encoder_last_hidden_state
        assert norms()
        after = streamlined(model)(image).encoder_last_hidden_state
    assert not norms()
    torch.testing.assert_close(after, before, atol=1e-3, rtol=0)


def test_a_batch_of_mixed_sizes_equals_single_frames(folders):
    segmenter = load_segmenter(folders / "boxes", image_size=64)
    frames = [noise()] * 9 + [noise(80, 40), noise()]
    for frame, found in zip(frames, segmenter.batch(iter(frames)), strict=True):
        assert found.boxes == pytest.approx(segmenter(frame).boxes, abs=1e-3)
    assert segmenter.batch([]) == []


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("classifier", {}, "ResNetForImageClassification, not a detection"),
        ("", {}, "no config.json"),
        ("absent/model", {}, "not a folder"),
        ("boxes", {"threshold": 70}, "threshold"),
        ("boxes", {"image_size": 0}, "image_size"),
        ("boxes", {"device": "gpu"}, "device 'gpu'"),
        ("masks", {"refine": True}, "gives masks already"),
    ],
)
def test_bad_arguments(folders, name, options, message):
    with pytest.raises(InputError, match=message):
        load_segmenter(folders / name, **options)


def test_a_refiner_of_the_wrong_kind(folders):
    with pytest.raises(InputError, match="needs a SAM"):
        load_segmenter(folders / "boxes", refine=str(folders / "classifier"))


def test_damaged_or_foreign_weights_are_refused(folders, tmp_path):
    folder = shutil.copytree(folders / "boxes", tmp_path / "model")
    shutil.copy(folders / "classifier/model.safetensors", folder)
    with pytest.raises(InputError, match="no weights for"):
        load_segmenter(folder)
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="cannot load model"):
        load_segmenter(folder)


def test_a_model_that_brings_its_own_code_is_refused(tmp_path):
    config = {"model_type": "homemade", "auto_map": {"AutoConfig": "homemade.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="custom code"):
        load_segmenter(tmp_path)


def test_a_frame_without_colour(folders):
    frame = noise()
    with pytest.raises(InputError, match="no colour"):
        load_segmenter(folders / "boxes")(Frame(frame.depth, frame.intrinsics, frame.pose))


def test_a_missing_extra_is_named(folders, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(MissingExtra, match=r"\[vision\]"):
        load_segmenter(folders / "boxes")


@pytest.mark.parametrize(("kind", "task"), [("boxes", "object-detection"), ("masks", "image-segmentation")])
def test_pipeline_output_converts(folders, kind, task):
    options = {"subtask": "instance"} if kind == "masks" else {}
    output = transformers.pipeline(task, str(folders / kind))(
        Image.fromarray(noise().color), threshold=0.3, **options
    )
    found = Detections.from_transformers(output)
    assert len(found) == len(output) > 0
    assert found.boxes.shape == (6, 4) if kind == "boxes" else found.masks.shape[1:] == (48, 64)


def test_the_default_model_and_refiner_find_the_kitchen_table(data_dir):
    hub = pytest.importorskip("huggingface_hub")
    try:
        for name in (DEFAULT_SEGMENTER, DEFAULT_REFINER):
            hub.hf_hub_download(name, "config.json")
    except OSError as error:
        pytest.skip(f"the models cannot be downloaded: {error}")
    color = np.asarray(Image.open(data_dir / "rgbd/7scenes_redkitchen/stride10/frame-000000.color.jpg"))

    found = load_segmenter(refine=True)(frame_of(color))

    assert [found.categories.count(name) for name in ("dining table", "chair", "cup")] == [1, 3, 1]
    assert len(found.vocabulary) == 80
    table, cup = (found.masks[found.categories.index(name)] for name in ("dining table", "cup"))
    assert 500 < cup.sum() < 2000
    assert table.sum() > 20_000
    assert (table & cup).sum() < 0.2 * cup.sum()
