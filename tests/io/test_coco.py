import json

import numpy as np
import pytest
from PIL import Image

from scenemem import Detections, Frame, InputError
from scenemem.io.coco import read_coco, run_lengths, write_coco

COLOR = np.random.default_rng(0).integers(0, 255, (12, 16, 3), np.uint8)
FRAME = Frame(np.ones((12, 16)), [[16, 0, 8], [0, 16, 6], [0, 0, 1]], np.eye(4), COLOR)
MASKS = np.zeros((3, 12, 16), bool)
MASKS[0, 2:8, 3:10] = MASKS[1, :, :4] = MASKS[2, 5, 5] = True
FOUND = Detections(MASKS, ["Sofa", "ArmChair", "pen"])


@pytest.mark.parametrize("mask", [*MASKS, ~MASKS[2], np.random.default_rng(0).random((5, 7)) > 0.5])
def test_runs_start_with_zeros_and_go_down_the_columns(mask):
    counts = run_lengths(mask).counts
    assert np.array_equal(np.repeat(np.arange(len(counts)) % 2, counts), mask.T.ravel())


def test_a_data_set_reads_back(tmp_path):
    write_coco(tmp_path / "set", [(FRAME, FOUND), FRAME, (FRAME, Detections())])
    coco = read_coco(tmp_path / "set")

    assert len(coco.images) == 2  # not the frame that nobody looked at
    assert np.array_equal(Image.open(coco.images[0].file_name), COLOR)
    assert coco.counts() == {"arm chair": 1, "sofa": 1}
    sofa = coco.annotations[0]
    assert (sofa.category_id, sofa.bbox, sofa.area) == (2, (3, 2, 7, 6), 42)


def test_chosen_categories_keep_their_order(tmp_path):
    coco = write_coco(tmp_path, [(FRAME, FOUND)], categories=["Pen", "bed", "sofa"], min_pixels=1)
    assert list(coco.counts().items()) == [("pen", 1), ("bed", 0), ("sofa", 1)]


@pytest.mark.parametrize(
    ("item", "options", "message"),
    [
        ((FRAME, FOUND), {"categories": ["bed"]}, "no mask of bed"),
        ((FRAME, FOUND), {"categories": "sofa"}, "must be a list"),
        ((FRAME, Detections.from_boxes([[0, 0, 4, 4]], ["mug"])), {}, "boxes but no masks"),
        ((FRAME, Detections(MASKS[:, :6], FOUND.labels)), {}, "masks of"),
        ((Frame(FRAME.depth, FRAME.intrinsics, FRAME.pose), FOUND), {}, "no colour"),
    ],
)
def test_bad_frames_leave_nothing(tmp_path, item, options, message):
    with pytest.raises(InputError, match=message):
        write_coco(tmp_path / "set", [item], **options)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("images", {"file_name": "gone.png"}, "gone.png is missing"),
        ("annotations", {"category_id": 40}, "not listed"),
        ("annotations", {"segmentation": []}, "no mask"),
        ("annotations", {"bbox": [1, 2]}, "bbox"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, part, change, message):
    write_coco(tmp_path, [(FRAME, FOUND)])
    content = json.loads((file := tmp_path / "annotations.json").read_text())
    content[part][0] |= change
    file.write_text(json.dumps(content))
    with pytest.raises(InputError, match=f"annotations.json.*{message}"):
        read_coco(file)
