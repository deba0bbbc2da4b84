"""The paper's policy: the last action, the image and both graphs go through a two-layer LSTM and an MLP."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, unpack_sequence

from scenemem.exploration.lattice import tilt_towards
from scenemem.fusion.graph_vectors import ALPHA
from scenemem.learning.encoders import LocalGraphEncoder, encode_global
from scenemem.learning.policy.episode import Episode, Learner, sampled
from scenemem.learning.policy.senses import GraphReader, thumbnail
from scenemem.learning.policy.settings import Architecture
from scenemem.memory import SceneMemory
from scenemem.model.arrays import Array
from scenemem.model.local_graph import GraphVectors
from scenemem.sim.actions import ACTIONS, STOP, TILT, Action, Move

if TYPE_CHECKING:
    from scenemem.learning.policy.viewpoints import Viewpoints
    from scenemem.sim.environment import Observation

MOVES = [action for action in ACTIONS if isinstance(action, Move)]
END = len(MOVES)  # as a choice, STOP; as the last action, none yet
PART = 32  # numbers that each input is brought to

State = tuple[Tensor, Tensor] | None


class Senses(NamedTuple):
    action: int
    image: Array
    local: GraphVectors
    whole: Array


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
    def decide(self, senses: Senses, state: State, rng: np.random.Generator) -> tuple[int, State]:
        """Choices are sampled: the likeliest, once blocked, would be tried for ever."""
        output, state = self.lstm(self._encoded([senses]), state)
        return sampled(self.head(output[0]), rng), state

    def log_likelihoods(self, episodes: Sequence[Episode]) -> Tensor:
        encoded = self._encoded([senses for episode in episodes for senses in episode.inputs])
        packed = pack_sequence(list(encoded.split([len(e.inputs) for e in episodes])), enforce_sorted=False)
        logits = self.head(torch.cat(unpack_sequence(self.lstm(packed)[0])))
        chosen = torch.tensor([choice for episode in episodes for choice in episode.choices])
        return -nn.functional.cross_entropy(logits, chosen, reduction="none")

    def follow(self, room: "Viewpoints", path: Sequence[int], steps: int) -> Episode:
        choices = [MOVES.index(room.sight.move(*pair)) for pair in pairwise(path)]
        choices, recalled = [*choices, END][:steps], _Recalled(room, self)
        inputs = [recalled.senses(*pair) for pair in zip(path, [END, *choices[:-1]], strict=False)]
        return Episode(inputs, choices, list(path))

    def play(self, room: "Viewpoints", start: int, steps: int, rng: np.random.Generator) -> Episode:
        episode, recalled, choice, state = Episode(path=[start]), _Recalled(room, self), END, None
        for _ in range(steps):
            episode.inputs.append(recalled.senses(here := episode.path[-1], choice))
            choice, state = self.decide(episode.inputs[-1], state, rng)
            episode.choices.append(choice)
            if choice == END:
                break
            there = room.sight.after(here, MOVES[choice])
            episode.path.append(here if there is None else there)
        return episode

    def _encoded(self, senses: Sequence[Senses]) -> Tensor:
        actions, images, graphs, wholes = zip(*senses, strict=True)
        readers = {
            "action": lambda: torch.tensor(actions),
            "image": lambda: torch.from_numpy(np.array(images)) / 127.5 - 1,
            "local": lambda: self.attention.encode(graphs),
            "global": lambda: torch.from_numpy(np.array(wholes, np.float32)),
        }
        return torch.cat([part(readers[name]()) for name, part in self.parts.items()], dim=1)


class _Recalled:
    """An episode's senses from precomputed viewpoints. The global graph is kept by moving averages."""

    def __init__(self, room: "Viewpoints", network: Lstm) -> None:
        self._room, self._network, self._whole = room, network, GraphVectors()

    def senses(self, viewpoint: int, action: int) -> Senses:
        local = self._room.graph(viewpoint) if self._network.reads_graphs else GraphVectors()
        if "global" in self._network.parts:
            old = self._whole
            self._whole = GraphVectors(_averaged(old.nodes, local.nodes), _averaged(old.edges, local.edges))
        whole = encode_global(self._whole, self._network.architecture.graph_width)
        return Senses(action, self._room.thumbnails[viewpoint], local, whole)


def _averaged(old: Mapping[Any, Array], new: Mapping[Any, Array]) -> dict[Any, Array]:
    return {**old, **{key: ALPHA * old.get(key, row) + (1 - ALPHA) * row for key, row in new.items()}}


class PaperPolicy:
    """One episode of a trained `Lstm`."""

    def __init__(self, network: Lstm, seed: int = 0) -> None:
        self._network, self._rng, self._reader = network, np.random.default_rng(seed), GraphReader()
        self._choice = END
        self._state: State = None

    def __call__(self, memory: SceneMemory, seen: "Observation", steps_left: int) -> Action:
        if tilt := tilt_towards(seen.agent, TILT):
            return tilt
        network = self._network
        local = self._reader.local(seen.frame, seen.detections) if network.reads_graphs else GraphVectors()
        whole = encode_global(self._reader.memory.graph_vectors(), network.architecture.graph_width)
        senses = Senses(self._choice, thumbnail(seen.frame), local, whole)
        self._choice, self._state = network.decide(senses, self._state, self._rng)
        return STOP if self._choice == END else MOVES[self._choice]
