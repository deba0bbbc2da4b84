"""What every trainer shares: seeds, the device, progress and resumable checkpoints."""

import pickle
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from scenemem.learning.files import replacing
from scenemem.model.errors import InputError


class Stateful(Protocol):
    """A module, an optimiser or a schedule."""

    def state_dict(self) -> Mapping[str, Any]: ...

    def load_state_dict(self, state: Any, /) -> Any: ...


def seeded(seed: int, epoch: int = 0) -> np.random.Generator:
    """Seed Python and torch, and return NumPy's generator.

    Call it at the start of each epoch: a resumed run then draws what an unbroken one would.
    """
    rng = np.random.default_rng([seed, epoch])
    shared = int(rng.integers(2**62))
    random.seed(shared)
    torch.manual_seed(shared)
    return rng


def mixed_precision(device: torch.device, enabled: bool = True) -> AbstractContextManager:
    """bfloat16 where the hardware has it. Elsewhere it is emulated, and slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled and native)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[], None]]:
    """A bar on standard error, if that is a terminal. Call what it yields after each step."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn(description, markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total)
        yield lambda: bar.advance(task)


def report(line: str) -> None:
    """A line that stays on standard error, also in a log."""
    print(line, file=sys.stderr, flush=True)


class Checkpoint:
    """`for epoch in range(checkpoint.resume(), epochs): ...; checkpoint.save(epoch + 1)`

    Args:
        path: where it is kept; None keeps nothing.
        settings: plain values that say what is being trained. Another run's checkpoint is refused.
        parts: the modules, optimisers and schedules, by name.
    """

    def __init__(self, path: Path | None, settings: Mapping[str, Any], **parts: Stateful) -> None:
        self.path, self._settings, self._parts = path, dict(settings), parts

    def resume(self) -> int:
        """Load the parts, and return how many epochs are done."""
        if self.path is None or not self.path.exists():
            return 0
        try:
            saved = torch.load(self.path, map_location="cpu", weights_only=True)
            settings = dict(saved["settings"])
        except (OSError, RuntimeError, EOFError, LookupError, TypeError, pickle.UnpicklingError):
            raise InputError(f"{self.path} is not a checkpoint; delete it to start afresh") from None
        if differing := sorted(
            k for k in settings | self._settings if settings.get(k) != self._settings.get(k)
        ):
            raise InputError(
                f"{self.path} is from a run with other {', '.join(differing)}; "
                "repeat that run's options to resume it, or delete the file to start afresh"
            )
        for name, part in self._parts.items():
            part.load_state_dict(saved["parts"][name])
        return saved["done"]

    def save(self, done: int) -> None:
        if self.path is not None:
            parts = {name: part.state_dict() for name, part in self._parts.items()}
            with replacing(self.path) as draft:
                torch.save({"settings": self._settings, "done": done, "parts": parts}, draft)

    def discard(self) -> None:
        """Once the weights are written."""
        if self.path is not None:
            self.path.unlink(missing_ok=True)
