import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from scenemem import Detections, InputError, SceneMemory
from scenemem.cli import app
from scenemem.io.sequence import write_sequence
from scenemem.perception import detectron
from scenemem.perception.segmenters import load_segmenter
from scenemem.sim.render import Renderer
from scenemem.sim.tour import tour

structures = pytest.importorskip("detectron2.structures", reason="needs Detectron2, from conda-forge")
torch = pytest.importorskip("torch")


@pytest.fixture(scope="module")
def frames(room):
    """Twice the size that the model was trained at."""
    return [view.frame for view in Renderer(room, 256, 192, 60).views(tour(room, 24))]


@pytest.fixture(scope="module")
def sofa_frame(room):
    views = Renderer(room, 256, 192, 60).views(tour(room, 12))
    sofa = next(thing.name for thing in room.things if thing.category == "sofa")
    return max(views, key=lambda view: view.pixel_counts().get(sofa, 0)).frame


def test_real_instances_convert():
    masks = torch.zeros(2, 6, 8, dtype=torch.bool)
    masks[0, :3, :4] = masks[1, 2:, 5:] = True
    instances = structures.Instances(
        (6, 8),
        pred_boxes=structures.Boxes(torch.tensor([[0.0, 0, 4, 3], [5, 2, 8, 6]])),
        pred_classes=torch.tensor([2, 0]),
        scores=torch.tensor([0.9, 0.6], requires_grad=True),
    )
    names = ["CounterTop", "sofa", "mug"]
    assert Detections.from_detectron2(instances, names).masks is None
    for held in (masks, structures.BitMasks(masks)):
        instances.pred_masks = held
        found = Detections.from_detectron2({"instances": instances}, names)
        assert found.categories == ("mug", "counter top")
        assert np.array_equal(found.masks, masks.numpy())
        assert found.boxes.tolist() == [[0, 0, 4, 3], [5, 2, 8, 6]]
        assert found.scores == pytest.approx([0.9, 0.6])
    nothing = Detections.from_detectron2(instances[:0], names)
    assert (len(nothing), nothing.vocabulary) == (0, {"counter top", "sofa", "mug"})


def test_a_memory_is_built_from_the_trained_model(trained, room, frames):
    with SceneMemory(":memory:", segmenter=trained) as memory:
        memory.observe_all(frames)
        for category in ("sofa", "arm chair"):
            best = max(memory.objects(category), key=lambda found: found.observations)
            places = [thing.box.center[:2] for thing in room.things if thing.category == category]
            assert np.linalg.norm(np.subtract(places, best.center[:2]), axis=1).min() < 0.35


def test_it_gives_what_detectron2s_own_predictor_gives(trained, sofa_frame):
    config, _ = detectron.read_config(str(trained))
    config.merge_from_list(["MODEL.DEVICE", "cpu", "MODEL.ROI_HEADS.SCORE_THRESH_TEST", 0.5])
    predictor = detectron.detectron2("engine").DefaultPredictor(config)
    expected = Detections.from_detectron2(
        predictor(sofa_frame.color[:, :, ::-1].copy()), ["sofa", "arm chair"]
    )

    found = load_segmenter(trained, device="cpu")(sofa_frame)

    assert "sofa" in found.categories
    assert found.scores == pytest.approx(expected.scores, abs=1e-4)
    assert np.array_equal(found.masks, expected.masks)


def test_a_batch_equals_single_frames(trained, frames):
    segmenter = load_segmenter(trained)
    for frame, found in zip(frames[:10], segmenter.batch(frames[:10]), strict=True):
        assert found.scores == pytest.approx(segmenter(frame).scores, abs=1e-3)
        assert found.vocabulary == segmenter.vocabulary == {"sofa", "arm chair"}
    assert len(load_segmenter(trained, threshold=1)(frames[0])) == 0


def test_a_config_with_weights_and_classes_from_elsewhere(trained, sofa_frame, tmp_path):
    config, weights = shutil.copy(trained / "config.yaml", tmp_path / "mine.yml"), trained / "model_final.pth"
    with pytest.raises(InputError, match=r"2 classes.*classes\.txt"):
        load_segmenter(config, weights=weights)
    assert "cot" in load_segmenter(config, weights=weights, classes=["cot", "chest"])(sofa_frame).categories
    (tmp_path / "classes.txt").write_bytes(b"\xef\xbb\xbfKingBed \r\nchest\r\n\r\n")
    assert load_segmenter(config, weights=weights).vocabulary == {"king bed", "chest"}


def test_a_zoo_name_gives_its_config_classes_and_address(sofa_frame, tmp_path):
    """With random weights in a file, in place of the download."""
    config, _ = detectron.read_config("mask_rcnn_R_50_FPN_3x")
    assert config.MODEL.WEIGHTS.endswith("mask_rcnn_R_50_FPN_3x/137849600/model_final_f10217.pkl")
    torch.save({"model": detectron.build_model(config, "cpu").state_dict()}, tmp_path / "random.pth")

    name = "COCO-InstanceSegmentation/mask_rcnn_R_50_FPN_3x.yaml"
    found = load_segmenter(name, weights=tmp_path / "random.pth", image_size=32, threshold=1)(sofa_frame)

    assert len(found.vocabulary) == 80
    assert "dining table" in found.vocabulary


def test_build_takes_a_config_and_weights(trained, frames, tmp_path):
    write_sequence(tmp_path / "tour", frames[:12], color_format="png")
    model = ["--segmenter", trained / "config.yaml", "--weights", trained / "model_final.pth"]
    result = CliRunner().invoke(
        app, list(map(str, ["build", ":memory:", tmp_path / "tour", *model, "--json"]))
    )
    assert result.exit_code == 0, result.stderr
    assert "sofa" in json.loads(result.stdout)["categories"]


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("model_final.pth", lambda old: old[:500], "cannot load the weights"),
        ("model_final.pth", None, "run it again"),
        ("config.yaml", lambda old: old.replace(b"FC_DIM: 192", b"FC_DIM: 64"), "do not fit"),
        ("config.yaml", lambda old: b"COLOUR: red", "not a Detectron2 config.*COLOUR"),
        ("config.yaml", lambda old: b"SEED: !!python/object/apply:int ['3']", "not a Detectron2 config"),
        ("classes.txt", lambda old: b"sofa", "2 classes, but .* names 1"),
    ],
)
def test_a_damaged_folder_is_refused(trained, tmp_path, file, change, message):
    path = shutil.copytree(trained, tmp_path / "model") / file
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    with pytest.raises(InputError, match=message):
        load_segmenter(path.parent)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("mask_rcnn_R_50_FPN_4x", {}, "nearest: .*mask_rcnn_R_50_FPN_3x"),
        ("absent.yaml", {}, "absent.yaml is missing"),
        ("COCO-Detection/retinanet_R_50_FPN_1x", {}, "not a Mask R-CNN"),
        (None, {"weights": "absent.pth"}, "absent.pth is missing"),
        (None, {"refine": True}, "neither refine nor prompts"),
        (None, {"device": "gpu"}, "device 'gpu'"),
    ],
)
def test_bad_arguments(trained, name, options, message):
    with pytest.raises(InputError, match=message):
        load_segmenter(name or trained, **options)
