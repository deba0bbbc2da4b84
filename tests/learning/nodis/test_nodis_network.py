import itertools
from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("torchdiffeq")

from scenemem.learning.nodis import batches, linear_program  # noqa: E402
from scenemem.learning.nodis.backbone import FasterRcnn, load_backbone  # noqa: E402
from scenemem.learning.nodis.boxes import pair_masks, pair_measures  # noqa: E402
from scenemem.learning.nodis.fitting import loss  # noqa: E402
from scenemem.learning.nodis.network import Network, regions  # noqa: E402
from scenemem.learning.nodis.ode import NotConverged, OdeLayer  # noqa: E402
from scenemem.learning.nodis.preprocessors import mixed  # noqa: E402
from scenemem.learning.nodis.prior import Prior  # noqa: E402
from scenemem.learning.nodis.settings import PRESETS  # noqa: E402
from scenemem.model.errors import InputError  # noqa: E402
from tests.nodis_world import TINY, scene  # noqa: E402


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def test_the_paper_preset_has_the_papers_sizes():
    sizes = replace(PRESETS["paper"].architecture, classes=("a",) * 150, predicates=("b",) * 50)
    with torch.device("meta"):
        shapes = {name: tuple(each.shape) for name, each in Network(sizes).named_parameters()}
    expected = {
        "objects.semantic.weight": (151, 200),
        "objects.position.1.weight": (128, 4),
        "objects.visual.1.weight": (4096, 512 * 7 * 7),
        "objects.compress.weight": (1024, 200 + 128 + 4096),
        "objects.ode.lstm.weight_hh_l0_reverse": (4 * 512, 512),
        "predicates.appearance.masks.0.weight": (256, 2, 7, 7),
        "predicates.appearance.masks.3.weight": (512, 256, 3, 3),
        "predicates.preprocess.visual.weight": (512, 1536),
        "predicates.preprocess.semantic.weight": (512, 400),
        "predicates.ode.lstm.weight_ih_l0": (4 * 512, 1024),
    }
    assert {name: shapes[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("preprocessor", "ode"), [("fc", True), ("gcnn", True), ("lstm", True), ("fc", False)]
)
def test_the_loss_reaches_every_weight(preprocessor, ode, tmp_path):
    names = {"classes": ("a", "b"), "predicates": ("p", "q")}
    network = Network(
        replace(TINY, backbone="any", backbone_channels=6, preprocessor=preprocessor, ode=ode, **names)
    )
    np.save(maps := tmp_path / "maps.npy", torch.randn(6, 4, 4).numpy())
    sample = batches.Sample(np.float32(scene(0)[2]) / 96, np.array([1, 2, 2, 1]), np.array([[0, 1, 1]]), maps)
    loss(network, batches.batch([sample] * 4, 2, 2, np.random.default_rng(0), "cpu")).backward()
    assert [name for name, each in network.named_parameters() if each.grad is None] == []


def test_a_batch_keeps_related_pairs_with_their_boxes():
    sample = batches.Sample(
        np.zeros((5, 4), np.float32), np.arange(5), np.array([[3, 1, 0], [3, 1, 1]]), None
    )
    batch = batches.batch([sample], 2, 1, np.random.default_rng(1), "cpu")
    (related,) = batch.pairs[0][batch.targets[0].sum(1) == 2]
    assert batch.labels[0][related].tolist() == [3, 1]
    assert batch.taught.item() == pytest.approx(4 / 19)


@torch.no_grad()
def test_the_ode_agrees_with_small_euler_steps():
    layer, start = OdeLayer(8, 1.5, 0.01), torch.randn(2, 5, 8)
    state = start
    for _ in range(300):
        state = state + 1.5 / 300 * layer.lstm(state)[0]
    assert (layer(start) - state).abs().max() < 0.01 < (start - state).abs().mean()


@pytest.mark.parametrize("fault", ["input", "weights", "stiff"])
@torch.no_grad()
def test_a_solver_that_does_not_converge_says_so(fault):
    layer, start = OdeLayer(8, 1.5, 1e-7), torch.randn(1, 5, 8)
    if fault == "input":
        start[0, 0, 0] = torch.nan
    else:
        layer.lstm.weight_ih_l0.mul_(torch.nan if fault == "weights" else 1e5)
    with pytest.raises(NotConverged, match="did not converge"):
        layer(start)


def test_the_graph_convolution_uses_the_papers_matrix():
    pairs, matrix = torch.randn(1, 5, 3), torch.full((5, 5), 0.05).fill_diagonal_(0.8)
    assert torch.allclose(mixed(pairs), matrix @ pairs, atol=1e-6)


def test_masks_show_each_box_within_the_union():
    subject, object = pair_masks(torch.tensor([0.1, 0.2, 0.2, 0.8]), torch.tensor([0.1, 0.2, 0.4, 0.5]))
    assert torch.allclose(subject[0], torch.tensor([0.5] * 9 + [-0.5] * 18), atol=1e-4)
    assert torch.allclose(object[:, 0], torch.tensor([0.5] * 13 + [0.0] + [-0.5] * 13), atol=1e-4)
    point = torch.full((4,), 0.5)
    assert pair_masks(point, point).isfinite().all() and pair_measures(point, point).isfinite().all()


def test_regions_come_from_under_their_boxes():
    maps = torch.arange(16.0).view(2, 1, 2, 4)
    boxes = torch.tensor([[[0.75, 0.0, 1.0, 0.5]], [[0.0, 0.5, 0.5, 1.0]]])
    assert regions(maps, boxes, 1).flatten().tolist() == [3.0, 12.5]


def test_the_prior_leaves_out_the_image_that_is_taught():
    prior, ends = Prior(2, 2), torch.ones((1, 1), dtype=torch.long)
    prior.counts[0, 0, 0] = prior.counts[1, 1, 1] = 9
    assert prior(ends, ends)[0, 0, 1] > 0.9
    assert prior(ends, ends, torch.tensor([[[0.0, 9.0]]]))[0, 0].tolist() == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("seed", range(12))
def test_the_linear_program_agrees_with_brute_force(seed):
    scores, most = np.random.default_rng(seed).normal(size=(4, 3)), 1 + seed % 4
    gains = np.hstack([np.zeros((4, 1)), scores])
    allowed = (each for each in itertools.product(range(4), repeat=4) if np.count_nonzero(each) <= most)
    best = max(allowed, key=lambda each: gains[range(4), each].sum())
    assert tuple(linear_program.assign(scores, most)) == best


def test_the_linear_program_keeps_fifty_objects_even_in_a_tie():
    assert np.count_nonzero(linear_program.assign(np.ones((64, 5)))) == 50
    assert linear_program.assign(np.ones((0, 5))).size == 0


def test_a_dictionary_sums_the_first_twenty_exemplars():
    occurrences = [(1, np.array([float(n)])) for n in range(30)] + [(3, np.array([2.0]))]
    assert linear_program.dictionary(occurrences, 3, 1).ravel().tolist() == [190, 0, 40]


def test_faster_rcnn_gives_features_and_boxes_in_the_images_pixels():
    """With random weights, on the smallest of torchvision's pyramids."""
    detection = pytest.importorskip("torchvision.models.detection")
    body = detection.backbone_utils.resnet_fpn_backbone(backbone_name="resnet18", weights=None)
    model = detection.FasterRCNN(body, 3, rpn_post_nms_top_n_test=10, box_score_thresh=0.0)
    backbone = FasterRcnn("random", 64, model, ["__background__", "Mug", "N/A"])
    image = np.random.default_rng(0).integers(0, 255, (40, 400, 3), np.uint8)
    assert backbone(image).shape == (256, 4, 4)
    found = backbone.detect(image)
    assert set(found.categories) == {"mug"}
    assert found.boxes[:, 3].max() <= 40 and 64 < found.boxes[:, 2].max() <= 400


def test_an_unknown_backbone_is_a_clear_error():
    with pytest.raises(InputError, match="cannot load the backbone"):
        load_backbone("fasterrcnn_resnet50_fpn_v99", 64, torch.device("cpu"))
