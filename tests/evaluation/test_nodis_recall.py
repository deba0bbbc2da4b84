import numpy as np
import pytest

from scenemem.evaluation.nodis_recall import Recall, iou, ranks
from scenemem.learning.nodis.examples import Labelled, Triple

MAN, HAT = Labelled("man", (0, 0, 10, 10)), Labelled("hat", (20, 0, 30, 10))
WEARS = Triple(0, "wears", 1)


def test_iou():
    assert iou((0, 0, 2, 2), (1, 1, 3, 3)) == 1 / 7
    assert iou((0, 0, 1, 1), (2, 2, 3, 3)) == 0
    assert iou((1, 1, 1, 1), (1, 1, 1, 1)) == 1


@pytest.mark.parametrize(
    ("objects", "guesses", "rank"),
    [
        ([MAN, HAT], [Triple(1, "wears", 0), Triple(0, "has", 1), WEARS], 2),
        ([HAT, MAN], [Triple(1, "wears", 0)], 0),
        ([MAN, Labelled("cap", HAT.box)], [WEARS], np.inf),
        ([MAN, Labelled("hat", (20, 0, 25, 10))], [WEARS], 0),
        ([MAN, Labelled("hat", (20, 0, 24.9, 10))], [WEARS], np.inf),
        ([], [], np.inf),
    ],
)
def test_a_guess_needs_direction_predicate_labels_and_overlap(objects, guesses, rank):
    assert ranks([MAN, HAT], [WEARS], objects, guesses).tolist() == [rank]


def test_recall_is_a_mean_over_images_and_mean_recall_over_predicates():
    on, recall = Triple(0, "on", 1), Recall()
    recall.add([on, on, on, WEARS], np.array([19, 20, np.inf, 99]))
    recall.add([on], np.array([0]))
    assert recall.figures() == pytest.approx(
        {
            "recall_20": (1 / 4 + 1) / 2,
            "recall_50": (2 / 4 + 1) / 2,
            "recall_100": (3 / 4 + 1) / 2,
            "mean_recall_20": ((1 / 3 + 1) / 2 + 0) / 2,
            "mean_recall_50": ((2 / 3 + 1) / 2 + 0) / 2,
            "mean_recall_100": ((2 / 3 + 1) / 2 + 1) / 2,
        }
    )


def test_guesses_are_one_a_pair_and_weighed_by_their_ends_scores():
    pytest.importorskip("torchdiffeq")
    from scenemem.evaluation.nodis import ranked
    from scenemem.learning.nodis.predictor import Prediction

    objects, pairs = [MAN, HAT, Labelled("cup", HAT.box, 0.4)], np.array([[0, 2], [0, 1]])
    prediction = Prediction([0, 1, 2], objects, pairs, np.array([[0.9, 0.1], [0.4, 0.5]]))
    assert ranked(prediction, ["holds", "wears"]) == [WEARS, (0, "holds", 2)]
