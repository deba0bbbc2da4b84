from dataclasses import dataclass

import pytest

from scenemem import InputError

torch = pytest.importorskip("torch")

from scenemem.learning.weights import load_weights, provenance, save_weights  # noqa: E402


@dataclass(frozen=True)
class Sizes:
    width: int


def build(sizes):
    return torch.nn.Linear(sizes.width, 2)


def test_weights_come_back_with_their_provenance_and_leave_the_seed_alone(tmp_path):
    path, network = tmp_path / "new" / "w.safetensors", build(Sizes(3))
    save_weights(path, network, kind="toy", config=Sizes(3), provenance={"command": "train toy"})
    state = torch.get_rng_state()
    assert torch.equal(load_weights(path, kind="toy", config=Sizes, build=build).weight, network.weight)
    assert torch.equal(state, torch.get_rng_state())
    assert provenance(path) == {"command": "train toy"}


def diverged():
    return build(Sizes(3)).apply(lambda layer: layer.bias.data.fill_(float("nan")))


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "no file"),
        (lambda path: path.write_text("text"), "not a safetensors file"),
        (
            lambda p: save_weights(p, build(Sizes(3)), kind="other", config=Sizes(3), provenance={}),
            "of other",
        ),
        (lambda p: save_weights(p, build(Sizes(4)), kind="toy", config=Sizes(3), provenance={}), "not fit"),
        (lambda p: save_weights(p, build(Sizes(3)), kind="toy", config={}, provenance={}), "not fit"),
        (lambda p: save_weights(p, diverged(), kind="toy", config=Sizes(3), provenance={}), "not finite"),
    ],
)
def test_missing_or_mismatched_weights_are_an_error(tmp_path, write, message):
    write(tmp_path / "w")
    with pytest.raises(InputError, match=message):
        load_weights(tmp_path / "w", kind="toy", config=Sizes, build=build)
