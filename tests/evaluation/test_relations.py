import pytest

from scenemem import Relation

pytest.importorskip("open3d")

from scenemem.evaluation.relations import compare_frame
from scenemem.sim.metrics import Counts
from scenemem.sim.truth import Edge, Structure

FLOOR = Structure("floor")
ENDS = {0: "mug", 1: "table", 2: "table", 3: None, 4: "crumb", 5: FLOOR}  # the table's mask is split
TRUTH = [
    Edge("mug", "standing_on", "table"),
    Edge("table", "supported_by", FLOOR),
    Edge("crumb", "lying_on", "table"),
    Edge("undetected", "lying_on", "table"),
]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ([], Counts(missed=2)),
        ([(0, "standing_on", 1), (0, "standing_on", 2), (2, "supported_by", 5)], Counts(right=2)),
        ([(0, "lying_on", 1)], Counts(false=1, missed=2)),
        ([(1, "standing_on", 0)], Counts(false=1, missed=2)),
        ([(1, "close_by", 2), (3, "lying_on", 1)], Counts(false=2, missed=2)),
        ([(4, "lying_on", 1), (4, "inside", 0)], Counts(missed=2)),
    ],
)
def test_a_frame_is_scored_on_the_detected_things_that_count(said, expected):
    counted = {"mug", "table", "undetected", FLOOR}
    assert compare_frame([Relation(*each) for each in said], ENDS, counted, TRUTH).counts == expected
