"""Weights as one safetensors file that also says what they fit and what made them."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
import safetensors
import safetensors.torch
import torch

from scenemem.learning.files import replacing
from scenemem.model.errors import InputError

SHIPPED = Path(__file__).with_name("shipped")


def save_weights(
    path: Path,
    network: torch.nn.Module,
    *,
    kind: str,
    config: Any,
    provenance: Mapping[str, Any],
    half: bool = False,
) -> None:
    """`config`, a dataclass, is what builds the network; `provenance` is the command, data and results.

    `half` stores floats in 16 bits, which halves the file.
    """
    tensors = {
        name: (tensor.half() if half and tensor.is_floating_point() else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
    metadata = {
        "kind": kind,
        "config": msgspec.json.encode(config).decode(),
        "provenance": msgspec.json.encode(provenance).decode(),
    }
    with replacing(path) as draft:
        draft.write_bytes(safetensors.torch.save(tensors, metadata))


def load_weights[Config, Network: torch.nn.Module](
    path: str | os.PathLike[str], *, kind: str, config: type[Config], build: Callable[[Config], Network]
) -> Network:
    """The network, on the CPU and ready to predict. Anything but an exact fit is an error."""
    metadata = _metadata(path)
    if metadata.get("kind") != kind:
        raise InputError(
            f"{path} holds the weights of {metadata.get('kind', 'another model')}, not of {kind}"
        )
    try:
        with torch.random.fork_rng(devices=[]):  # building draws random weights; leave the caller's seed be
            network = build(msgspec.json.decode(metadata.get("config", ""), type=config))
        network.load_state_dict(tensors := safetensors.torch.load_file(path))
    except (msgspec.DecodeError, RuntimeError) as error:
        raise InputError(f"{path} does not fit this version of {kind}: {error}") from None
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise InputError(f"{path} holds weights that are not finite")
    return network.eval()


def provenance(path: str | os.PathLike[str]) -> dict[str, Any]:
    """What made a file of weights."""
    return msgspec.json.decode(_metadata(path).get("provenance", "{}"))


def _metadata(path: str | os.PathLike[str]) -> dict[str, str]:
    if not Path(path).is_file():
        raise InputError(f"there is no file of weights at {path}")
    try:
        with safetensors.safe_open(path, "pt") as file:
            return file.metadata() or {}
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"{path} is not a safetensors file: {error}") from None
