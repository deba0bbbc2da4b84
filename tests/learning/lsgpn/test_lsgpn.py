import dataclasses
import math

import numpy as np
import pytest

import scenemem as sm
from scenemem.fusion.local_scene import alone
from scenemem.fusion.sighting import look
from scenemem.relations.rules import relate_all
from tests.boxworld import CARD, MUG, STOOL, TABLE, around, eventful, shot, state, triples, walk

torch = pytest.importorskip("torch")

from scenemem.learning.encoders import encode_global  # noqa: E402
from scenemem.learning.lsgpn import fitting  # noqa: E402
from scenemem.learning.lsgpn.camera import Camera  # noqa: E402
from scenemem.learning.lsgpn.examples import Example, Node  # noqa: E402
from scenemem.learning.lsgpn.graphs import batched  # noqa: E402
from scenemem.learning.lsgpn.job import score  # noqa: E402
from scenemem.learning.lsgpn.loss import effective_number_weights  # noqa: E402
from scenemem.learning.lsgpn.predictor import SHIPPED_WEIGHTS, Lsgpn  # noqa: E402
from scenemem.learning.lsgpn.settings import PRESETS, Architecture, Recipe  # noqa: E402
from scenemem.learning.weights import provenance  # noqa: E402
from scenemem.sim.dataset import split_of  # noqa: E402

ROOM = [TABLE, MUG, CARD, STOOL]
TINY = Recipe(architecture=Architecture(width=16, hidden=32), epochs=3, batch=2)


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Jobs this small lose by threads, and badly so on a busy machine."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def model():
    return Lsgpn.load()


def seen(blocks, angle=0):
    return alone(look(*shot(blocks, around(angle, distance=2.2)), sm.FusionSettings()))


def said(graph):
    return {
        (r.subject, r.predicate, r.object): pytest.approx(r.confidence, abs=1e-3) for r in graph.relations
    }


def example(blocks, angle):
    scene = seen(blocks, angle)
    bodies = [body._replace(id=index) for index, body in enumerate(scene.bodies)]
    nodes = [Node(b.category, b.box, b.points.tobytes(), b.spacing, 0.9, b.category, b.box) for b in bodies]
    return Example(
        nodes, [(r.subject, r.predicate, r.object) for r in relate_all(bodies)], Camera.of(scene.frame)
    )


@pytest.fixture(scope="module")
def examples():
    return [example(ROOM, 0), example([TABLE, MUG.at(-0.3, -0.05), CARD], 40), example([STOOL], 20)]


def trained(examples, recipe, **options):
    network = fitting.untrained(examples, recipe)
    fitting.fit(network, fitting.prepared(examples, network), recipe, device="cpu", **options)
    return network


def test_the_shipped_weights_are_small_and_saw_only_training_rooms():
    made = provenance(SHIPPED_WEIGHTS)
    assert SHIPPED_WEIGHTS.stat().st_size < 5e6
    assert made["command"].startswith("scenemem train lsgpn")
    assert {split_of(name) for name in made["rooms"]} == {"train", None}
    assert max(int(name.split()[-1]) for name in made["rooms"] if not split_of(name)) <= 26


def test_object_order_does_not_matter(model):
    scene = seen(ROOM)
    turned = dataclasses.replace(scene, bodies=scene.bodies[::-1], scores=scene.scores[::-1])
    assert len(said(model(scene))) >= 4
    assert {(r.subject, r.predicate, r.object): r.confidence for r in model(turned).relations} == said(
        model(scene)
    )


def test_where_the_world_starts_and_how_it_is_turned_do_not_matter(model):
    scene, angle, shift = seen(ROOM), 1.0, np.array([40.0, -7.0, 3.0])
    turn = sm.Box((0, 0, 0), (1, 1, 1), angle).rotation()
    camera = Camera.of(scene.frame)
    pose = turn @ scene.frame.pose[:3] + np.column_stack([np.zeros((3, 3)), shift])
    moved = [
        body._replace(
            box=sm.Box(tuple(turn @ body.box.center + shift), body.box.size, body.box.yaw + angle),
            points=(body.points @ turn.T + shift).astype(np.float32),
        )
        for body in scene.bodies
    ]
    graph = model.predict(
        moved, scene.scores, Camera(tuple(pose.ravel()), camera.frustum, camera.focal_length)
    )
    assert {(r.subject, r.predicate, r.object): r.confidence for r in graph.relations} == said(model(scene))


