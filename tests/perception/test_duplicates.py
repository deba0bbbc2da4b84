import pytest

from scenemem.model.detections import Detections
from scenemem.perception.duplicates import drop_duplicate_boxes


@pytest.mark.parametrize(
    ("box", "label", "kept"),
    [
        ((0, 0, 100, 70), "chair", False),
        ((0, 0, 100, 95), "bench", False),
        ((0, 0, 100, 70), "cushion", True),
        ((50, 0, 150, 100), "chair", True),
        ((10, 10, 10, 10), "chair", True),
    ],
)
def test_the_weaker_of_two_boxes(box, label, kept):
    found = drop_duplicate_boxes(Detections.from_boxes([box, (0, 0, 100, 100)], [label, "chair"], [0.8, 0.9]))
    assert found.scores.tolist() == ([0.9, 0.8] if kept else [0.9])
