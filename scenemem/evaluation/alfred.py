"""Scores the command parser on ALFRED: a command is right only if all its arguments are."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from scenemem.adapters.alfred.dataset import Example
from scenemem.adapters.alfred.inventory import inventory_of
from scenemem.adapters.alfred.network import Network
from scenemem.adapters.alfred.parser import parse
from scenemem.adapters.alfred.tasks import Arguments
from scenemem.adapters.alfred.tokens import words_of
from scenemem.model.errors import NotUnderstood


def parser_figures(
    network: Network, examples: Sequence[Example], training: Sequence[Example]
) -> dict[str, Any]:
    """`right_new` leaves out the goal sentences that also occur in `training`. A refusal counts as wrong."""
    met = {_sentence(example) for example in training}
    new = np.array([_sentence(example) not in met for example in examples])
    figures: dict[str, Any] = {"commands": len(examples), "new": int(new.sum())}
    for name, with_steps in (("goal", False), ("steps", True)):
        began = time.process_time()
        parsed = [_parsed(network, each, with_steps, each.inventory) for each in examples]
        seconds = time.process_time() - began
        right = np.array([got == each.arguments for got, each in zip(parsed, examples, strict=True)])
        bare = [_parsed(network, each, with_steps, frozenset()) == each.arguments for each in examples]
        figures[name] = {
            "right": float(right.mean()),
            "right_new": float(right[new].mean()) if new.any() else None,
            "right_without_inventory": float(np.mean(bare)),
            "refused": parsed.count(None) / len(examples),
            "milliseconds": 1000 * seconds / len(examples),
        }
    return figures


def _sentence(example: Example) -> tuple[str, ...]:
    return tuple(word for word in words_of(example.goal) if word != ",")


def _parsed(
    network: Network, example: Example, with_steps: bool, inventory: frozenset[str]
) -> Arguments | None:
    try:
        return parse(
            network, example.goal, example.steps if with_steps else (), inventory_of(inventory)
        ).arguments
    except NotUnderstood:
        return None
