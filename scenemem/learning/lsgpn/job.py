"""From rooms to a file of weights."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import torch

from scenemem.learning import training
from scenemem.learning.files import require_writable
from scenemem.learning.lsgpn.examples import Example, cached_examples
from scenemem.learning.lsgpn.fitting import fit, prepared, untrained
from scenemem.learning.lsgpn.predictor import Lsgpn
from scenemem.learning.lsgpn.settings import KIND, Recipe
from scenemem.learning.weights import save_weights
from scenemem.perception.pretrained import pick_device
from scenemem.sim.metrics import Counts
from scenemem.sim.room import Room

HELD_OUT_EVERY = 14  # rooms; these are for choosing settings, so that the validation rooms need not be


def train_lsgpn(
    rooms: Sequence[Room],
    out: Path,
    recipe: Recipe,
    *,
    frames: int,
    cache: Path,
    seed: int = 0,
    device: str | None = None,
    notes: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Write the weights and return their provenance. Run again after an interruption, it goes on."""
    require_writable(out)
    where, checkpoint = pick_device(device), out.with_name(f"{out.name}.checkpoint")
    held_out = [room.name for room in rooms[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]]
    taught: list[Example] = []
    kept: list[Example] = []
    for number, room in enumerate(rooms, 1):
        training.report(f"room {number} of {len(rooms)}: {room.name!a}")
        (taught if number % HELD_OUT_EVERY else kept).extend(cached_examples(room, frames, seed, cache))

    started, network = time.process_time(), untrained(taught, recipe, seed)

    def on_epoch(done: int, loss: float) -> None:
        training.report(f"epoch {done} of {recipe.epochs}: loss {loss:.4f}")

    samples = prepared(taught, network)
    fit(network, samples, recipe, seed=seed, device=str(where), checkpoint=checkpoint, on_epoch=on_epoch)
    provenance = {
        **(notes or {}),
        "recipe": msgspec.to_builtins(recipe),
        "rooms": [room.name for number, room in enumerate(rooms, 1) if number % HELD_OUT_EVERY],
        "examples": len(taught),
        "held_out_rooms": held_out,
        "held_out_edge_f1": score(Lsgpn(network), [each for each in kept if not each.fused]).f1,
        "cpu_seconds": round(time.process_time() - started),
        "device": where.type,
        "torch": str(torch.__version__),
    }
    save_weights(out, network, kind=KIND, config=network.architecture, provenance=provenance)
    checkpoint.unlink(missing_ok=True)
    return provenance


def score(model: Lsgpn, examples: Sequence[Example]) -> Counts:
    """Over all masks, however small, and each piece of a split one."""
    total = Counts()
    for example in examples:
        graph = model.predict(example.bodies(), [node.score for node in example.nodes], example.camera)
        said, true = {(r.subject, r.predicate, r.object) for r in graph.relations}, set(example.edges)
        total += Counts(len(said & true), len(said - true), len(true - said))
    return total
