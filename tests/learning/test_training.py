import pytest

from scenemem import InputError

torch = pytest.importorskip("torch")

from scenemem.learning.training import Checkpoint, seeded  # noqa: E402
from scenemem.perception.pretrained import pick_device  # noqa: E402


def train(path, stop, settings=None):
    seeded(0)
    network = torch.nn.Linear(3, 1)
    optimizer = torch.optim.AdamW(network.parameters())
    checkpoint = Checkpoint(path, settings or {"seed": 0}, network=network, optimizer=optimizer)
    for epoch in range(checkpoint.resume(), stop):
        scale = seeded(0, epoch).random()
        optimizer.zero_grad()
        network(scale * torch.randn(4, 3)).square().sum().backward()
        optimizer.step()
        checkpoint.save(epoch + 1)
    return network.weight


def test_a_resumed_run_equals_an_unbroken_one(tmp_path):
    halfway = train(tmp_path / "run", 2)
    assert torch.equal(train(tmp_path / "run", 0), halfway)
    assert torch.equal(train(tmp_path / "run", 4), train(None, 4))


def test_a_checkpoint_of_another_run_or_a_damaged_one_is_refused_and_kept(tmp_path):
    train(tmp_path / "run", 1)
    with pytest.raises(InputError, match="other seed"):
        train(tmp_path / "run", 2, {"seed": 1})
    (tmp_path / "run").write_text("damaged")
    with pytest.raises(InputError, match="not a checkpoint"):
        train(tmp_path / "run", 2)
    assert (tmp_path / "run").read_text() == "damaged"


def test_a_device_that_is_not_there_is_refused():
    assert pick_device("cpu").type == "cpu"
    for name in ("abacus", "cuda:99"):
        with pytest.raises(InputError, match=name):
            pick_device(name)
