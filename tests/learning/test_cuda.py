"""Training on a GPU, and that it predicts what a CPU does. The other models' tests use one if it is there."""

from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch")
if not torch.cuda.is_available():
    pytest.skip("needs CUDA", allow_module_level=True)

import scenemem as sm  # noqa: E402
from scenemem.learning.lsgpn import fitting  # noqa: E402
from scenemem.learning.lsgpn.job import score  # noqa: E402
from scenemem.learning.lsgpn.predictor import Lsgpn  # noqa: E402
from scenemem.learning.lsgpn.settings import PRESETS  # noqa: E402
from scenemem.learning.nodis.fitting import train_nodis  # noqa: E402
from scenemem.learning.nodis.predictor import Nodis  # noqa: E402
from scenemem.learning.nodis.readers import read_examples  # noqa: E402
from scenemem.learning.nodis.settings import PRESETS as NODIS_PRESETS  # noqa: E402
from tests.boxworld import MUG, TABLE, around, shot, triples, walk  # noqa: E402
from tests.learning.lsgpn.test_lsgpn import ROOM, TINY, example  # noqa: E402
from tests.learning.nodis.test_nodis import FOUND, IMAGE, RECIPE, said  # noqa: E402
from tests.nodis_world import write_genome  # noqa: E402


def fitted(recipe, examples, **options):
    network = fitting.untrained(examples, recipe)
    fitting.fit(network, fitting.prepared(examples, network), recipe, device="cuda", **options)
    return network


def test_frames_and_detections_may_be_on_the_gpu():
    frame, found = shot([TABLE, MUG], around(0))

    def moved(*arrays):
        return [torch.tensor(np.array(each), device="cuda") for each in arrays]

    masks, scores = moved(found.masks, found.scores)
    one, other = sm.SceneMemory(":memory:"), sm.SceneMemory(":memory:")
    one.observe(frame, found)
    depth, intrinsics, pose = moved(frame.depth, frame.intrinsics, frame.pose)
    other.observe(
        replace(frame, depth=depth, intrinsics=intrinsics, pose=pose),
        sm.Detections(masks, found.labels, scores),
    )
    assert [each.box for each in other.objects()] == [each.box for each in one.objects()] != []


def test_lsgpn_relates_alike():
    memories = [sm.SceneMemory(":memory:", relations=Lsgpn.load(device=name)) for name in ("cpu", "cuda")]
    for memory in memories:
        walk(memory, ROOM)
    assert triples(memories[1]) == triples(memories[0]) != set()
    assert memories[1].graph_vectors().nodes.keys() == memories[0].graph_vectors().nodes.keys()


def test_lsgpn_learns_across_an_interruption(tmp_path):
    def interrupt(done, loss):
        raise KeyboardInterrupt

    examples = [example(ROOM, 0), example(ROOM, 40)]
    recipe = replace(TINY, epochs=120, learning_rate=0.01, category_dropout=0, hinted=0)
    with pytest.raises(KeyboardInterrupt):
        fitted(recipe, examples, checkpoint=tmp_path / "run", on_epoch=interrupt)
    assert score(Lsgpn(fitted(recipe, examples, checkpoint=tmp_path / "run")), examples).f1 == 1


def test_lsgpn_of_the_papers_size_learns():
    losses = []
    recipe = replace(PRESETS["paper"], epochs=20)
    fitted(recipe, [example(ROOM, 0)], on_epoch=lambda _, loss: losses.append(loss))
    assert losses[-1] < losses[0]


@pytest.mark.parametrize("preprocessor", ["fc", "gcnn", "lstm"])
def test_nodis_learns_and_its_weights_serve_a_cpu(tmp_path, preprocessor):
    examples = read_examples(write_genome(tmp_path / "data", 40), "train", cache=tmp_path)
    recipe = replace(RECIPE, architecture=replace(RECIPE.architecture, preprocessor=preprocessor), epochs=10)
    train_nodis(examples, tmp_path / "weights", recipe, cache=tmp_path, device="cuda")
    for device in ("cpu", "cuda"):
        graph = Nodis.load(tmp_path / "weights", device=device).graph(IMAGE, FOUND)
        assert said(graph) == {(0, "wearing", 1), (0, "holding", 2)}


def test_nodis_of_the_papers_size_trains(tmp_path):
    examples = read_examples(write_genome(tmp_path / "data", 16), "train", cache=tmp_path)
    paper = NODIS_PRESETS["paper"]
    recipe = replace(paper, architecture=replace(paper.architecture, backbone=None), epochs=10)
    train_nodis(examples, tmp_path / "weights", recipe, cache=tmp_path, device="cuda")
    assert (0, "holding", 2) in said(Nodis.load(tmp_path / "weights").graph(IMAGE, FOUND))


def test_the_shipped_nodis_relates_alike():
    one, other = (Nodis.load(device=name).graph(IMAGE, FOUND) for name in ("cpu", "cuda"))
    assert said(other) == said(one) != set()
