import numpy as np
import pytest

from scenemem.model.detections import Detections
from scenemem.model.errors import InputError

MASKS = np.zeros((2, 4, 6), bool)
MASKS[0, :2] = MASKS[1, 1:, 3:] = True
LABELS = ["Mug", "CounterTop"]
BOXES = np.array([[0, 0, 6, 2], [3, 1, 6, 4]])


@pytest.mark.parametrize(
    "masks",
    [MASKS, list(MASKS), MASKS[:, None], MASKS * np.uint8(255), MASKS * 255.0, np.where(MASKS, 0.9, 0.2)],
)
def test_masks_become_booleans(masks):
    found = Detections(masks, LABELS)
    assert found.masks.dtype == bool
    assert (found.masks == MASKS).all()
    assert not np.shares_memory(found.masks, MASKS)


def test_fields():
    found = Detections(MASKS, np.array(LABELS), ids=[7, None], vocabulary={"DiningTable"})
    assert (found.labels, found.categories) == (("Mug", "CounterTop"), ("mug", "counter top"))
    assert found.scores.tolist() == [1, 1]
    assert found.ids == ("7", None)
    assert found.vocabulary == {"dining table", "mug", "counter top"}
    assert repr(found) == "Detections(Mug 1.00, CounterTop 1.00)"


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"masks": [], "labels": [], "scores": []},
        {"masks": np.zeros((0, 4, 6))},
        {"boxes": np.zeros((0, 4))},
    ],
)
def test_there_may_be_none(fields):
    assert len(Detections(**fields)) == 0


def test_torch_tensors_of_any_precision():
    torch = pytest.importorskip("torch", reason="needs the vision extra")
    scores = torch.tensor([0.5, 0.25], dtype=torch.bfloat16, requires_grad=True)
    found = Detections(torch.from_numpy(MASKS), LABELS, scores, ids=torch.tensor([4, 5]))
    assert (found.scores.tolist(), found.ids) == ([0.5, 0.25], ("4", "5"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"masks": None}, "masks or boxes"),
        ({"masks": MASKS[0]}, r"\(N, H, W\), got \(4, 6\)"),
        ({"masks": MASKS[:1]}, "2 labels but 1 masks"),
        ({"masks": [MASKS[0], MASKS[1, :2]]}, "not a regular array"),
        ({"masks": np.where(MASKS, 4.0, -4.0)}, "logits"),
        ({"masks": np.where(MASKS, 1, np.nan)}, "probabilities"),
        ({"labels": "mug"}, "must be a list"),
        ({"labels": {"mug", "cup"}}, "in order"),
        ({"labels": ["mug", ""]}, "empty"),
        ({"labels": [41, 60]}, "class numbers"),
        ({"labels": ["mug"] * 1001}, "1000 detections"),
        ({"scores": [0.5]}, "2 labels but 1 scores"),
        ({"scores": [90, 80]}, "from 0 to 1"),
        ({"scores": [0.5, np.nan]}, "NaN"),
        ({"boxes": BOXES[:1]}, r"\(2, 4\)"),
        ({"boxes": [[0, 0, 6, 2], [4, 1, 2, 3]]}, "width, height"),
        ({"boxes": BOXES / 6}, "in pixels"),
        ({"ids": [1]}, "2 labels but 1 ids"),
        ({"vocabulary": "mug"}, "must be a list"),
        ({"embeddings": [1.0, 2.0]}, r"\(N, D\)"),
    ],
)
def test_bad_input_names_its_cause(changes, message):
    with pytest.raises(InputError, match=message):
        Detections(**{"masks": MASKS, "labels": LABELS, **changes})


@pytest.mark.parametrize("which", [[1], [False, True], np.array([-1])])
def test_select_keeps_every_field_in_step(which):
    found = Detections(MASKS, LABELS, [0.2, 0.9], boxes=BOXES, ids=["a", "b"], embeddings=np.eye(2))
    one = found.select(which)
    assert (one.labels, one.ids, one.scores.tolist()) == (("CounterTop",), ("b",), [0.9])
    assert (one.masks == MASKS[1:]).all()
    assert (one.boxes.tolist(), one.embeddings.tolist()) == ([[3, 1, 6, 4]], [[0, 1]])
    assert len(found.select([])) == 0
    with pytest.raises(InputError, match="cannot select"):
        found.select([2])
