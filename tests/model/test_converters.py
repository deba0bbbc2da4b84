from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from scenemem.model.detections import Detections
from scenemem.model.errors import InputError

IMAGE = np.array([[0, 1, 1, 0], [3, 3, 0, 0], [3, 3, 0, 0]], np.uint8)
MASKS = np.stack([IMAGE == 1, IMAGE == 3])
BOXES = np.array([[1.0, 0, 3, 1], [0, 1, 2, 3]])
SCORES = np.array([0.9, 0.6])
NAMES = ["N/A", "mug", "plate", "table"]
SEGMENTS = [{"id": 1, "label_id": 1, "score": 0.9}, {"id": 3, "label_id": 3, "score": 0.6}]
# Detectron2's Instances: fields are attributes, and Boxes wraps a tensor.
INSTANCES = SimpleNamespace(
    pred_classes=np.array([1, 3]), scores=SCORES, pred_masks=MASKS, pred_boxes=SimpleNamespace(tensor=BOXES)
)
DETECTED = {"boxes": BOXES, "scores": SCORES, "labels": np.array([1, 3])}
PIPELINE = [{"label": "mug", "score": 0.9}, {"label": "table", "score": 0.6}]


def check(found, masks, boxes):
    assert (found.labels, found.scores.tolist()) == (("mug", "table"), [0.9, 0.6])
    np.testing.assert_equal(found.masks, masks)
    np.testing.assert_equal(found.boxes, boxes)


@pytest.mark.parametrize(
    ("image", "labels", "scores"),
    [
        (IMAGE, {3: "table", 1: "mug", 700: "unseen"}, [0.6, 0.9, 0.1]),
        (IMAGE, {"1": "mug", "3": "table"}, {1: 0.9, 3: 0.6}),
        (IMAGE.astype(float), ["mug", "plate", "table"], [0.9, 0.1, 0.6]),
        (Image.fromarray(IMAGE), ["mug", "plate", "table"], {3: 0.6, 1: 0.9}),
        (IMAGE.astype(int) - 1, {0: "mug", 2: "table"}, SCORES),
    ],
)
def test_instance_image(image, labels, scores):
    check(Detections.from_instance_image(image, labels, scores), MASKS, None)


def test_instance_ids_are_kept_only_if_tracked():
    assert Detections.from_instance_image(IMAGE, {3: "table"}).ids is None
    assert Detections.from_instance_image(IMAGE, {3: "table"}, tracked=True).ids == ("3",)


def test_boxes():
    check(Detections.from_boxes(BOXES, ["mug", "table"], SCORES), None, BOXES)


@pytest.mark.parametrize("result", [INSTANCES, {"instances": INSTANCES}])
def test_detectron2(result):
    found = Detections.from_detectron2(result, NAMES)
    check(found, MASKS, BOXES)
    assert found.vocabulary == {"mug", "plate", "table"}


@pytest.mark.parametrize(
    ("result", "masks", "boxes"),
    [
        (DETECTED, None, BOXES),
        ([DETECTED], None, BOXES),
        ({**DETECTED, "labels": [0, 0], "text_labels": ["mug", "table"]}, None, BOXES),
        ({"segmentation": IMAGE, "segments_info": SEGMENTS}, MASKS, None),
        ({"segmentation": IMAGE, "segments_info": SEGMENTS + SEGMENTS[1:]}, MASKS, None),
        ({"segmentation": MASKS * 1.0, "segments_info": SEGMENTS}, MASKS, None),
        (
            [{**item, "mask": Image.fromarray(mask)} for item, mask in zip(PIPELINE, MASKS, strict=True)],
            MASKS,
            None,
        ),
    ],
)
def test_transformers(result, masks, boxes):
    check(Detections.from_transformers(result, dict(enumerate(NAMES))), masks, boxes)


def test_supervision():
    sv = pytest.importorskip("supervision")
    fields = {"xyxy": BOXES, "confidence": SCORES, "class_id": np.array([1, 3])}
    named = sv.Detections(**fields, data={"class_name": np.array(["mug", "table"])})
    tracked = sv.Detections(**fields, mask=MASKS, tracker_id=np.array([8, -1]))

    check(Detections.from_supervision(named), None, BOXES)
    check(Detections.from_supervision(tracked, NAMES), MASKS, BOXES)
    assert Detections.from_supervision(tracked, NAMES).ids == ("8", None)
    assert len(Detections.from_supervision(sv.Detections.empty())) == 0
    with pytest.raises(InputError, match="class_names"):
        Detections.from_supervision(tracked)


@pytest.mark.parametrize(
    "result", [[], {"segmentation": None, "segments_info": []}, {"boxes": [], "scores": [], "labels": []}]
)
def test_nothing_found(result):
    assert len(Detections.from_transformers(result, NAMES)) == 0
    assert len(Detections.from_instance_image(IMAGE * 0, [])) == 0


@pytest.mark.parametrize(
    ("convert", "arguments", "message"),
    [
        (Detections.from_instance_image, (IMAGE, ["mug", "table"]), "holds id 3"),
        (Detections.from_instance_image, (IMAGE / 2, ["mug"]), "whole numbers"),
        (Detections.from_instance_image, (np.zeros((3, 4, 3), int), ["mug"]), r"\(H, W\)"),
        (Detections.from_instance_image, (IMAGE, {"mug": 1}), "keys of labels"),
        (Detections.from_instance_image, (IMAGE, "mug"), "list or a dict"),
        (Detections.from_instance_image, (IMAGE, {1: "mug"}, [0.1, 0.2]), "1 labels but 2 scores"),
        (Detections.from_instance_image, (IMAGE, {1: "mug"}, {3: 0.2}), "nothing for id 1"),
        (Detections.from_detectron2, (INSTANCES, ["mug", "cup"]), "class 3 is not among"),
        (Detections.from_detectron2, ({"sem_seg": IMAGE}, NAMES), "expected Detectron2"),
        (Detections.from_transformers, (DETECTED,), "id2label"),
        (Detections.from_transformers, ([DETECTED, DETECTED], NAMES), "one by one"),
        (Detections.from_transformers, (PIPELINE,), "masks or boxes"),
        (
            Detections.from_transformers,
            ({"segmentation": [[1, 2]], "segments_info": SEGMENTS},),
            "run-length",
        ),
        (Detections.from_supervision, (DETECTED,), "expected supervision"),
    ],
)
def test_bad_input_names_its_cause(convert, arguments, message):
    with pytest.raises(InputError, match=message):
        convert(*arguments)
