"""The paper's policy: the last action, the image and both graphs go through a two-layer LSTM and an MLP."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from scenemem.exploration.demonstrator import demonstrate
from scenemem.exploration.lattice import tilt_towards
from scenemem.learning.encoders import LocalGraphEncoder, Padded
from scenemem.learning.policy.episode import Episode, Learner, Start, sampled
from scenemem.learning.policy.senses import Averages, Graph, local_graph, nearest_of_its_kind, thumbnail
from scenemem.learning.policy.settings import Architecture
from scenemem.memory import SceneMemory
from scenemem.model.arrays import Array
from scenemem.sim.actions import ACTIONS, STOP, TILT, Action, Move

if TYPE_CHECKING:
    from scenemem.learning.policy.viewpoints import Viewpoints
    from scenemem.sim.environment import Observation

MOVES = [action for action in ACTIONS if isinstance(action, Move)]
END = len(MOVES)  # as a choice, STOP; as the last action, none yet
PART = 32  # numbers that each input is brought to


class Senses(NamedTuple):
    """The graphs are None for a network that does not read them."""

    action: int
    image: Array
    local: Graph | None
    whole: Array | None


class Lstm(Learner):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__(architecture)
        width, hidden = architecture.graph_width, architecture.hidden
        parts = {
            "action": nn.Embedding(END + 1, PART),
            "image": nn.Sequential(
                nn.Conv2d(4, 16, 4, 2), nn.ReLU(), nn.Conv2d(16, 32, 3, 2), nn.ReLU(), nn.Flatten(),
                nn.Linear(32 * 4 * 4, PART), nn.LayerNorm(PART),
            ),
            "local": nn.Sequential(nn.LayerNorm(2 * width), nn.Linear(2 * width, PART)),
            "global": nn.Sequential(nn.LayerNorm(2 * width), nn.Linear(2 * width, PART)),
        }  # fmt: skip
        self.parts = nn.ModuleDict({name: parts[name] for name in architecture.inputs})
        self.attention = LocalGraphEncoder(width)
        self.lstm = nn.LSTM(PART * len(self.parts), hidden, num_layers=2)
        self.head = nn.Sequential(nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, END + 1))

    @property
    def reads_graphs(self) -> bool:
        return "local" in self.parts or "global" in self.parts

    @torch.inference_mode()
    def decide(
        self, senses: Sequence[Senses], state: Tensor, rng: np.random.Generator
    ) -> tuple[list[int], Tensor]:
        """One step of several episodes. It samples: the likeliest move, once blocked, would be repeated."""
        output, after = self.lstm(self._encoded(senses)[None], state.unbind())
        return sampled(self.head(output[0]), rng).tolist(), torch.stack(after)

    def blank_state(self, episodes: int) -> Tensor:
        return torch.zeros(2, self.lstm.num_layers, episodes, self.lstm.hidden_size)

    def log_likelihoods(self, episodes: Sequence[Episode], *, played: bool = False) -> Tensor:
        encoded = self._encoded([senses for episode in episodes for senses in episode.inputs])
        real = _real([len(episode.inputs) for episode in episodes])
        padded = encoded.new_zeros(*real.shape, encoded.shape[1]).index_put((real,), encoded)
        logits = self.head(self.lstm(padded.transpose(0, 1))[0].transpose(0, 1)[real])
        chosen = torch.tensor([choice for episode in episodes for choice in episode.choices])
        return -nn.functional.cross_entropy(logits, chosen, reduction="none")

    def demonstration(self, start: Start, steps: int, rng: np.random.Generator) -> Episode:
        room, reader = start[0], _Reader(self)
        path = demonstrate(room.sight, start[1], steps)
        choices = [*(MOVES.index(room.sight.move(*pair)) for pair in pairwise(path)), END][:steps]
        inputs = [reader.recall(room, *pair) for pair in zip(path, [END, *choices[:-1]], strict=False)]
        return Episode(inputs, choices, path)

    def play(self, starts: Sequence[Start], steps: int, rng: np.random.Generator) -> list[Episode]:
        """All in step, so that the network runs once for each step."""
        episodes, state = (
            [Episode(path=[viewpoint]) for _, viewpoint in starts],
            self.blank_state(len(starts)),
        )
        going = [(room, _Reader(self), each) for (room, _), each in zip(starts, episodes, strict=True)]
        for _ in range(steps):
            for room, reader, each in going:
                each.inputs.append(
                    reader.recall(room, each.path[-1], each.choices[-1] if each.choices else END)
                )
            choices, state = self.decide([each.inputs[-1] for *_, each in going], state, rng)
            for (room, _, each), choice in zip(going, choices, strict=True):
                each.choices.append(choice)
                if choice != END:
                    there = room.sight.after(each.path[-1], MOVES[choice])
                    each.path.append(each.path[-1] if there is None else there)
            kept = [number for number, choice in enumerate(choices) if choice != END]
            going, state = [going[number] for number in kept], state[:, :, kept]
            if not going:
                break
        return episodes

    def _encoded(self, senses: Sequence[Senses]) -> Tensor:
        actions, images, graphs, wholes = zip(*senses, strict=True)
        readers = {
            "action": lambda: torch.tensor(actions),
            "image": lambda: torch.from_numpy(np.array(images)) / 127.5 - 1,
            "local": lambda: self.attention(*(_padded([g[part].vectors for g in graphs]) for part in (0, 1))),
            "global": lambda: torch.from_numpy(np.array(wholes)),
        }
        return torch.cat([part(readers[name]()) for name, part in self.parts.items()], dim=1)


def _real(counts: Sequence[int]) -> Tensor:
    return torch.arange(max(counts)) < torch.tensor(counts)[:, None]


def _padded(sets: Sequence[Array]) -> Padded:
    """As `Padded.of`, but from whole arrays, which is many times as fast."""
    real = _real([len(each) for each in sets])
    vectors = np.zeros((*real.shape, sets[0].shape[1]), np.float32)
    vectors[real.numpy()] = np.concatenate(sets)
    return Padded(torch.from_numpy(vectors), real)


class _Reader:
    """One episode's senses. It keeps the global graph."""

    def __init__(self, network: Lstm) -> None:
        self._network = network
        self._whole = [Averages(network.architecture.graph_width) for _ in ("nodes", "edges")]

    def senses(self, action: int, image: Array, local: Graph | None) -> Senses:
        if local is None or "global" not in self._network.parts:
            return Senses(action, image, local, None)
        means = [averages.add(seen) for averages, seen in zip(self._whole, local, strict=True)]
        return Senses(action, image, local, np.concatenate(means))

    def recall(self, room: "Viewpoints", viewpoint: int, action: int) -> Senses:
        local = room.graphs[viewpoint] if self._network.reads_graphs else None
        return self.senses(action, room.thumbnails[viewpoint], local)


class PaperPolicy:
    """One episode of a trained `Lstm`. It relates each frame itself, however the memory does."""

    def __init__(self, network: Lstm, seed: int = 0) -> None:
        self._network, self._rng, self._reader = network, np.random.default_rng(seed), _Reader(network)
        self._choice, self._state = END, network.blank_state(1)

    def __call__(self, memory: SceneMemory, seen: "Observation", steps_left: int) -> Action:
        if tilt := tilt_towards(seen.agent, TILT):
            return tilt
        local = None
        if self._network.reads_graphs:
            known = memory.objects() + memory.objects(status="candidate")
            local = local_graph(seen.frame, seen.detections, lambda _, body: nearest_of_its_kind(known, body))
        senses = self._reader.senses(self._choice, thumbnail(seen.frame), local)
        (self._choice,), self._state = self._network.decide([senses], self._state, self._rng)
        return STOP if self._choice == END else MOVES[self._choice]