def test_a_batch_equals_its_single_frames(model, examples):
    frames = [sample.graphs for sample in fitting.prepared(examples, model.network)]
    for together, *apart in zip(model.network(batched(frames)), *map(model.network, frames), strict=True):
        assert torch.allclose(together, torch.cat(apart), atol=1e-3)


def test_no_object_one_object_and_three_point_clouds_work(model):
    scene = seen(ROOM)
    camera = Camera.of(scene.frame)
    assert model.predict([], [], camera).relations == []
    assert model(seen([])).relations == []
    single = model.predict(scene.bodies[:1], [0.9], camera)
    assert (single.relations, list(single.vectors.nodes)) == ([], [scene.bodies[0].id])
    sparse = model.predict(
        [body._replace(points=body.points[:3]) for body in scene.bodies], scene.scores, camera
    )
    assert np.isfinite(list(sparse.vectors.nodes.values())).all()
    assert all(0 < relation.confidence <= 1 for relation in sparse.relations)


def test_a_category_it_never_met_still_gets_its_support(model):
    graph = model(seen([TABLE, MUG.called("flux capacitor")]))
    assert (0, "has_on_top", 1) in said(graph)


def test_the_paper_proposes_only_pairs_that_were_related_and_those_of_unknown_category(examples):
    network = fitting.untrained(examples, PRESETS["paper"])

    def proposed(blocks):
        scene = seen(blocks)
        edges = Lsgpn(network).proposer(scene.bodies, scene.scores, Camera.of(scene.frame)).edges
        return [0, 1] in edges.tolist()

    assert proposed([TABLE, MUG]) and proposed([TABLE.called("stool"), MUG.called("flux capacitor")])
    assert not proposed([TABLE.called("stool"), MUG])


def test_the_papers_preset_takes_steps_down_its_loss(examples):
    losses = []
    recipe = dataclasses.replace(PRESETS["paper"], epochs=2)
    trained(examples[:1], recipe, on_epoch=lambda _, loss: losses.append(loss))
    assert losses[1] < losses[0]


def test_a_tiny_set_can_be_overfitted(examples):
    recipe = dataclasses.replace(TINY, epochs=80, batch=3, learning_rate=0.01, category_dropout=0, hinted=0)
    assert score(Lsgpn(fitting.untrained(examples, recipe)), examples).f1 < 0.5
    assert score(Lsgpn(trained(examples, recipe)), examples).f1 == 1


def test_an_interrupted_training_resumes_to_the_same_weights(examples, tmp_path):
    def interrupt(done, loss):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trained(examples, TINY, checkpoint=tmp_path / "run", on_epoch=interrupt)
    epochs = []
    resumed = trained(
        examples, TINY, checkpoint=tmp_path / "run", on_epoch=lambda done, _: epochs.append(done)
    )
    assert epochs == [2, 3]
    assert all(map(torch.equal, resumed.parameters(), trained(examples, TINY).parameters()))


def test_effective_numbers_weigh_a_rare_class_up():
    rare, common = effective_number_weights(torch.tensor([1, 1000]), 0.99).tolist()
    assert rare / common == pytest.approx(math.fsum(0.99**n for n in range(1000)))


@pytest.mark.parametrize("relations", ["lsgpn", "rules+lsgpn"])
def test_a_memory_is_built_with_it(relations):
    memory = sm.SceneMemory(":memory:", relations=relations)
    walk(memory, ROOM)
    assert triples(memory) >= {
        ("dining table", "has_on_top", "mug"),
        ("credit card", "lying_on", "dining table"),
        ("dining table", "supported_by", "floor"),
    }
    assert memory.graph_vectors().nodes.keys() == {each.id for each in memory.objects()}
    assert encode_global(memory.graph_vectors(), 64).all()


def test_the_same_frames_give_the_same_graph(model):
    one, other = (sm.SceneMemory(":memory:", relations=model) for _ in range(2))
    one.observe_all(eventful())
    for frame in eventful():
        other.observe(*frame)
    assert state(one) == state(other)


def test_missing_weights_are_an_error(tmp_path):
    with pytest.raises(sm.InputError, match="no file of weights"):
        Lsgpn.load(tmp_path / "absent.safetensors")
