import numpy as np
import pytest

from scenemem.adapters.alfred import scores, tasks
from scenemem.adapters.alfred.dataset import Example
from scenemem.adapters.alfred.network import Network
from scenemem.adapters.alfred.parser import decode
from scenemem.adapters.alfred.tasks import Arguments
from scenemem.adapters.alfred.tokens import joined

torch = pytest.importorskip("torch", reason="needs the learn extra")

from scenemem.adapters.alfred.training import fit, module  # noqa: E402

EXAMPLES = [
    Example(
        f"put the {target} on the {place}",
        Arguments(tasks.PLACE, target, place),
        (f"take the {target}", f"put it on the {place}"),
        (("PickupObject", target), ("PutObject", place)),
        "FloorPlan1",
        frozenset({"mug", "book", "desk", "bed"}),
        "shelf",
    )
    for target in ("mug", "book")
    for place in ("desk", "bed")
] * 12


def test_training_lowers_the_loss_and_writes_a_parser(tmp_path):
    trainer, losses = fit.Trainer(EXAMPLES), []
    trainer.save([trainer.member(12, losses.append)], tmp_path / "parser.npz")
    network = Network(tmp_path / "parser.npz")
    assert losses[-1] < losses[0] / 2
    assert network.found_at[tasks.TARGETS.index("mug"), tasks.RECEPTACLES.index("shelf")] == 24


def test_numpy_gives_what_pytorch_does(tmp_path):
    torch.manual_seed(0)
    trainer = fit.Trainer(EXAMPLES)
    reader = module.Reader(len(trainer.vocabulary.words), 2).eval()
    trainer.save(
        [module.exported(reader, module.Prior(np.zeros(scores.REFUSAL, np.float32)))], tmp_path / "p"
    )
    goal, *steps = map(trainer.vocabulary.sentence, (EXAMPLES[0].goal, *EXAMPLES[0].steps))
    expected = reader(*(torch.tensor([each]) for each in joined(goal, steps)))[0][0].detach()
    assert np.allclose(Network(tmp_path / "p").mean_of_members(*joined(goal, steps)), expected, atol=1e-3)


def test_the_linear_model_reads_what_an_untrained_network_cannot(tmp_path):
    trainer = fit.Trainer(EXAMPLES)
    trainer.save([trainer.member(0)], tmp_path / "p")
    network = Network(tmp_path / "p")
    for example in EXAMPLES[:4]:
        for steps in ((), example.steps):
            assert decode(network.read(example.goal, steps), network.prior).arguments == example.arguments
    assert np.isfinite(network.read("zzz")).all()


def test_the_loss_is_that_of_the_whole_table():
    rng = np.random.default_rng(0)
    row, prior = rng.normal(size=scores.REFUSAL), rng.normal(size=scores.valid().shape)
    cell, table = scores.cell_of(EXAMPLES[0].arguments), scores.table(row) + prior
    got = module.surprise(torch.tensor(row[None]), torch.tensor(prior), torch.tensor([cell]))
    assert got.item() == pytest.approx(np.log(np.exp(table[scores.valid()]).sum()) - table[cell], abs=1e-4)
