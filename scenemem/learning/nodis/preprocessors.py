"""The paper's three ways from a pair's visual and semantic vectors to the predicate ODE's input."""

import torch
from torch import Tensor, nn

from scenemem.learning.nodis.settings import Preprocessor

OWN_WEIGHT = 0.8  # the adjacency matrix's diagonal; the rest of each row shares 0.2


class FullyConnected(nn.Module):
    """Figure 1."""

    def __init__(self, visual: int, semantic: int, width: int) -> None:
        super().__init__()
        self.visual, self.semantic = nn.Linear(visual, width // 2), nn.Linear(semantic, width // 2)

    def forward(self, visual: Tensor, semantic: Tensor) -> Tensor:
        return torch.cat([self.visual(visual), self.semantic(semantic)], -1)


class GraphConvolution(nn.Module):
    """Figure 2."""

    def __init__(self, visual: int, semantic: int, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(visual + semantic, width), nn.Linear(width, width)

    def forward(self, visual: Tensor, semantic: Tensor) -> Tensor:
        return mixed(self.second(mixed(self.first(torch.cat([visual, semantic], -1))).relu()))


class Recurrent(nn.Module):
    """Figure 3."""

    def __init__(self, visual: int, semantic: int, width: int) -> None:
        super().__init__()
        self.visual = nn.LSTM(visual, width // 2, batch_first=True)
        self.semantic = nn.LSTM(semantic, width // 2, batch_first=True)

    def forward(self, visual: Tensor, semantic: Tensor) -> Tensor:
        return torch.cat([self.visual(visual)[0], self.semantic(semantic)[0]], -1)


PREPROCESSORS: dict[Preprocessor, type[nn.Module]] = {
    "fc": FullyConnected,
    "gcnn": GraphConvolution,
    "lstm": Recurrent,
}


def mixed(pairs: Tensor) -> Tensor:
    """The adjacency matrix times (batch, pairs, width), without building the matrix."""
    others = (pairs.sum(1, keepdim=True) - pairs) / max(pairs.shape[1] - 1, 1)
    return OWN_WEIGHT * pairs + (1 - OWN_WEIGHT) * others
