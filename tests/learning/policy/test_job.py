import dataclasses

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("open3d")
pytest.importorskip("gymnasium")

import scenemem as sm  # noqa: E402
from scenemem.exploration import explore, make_policy  # noqa: E402
from scenemem.learning.policy import job  # noqa: E402
from scenemem.learning.policy.lstm import PaperPolicy  # noqa: E402
from scenemem.learning.policy.settings import PRESETS  # noqa: E402
from scenemem.learning.policy.viewpoints import Viewpoints  # noqa: E402
from scenemem.learning.weights import provenance  # noqa: E402
from scenemem.sim.raycast_env import RaycastEnvironment  # noqa: E402
from scenemem.sim.render import Renderer  # noqa: E402
from tests.exploration.rooms import room_of, thing  # noqa: E402

ROOM = room_of(
    thing("side table", 0.3, 0.3, (0.5, 0.5, 0.6)),
    thing("mug", 0.3, 0.3, (0.1, 0.1, 0.12), 0.6),
    thing("garbage can", 2.7, 2.2, (0.3, 0.3, 0.4)),
    thing("box", 2.7, 0.3, (0.3, 0.3, 0.3)),
    size=(3.0, 2.5),
    reachable=((1.25, 1.25), (1.5, 1.25), (1.25, 1.5), (1.5, 1.5)),
)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("viewpoints")


def small(preset, inputs=None, **more):
    recipe = PRESETS[preset]
    architecture = dataclasses.replace(
        recipe.architecture, hidden=16, inputs=inputs or recipe.architecture.inputs
    )
    sizes = {"demonstrations": 6, "epochs": 2, "episodes": 4, "steps": 4, "group": 2, "rounds": 2} | more
    return job._completed(dataclasses.replace(recipe, architecture=architecture, **sizes), [ROOM])


def test_an_episode_renders_nothing_and_sees_what_a_rendering_would(cache, monkeypatch):
    room = Viewpoints(ROOM, cache)
    options = {"start": room.sight.pose(5)}
    live, _ = RaycastEnvironment(ROOM, 100, 100).reset(options=options)
    monkeypatch.setattr(Renderer, "render", None)
    replayed, _ = Viewpoints(ROOM, cache).environment.reset(options=options)
    assert np.allclose(replayed.frame.depth, live.frame.depth, atol=0.003)
    assert np.array_equal(replayed.detections.masks, live.detections.masks)
    assert "mug" in replayed.detections.labels


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_imitation_makes_the_demonstrations_likely(cache, preset):
    trainer, rng = job.Trainer([ROOM], small(preset, imitation_rate=0.02), cache, 0), np.random.default_rng(0)
    trainer.gather(2)
    losses = [trainer.imitate(rng) for _ in range(30)]
    assert losses[-1] < 0.7 * losses[0]


def test_reinforce_alone_raises_the_score(cache):
    recipe = small("paper", ("action",), optimizer="adam", learning_rate=0.03, group=8, steps=2)
    trainer, rng = job.Trainer([ROOM], recipe, cache, 0), np.random.default_rng(0)
    scores = [trainer.reinforce(rng)[0] for _ in range(80)]
    assert np.mean(scores[-25:]) > np.mean(scores[:10]) + 0.05


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_an_interrupted_run_ends_as_an_unbroken_one_and_its_weights_drive(
    cache, tmp_path, monkeypatch, preset
):
    from safetensors.torch import load_file

    whole, broken, early = (tmp_path / f"{name}.safetensors" for name in ("whole", "broken", "early"))
    job.train_policy([ROOM], whole, small(preset), cache=cache, imitated=early)

    def interrupt(*_):
        raise KeyboardInterrupt

    def first_round_only(trainer, rounds, gather=job.Trainer.gather):
        return gather(trainer, rounds) if rounds == 1 else interrupt()

    for stage, stand_in in (("gather", first_round_only), ("reinforce", interrupt)):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(job.Trainer, stage, stand_in)
            job.train_policy([ROOM], broken, small(preset), cache=cache)
    monkeypatch.setattr(job.Trainer, "imitate", None)
    job.train_policy([ROOM], broken, small(preset), cache=cache)
    first, second, third = map(load_file, (whole, broken, early))
    assert all(torch.equal(first[key], second[key]) for key in first)
    assert not all(torch.equal(first[key], third[key]) for key in first)
    assert provenance(whole)["rooms"] == ["test"]
    with sm.SceneMemory(":memory:") as memory:
        assert explore(memory, RaycastEnvironment(ROOM, 200, 200), whole, steps=3).steps > 0


def test_an_input_that_is_switched_off_is_not_read(cache):
    def reads_the_global_graph(inputs):
        trainer = job.Trainer([ROOM], small("paper", inputs), cache, 0)
        trainer.gather(1)
        episode = trainer.demonstrations[0]
        width = trainer.network.architecture.graph_width
        before = trainer.network.log_likelihoods([episode])
        episode.inputs = [s._replace(whole=np.arange(2 * width, dtype=np.float32)) for s in episode.inputs]
        return not torch.equal(before, trainer.network.log_likelihoods([episode]))

    assert reads_the_global_graph(("action", "global"))
    assert not reads_the_global_graph(("action", "image", "local"))


def test_the_scorer_may_choose_every_step_and_heading(cache):
    network = job.Trainer([ROOM], small("default"), cache, 0).network
    (episode,) = network.play([(Viewpoints(ROOM, cache), 0)], 1, np.random.default_rng(0))
    chances = network(torch.from_numpy(episode.inputs[0])).softmax(dim=0)
    assert (chances > 0).sum() == episode.inputs[0][:, 0].sum() >= 4 * 8


def test_episodes_played_in_step_have_the_likelihoods_that_each_has_alone(cache):
    network, room = job.Trainer([ROOM], small("paper"), cache, 0).network, Viewpoints(ROOM, cache)
    episodes = network.play([(room, start) for start in range(12)], 30, np.random.default_rng(0))
    assert len({len(episode.choices) for episode in episodes}) > 1
    alone = torch.cat([network.log_likelihoods([episode]) for episode in episodes])
    assert torch.allclose(network.log_likelihoods(episodes), alone, atol=1e-5)


def test_the_lstm_reads_in_use_what_it_read_in_training(cache, monkeypatch):
    network, room = job.Trainer([ROOM], small("paper"), cache, 0).network, Viewpoints(ROOM, cache)
    (trained,), used = network.play([(room, 5)], 4, np.random.default_rng(0)), []
    decide = network.decide
    monkeypatch.setattr(network, "decide", lambda senses, *more: used.extend(senses) or decide(senses, *more))
    with sm.SceneMemory(":memory:") as memory:
        explore(memory, room.environment, PaperPolicy(network), steps=4, start=room.sight.pose(5))
    assert len(used) == 4 and used[-1].whole.any()
    assert np.allclose([s.whole for s in used], [s.whole for s in trained.inputs], atol=1e-4)


def test_missing_weights_are_named(tmp_path):
    with pytest.raises(sm.InputError, match="no file of weights"):
        make_policy(tmp_path / "absent.safetensors")
