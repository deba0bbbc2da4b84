"""The parser's network in PyTorch. `network.py` runs the same sums in NumPy."""

from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from scenemem.adapters.alfred import scores
from scenemem.adapters.alfred.tokens import PARTS
from scenemem.model.arrays import Array
from scenemem.model.errors import require

if TYPE_CHECKING:
    import torch
else:
    torch = require("torch", "learn")

EMBEDDING, HIDDEN = 64, 64
DROPOUT = 0.25
PRIOR_RATE, PRIOR_DECAY = 5e-2, 0.02
ABSENT = 8.0  # nats against a class that a fully known room does not hold


def _dropped(values: torch.Tensor, training: bool) -> torch.Tensor:
    """One mask for all the words of a text, which costs far fewer random numbers."""
    return values * torch.nn.functional.dropout(torch.ones_like(values[:, :1]), DROPOUT, training)


class Reader(torch.nn.Module):
    """A bidirectional LSTM. Each argument attends to the words that name it."""

    def __init__(self, words: int, subgoals: int) -> None:
        super().__init__()
        width, columns = 2 * HIDDEN + EMBEDDING, scores.STARTS[-1]
        self.words, self.parts = torch.nn.Embedding(words, EMBEDDING), torch.nn.Embedding(PARTS, EMBEDDING)
        for embedding in (self.words, self.parts):
            torch.nn.init.normal_(embedding.weight, std=0.2)
        self.lstm = torch.nn.LSTM(EMBEDDING, HIDDEN, batch_first=True, bidirectional=True)
        self.attention = torch.nn.Linear(width, len(scores.WIDTHS), bias=False)
        self.named = torch.nn.Linear(width, columns)
        self.overall = torch.nn.Linear(2 * HIDDEN, columns, bias=False)
        self.subgoal = torch.nn.Linear(2 * HIDDEN, subgoals)

    def forward(self, words: torch.Tensor, parts: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """A row of scores for each text, and the state at each word."""
        embedded = _dropped(self.words(words) + self.parts(parts), self.training)
        states = _dropped(self.lstm(embedded)[0], self.training)
        both = torch.cat([states, embedded], dim=2)
        pooled = self.attention(both).transpose(1, 2).softmax(dim=2) @ both
        named = self.named(pooled)[:, scores.HEAD_OF_COLUMN, np.arange(scores.STARTS[-1])]
        return named + self.overall(states.max(dim=1).values), states


class Prior(torch.nn.Module):
    """How well each pair of arguments goes together, and what it says that the room holds a class."""

    def __init__(self, present: Array) -> None:
        super().__init__()
        self.pairs = torch.nn.Parameter(torch.zeros(scores.REFUSAL, scores.REFUSAL))
        self.present = torch.nn.Parameter(torch.from_numpy(present))

    def forward(self) -> torch.Tensor:
        forms = torch.as_tensor(scores.FORM_COLUMNS, device=self.pairs.device)
        targets, places = scores.columns(scores.TARGET), scores.columns(scores.RECEPTACLE)
        within = sum(self.pairs[a, b] for a, b in combinations(forms.T, 2))
        across = self.pairs[forms].sum(dim=1) + torch.as_tensor(within)[:, None] / 2
        return across[:, targets, None] + across[:, None, places] + self.pairs[targets, places]

    def told(self, rows: torch.Tensor, holds: torch.Tensor) -> torch.Tensor:
        """The scores, given 1 for each class that the room holds and -1 for each that it lacks."""
        return rows + (holds > 0) * self.present - (holds < 0) * ABSENT

    def group(self) -> dict[str, Any]:
        return {"params": self.parameters(), "lr": PRIOR_RATE, "weight_decay": PRIOR_DECAY}


def surprise(rows: torch.Tensor, prior: torch.Tensor, cells: torch.Tensor) -> torch.Tensor:
    """Minus the log probability of each true cell. The table is summed axis by axis, never built."""
    axes = [rows[:, scores.FORM_COLUMNS].sum(dim=2)]
    axes += [rows[:, scores.columns(slot)] for slot in (scores.TARGET, scores.RECEPTACLE)]
    axes = [axis.double().log_softmax(dim=1) for axis in axes]
    weights = prior.double().exp() * torch.as_tensor(scores.valid(), device=prior.device)
    by_place = (axes[2].exp() @ weights.flatten(0, 1).T).unflatten(1, weights.shape[:2])
    total = (axes[0].exp()[:, None] @ by_place @ axes[1].exp()[:, :, None]).flatten()
    true = sum(axis.gather(1, cells[:, [index]])[:, 0] for index, axis in enumerate(axes))
    return (total.log() - true - prior[cells.unbind(dim=1)]).float()


def exported(reader: Reader, prior: Prior) -> dict[str, Array]:
    reader, prior = reader.cpu(), prior.cpu()
    state = {name: value.numpy() for name, value in reader.state_dict().items()}

    def both_ways(name: str) -> Array:
        return np.stack([state[f"lstm.{name}_l0{way}"].T for way in ("", "_reverse")])

    return {
        **{name: state[f"{name}.weight"] for name in ("words", "parts", "attention", "named", "overall")},
        "bias": state["named.bias"],
        "input": both_ways("weight_ih"),
        "recurrent": both_ways("weight_hh"),
        "gate_bias": both_ways("bias_ih") + both_ways("bias_hh"),
        "prior": prior().detach().numpy(),
        "present": prior.present.detach().numpy(),
    }
