import numpy as np
import pytest
from PIL import Image

pytest.importorskip("torchdiffeq")

import scenemem as sm
from scenemem.evaluation.nodis import evaluate
from scenemem.learning import training
from scenemem.learning.nodis.fitting import train_nodis
from scenemem.learning.nodis.graph import rgb
from scenemem.learning.nodis.predictor import SHIPPED_WEIGHTS, Nodis
from scenemem.learning.nodis.readers import read_examples
from scenemem.learning.nodis.settings import Recipe
from scenemem.learning.weights import provenance
from scenemem.memory import IN_MEMORY
from tests.boxworld import MUG, TABLE, Block, shot, triples, walk
from tests.nodis_world import TINY, scene, write_genome

RECIPE = Recipe(architecture=TINY, epochs=6, batch_size=4, learning_rate=0.02)
IMAGE, LABELS, BOXES = scene(99)
FOUND = sm.Detections.from_boxes(BOXES, LABELS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_genome(tmp_path_factory.mktemp("genome"), 40)


@pytest.fixture(scope="module")
def model(folder):
    train_nodis(read_examples(folder, "train", cache=folder), folder / "weights", RECIPE, cache=folder)
    return Nodis.load(folder / "weights")


@pytest.fixture(scope="module")
def shipped():
    pytest.importorskip("timm")
    return Nodis.load()


def said(graph):
    return {(each.subject, each.predicate, each.object) for each in graph.relations}


def test_it_learns_which_of_two_hats_is_worn(model, folder):
    assert said(model.graph(IMAGE, FOUND)) == {(0, "wearing", 1), (0, "holding", 2)}
    report = evaluate(model, read_examples(folder, "test", cache=folder))
    assert (report["predicate_accuracy"], report["predcls"]["recall_20"], report["sgcls"]) == (1, 1, None)


def test_an_interrupted_run_ends_as_an_unbroken_one(folder, tmp_path, monkeypatch):
    examples, recipe = read_examples(folder, "train", cache=folder)[:4], Recipe(architecture=TINY, epochs=2)

    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "report", interrupt)
        train_nodis(examples, tmp_path / "broken", recipe, cache=tmp_path)
    assert (tmp_path / "broken.checkpoint").exists()
    for name in ("broken", "whole"):
        train_nodis(examples, tmp_path / name, recipe, cache=tmp_path)
    broken, whole = (Nodis.load(tmp_path / name).network.state_dict() for name in ("broken", "whole"))
    assert all(broken[name].equal(whole[name]) for name in whole)


def test_neither_the_order_of_detections_nor_masks_for_boxes_change_the_graph(model):
    masks = np.zeros((4, 96, 96), bool)
    for mask, (x1, y1, x2, y2) in zip(masks, BOXES, strict=True):
        mask[y1:y2, x1:x2] = True
    turned = model.graph(IMAGE, sm.Detections(masks[::-1], LABELS[::-1])).relations
    assert [sm.Relation(3 - r.subject, r.predicate, 3 - r.object, r.confidence) for r in turned] == (
        model.graph(IMAGE, FOUND).relations
    )


@pytest.mark.parametrize("count", [0, 1])
@pytest.mark.parametrize("labels", ["given", "ode", "lp"])
def test_fewer_than_two_boxes_give_no_edges(shipped, count, labels):
    graph = shipped.graph(IMAGE, FOUND.select(range(count)), labels=labels)
    assert (len(graph.objects), graph.relations) == (count, [])
    assert graph.picture().width > graph.picture().height


def test_too_many_boxes_are_cut_by_score(model):
    found = sm.Detections.from_boxes(
        [[n, n, n + 9, n + 9] for n in range(60)], ["new"] * 60, np.arange(60) / 60
    )
    graph = model.graph(IMAGE, found, threshold=0)
    assert list(graph.objects) == list(range(10, 60))
    assert graph.picture().height < 2000


@pytest.mark.parametrize(
    ("image", "found", "options", "message"),
    [
        (IMAGE / 255, FOUND, {}, "uint8 RGB"),
        ("absent.png", FOUND, {}, "is missing"),
        (IMAGE, BOXES, {}, "must be a Detections"),
        (IMAGE[:20, :20], FOUND, {}, "outside the image"),
        (IMAGE, sm.Detections(np.ones((1, 5, 5)), ["hat"]), {}, "its masks are"),
        (IMAGE, FOUND, {"threshold": 40}, "from 0 to 1"),
        (IMAGE, FOUND, {"labels": "mine"}, "given, ode, lp"),
        (IMAGE, FOUND, {"labels": "ode"}, "trained without pixels"),
    ],
)
def test_bad_input_says_why(model, image, found, options, message):
    with pytest.raises(sm.InputError, match=message):
        model.graph(image, found, **options)


def test_a_photo_is_turned_as_its_tag_says(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("L", (30, 10)).save(tmp_path / "a.jpg", exif=exif)
    assert rgb(tmp_path / "a.jpg").shape == (30, 10, 3)


@pytest.mark.parametrize("keeps_rules", [False, True])
def test_a_memory_stores_predicates_outside_the_seventeen(model, keeps_rules):
    person = Block("person", (0, 0, 0.5), (0.4, 0.2, 1.0))
    hat, cup = Block("hat", (0, 0, 1.1), (0.3, 0.2, 0.2)), Block("cup", (0.33, 0, 0.55), (0.25, 0.2, 0.25))
    predictor, with_people = (
        Nodis(model.network, keeps_rules=keeps_rules),
        sm.FusionSettings(transient=frozenset()),
    )
    with sm.SceneMemory(IN_MEMORY, relations=predictor, preset=with_people) as memory:
        walk(memory, [person, hat, cup], angles=(0, 5, 10))
        assert ("person", "wearing", "hat") in triples(memory)
        assert any("floor" in each for each in triples(memory)) == keeps_rules


def test_a_memory_refuses_a_frame_with_no_colour(shipped):
    with sm.SceneMemory(IN_MEMORY, relations="nodis") as memory:
        with pytest.raises(sm.InputError, match="colour"):
            memory.observe(*shot([TABLE, MUG]))
        assert memory.revision == 0


def test_the_shipped_weights_work_in_a_room_they_never_saw(shipped, tmp_path):
    pytest.importorskip("open3d")
    from scenemem.learning.nodis.readers import simulator

    examples = simulator.read(simulator.dataset.rooms(None, "validation", 1)[0], 6, tmp_path)
    report = evaluate(shipped, examples, cache=tmp_path)
    assert report["predcls"]["recall_50"] > 0.6
    assert report["sggen"]["recall_50"] > 0.3 and report["sgcls"]["recall_50"] > 0.1
    assert SHIPPED_WEIGHTS.stat().st_size < 5e6
    assert provenance(SHIPPED_WEIGHTS)["command"].startswith("scenemem train nodis")
