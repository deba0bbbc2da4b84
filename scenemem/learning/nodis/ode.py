"""The ODE layer that both objects and predicates pass through."""

from itertools import count

import torch
from torch import Tensor, nn
from torchdiffeq import odeint

from scenemem.model.errors import SceneMemoryError

MAX_EVALUATIONS = 600  # a hundred steps of dopri5, where a trained layer takes a handful


class NotConverged(SceneMemoryError):
    """The ODE solver did not reach the end time."""


class OdeLayer(nn.Module):
    """x(T) where dx/dt is a one-layer bidirectional LSTM over the sequence x, of (batch, length, width)."""

    def __init__(self, width: int, end_time: float, tolerance: float) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.end_time, self.tolerance = end_time, tolerance

    def forward(self, start: Tensor) -> Tensor:
        evaluations = count(1)

        def slope(_: Tensor, state: Tensor) -> Tensor:
            if next(evaluations) > MAX_EVALUATIONS:
                raise self._failure(f"it needs over {MAX_EVALUATIONS} evaluations")
            return self.lstm(state)[0]

        if not start.isfinite().all():
            raise self._failure("its input is not finite")
        times = torch.tensor([0.0, self.end_time], device=start.device)
        try:
            return odeint(slope, start, times, rtol=self.tolerance, atol=self.tolerance, method="dopri5")[-1]
        except AssertionError as error:  # how torchdiffeq reports that its step has shrunk to nothing
            raise self._failure(str(error).partition(":")[0]) from None

    def _failure(self, cause: str) -> NotConverged:
        return NotConverged(f"the ODE solver did not converge at tolerance {self.tolerance:g}: {cause}")
