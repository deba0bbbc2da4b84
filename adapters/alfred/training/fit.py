"""Trains the parser's networks on ALFRED's commands, and writes them as plain arrays."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenemem.adapters.alfred import scores, tasks
from scenemem.adapters.alfred.dataset import Example, room_number
from scenemem.adapters.alfred.ngrams import ngrams
from scenemem.adapters.alfred.tokens import END, RESERVED, Vocabulary, joined, words_of
from scenemem.adapters.alfred.training import linear
from scenemem.adapters.alfred.training.made_up import STRANGE_WORD, Writer
from scenemem.adapters.alfred.training.module import PRIOR_RATE, Prior, Reader, exported, surprise, torch
from scenemem.model.arrays import Array
from scenemem.perception.pretrained import pick_device

BATCH = 48  # texts with steps; goals alone are short, and come three times as many
GOALS_A_TEXT = 3
MADE_UP = 0.14  # made-up commands for each real goal, and as many texts that are no command
MADE_UP_LINEAR = 0.5  # with none, the linear model pulls an unusual command towards a usual one
POOL = 12  # batches that are sorted by length together, to save padding
RATE, DECAY = 1e-2, 0.1
FEWEST_USES = 3  # rarer words are mostly typing mistakes
WITH_INVENTORY = 0.9  # of the real texts; the rest teach the parser to do without
RAREST = 0.05  # share of rooms
STEP_DROPOUT = 0.07
SUBGOAL_WEIGHT = 0.5


class _Text(NamedTuple):
    goal: list[int]
    steps: list[list[int]]
    subgoals: list[tuple[int, int]]
    cell: tuple[int, int, int] | None
    holds: Array | None  # for each column: 1 if the room holds it, -1 if not, 0 if it is no class

    def size(self) -> int:
        return len(self.goal) + sum(map(len, self.steps))


class Trainer:
    def __init__(self, examples: Sequence[Example], seed: int = 0, device: str | None = None) -> None:
        self._device = pick_device(device)
        self._examples, self._rng = examples, random.Random(seed)
        self._writer = Writer(examples, self._rng)
        self.vocabulary = _vocabulary([*examples, *self._made_up(max(len(examples) // 4, 2000))])
        labels = sorted({label for example in examples for pair in example.subgoals for label in pair})
        self._labels = {label: number for number, label in enumerate(labels)}
        self._real = list(map(self._text, examples))

    def member(self, epochs: int, on_epoch: Callable[[float], object] | None = None) -> dict[str, Array]:
        """One network of the ensemble. `on_epoch` is given each epoch's mean loss."""
        torch.manual_seed(self._rng.getrandbits(32))
        reader = Reader(len(self.vocabulary.words), len(self._labels)).to(self._device)
        prior = Prior(self._rarity()).to(self._device)
        groups = [{"params": reader.parameters(), "weight_decay": DECAY}, prior.group()]
        optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        steps = -(-len(self._real) // BATCH)
        for epoch in range(epochs):
            total = 0.0
            for step, batches in enumerate(
                zip(self._batches(self._real, steps), self._goals(steps), strict=True)
            ):
                done = (epoch * steps + step + 0.5) / (epochs * steps)
                for group, rate in zip(optimizer.param_groups, (RATE, PRIOR_RATE), strict=True):
                    group["lr"] = rate * min(20 * done, 1 - done)
                table = prior()
                loss = torch.stack([self._loss(reader, prior, table, batch) for batch in batches]).sum()
                optimizer.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(reader.parameters(), 2.0)
                optimizer.step()
                total += loss.item()
            if on_epoch:
                on_epoch(total / steps)
        return exported(reader, prior)

    def save(self, members: Sequence[dict[str, Array]], path: Path) -> None:
        arrays = {name: np.stack([member[name] for member in members]) for name in members[0]}
        arrays |= {name: arrays[name].mean(axis=0) for name in ("prior", "present")}
        arrays = {name: array.astype(np.float16) for name, array in arrays.items()}
        arrays |= {"vocabulary": np.array(self.vocabulary.words), "found_at": _found_at(self._examples)}
        with path.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays, **self._linear)

    @cached_property
    def _linear(self) -> dict[str, Array]:
        """Two models, for goals alone and with steps. They share no n-gram, so they fill one table."""
        writer, nothing = Writer(self._examples, random.Random(0)), np.zeros(scores.REFUSAL, np.float32)
        plain = [self._text(writer.command()) for _ in range(int(MADE_UP_LINEAR * len(self._real)))]
        goals = [text._replace(steps=[]) for text in self._real] + plain
        rooms, known, weights = [example.room for example in self._examples], [], []
        for texts, fewest in ((goals, linear.FEWEST_ROOMS), (self._real, linear.FEWEST_ROOMS_WITH_STEPS)):
            found = [ngrams(self.vocabulary, text.goal, text.steps) for text in texts]
            holds = np.stack([nothing if text.holds is None else text.holds for text in texts])
            cells = np.array([text.cell for text in texts])
            known.append(linear.shared_by_rooms(found[: len(rooms)], rooms, min(fewest, len(set(rooms)))))
            weights.append(linear.fit_linear(known[-1], found, holds, cells, Prior(self._rarity())))
        ordered, places = np.unique(np.concatenate(known), return_index=True)
        return {"ngrams": ordered, "linear": np.concatenate(weights)[places]}

    def _rarity(self) -> Array:
        """Minus the log of the share of rooms that hold each class, among the rooms of its kind."""
        rooms = {example.room: text.holds for example, text in zip(self._examples, self._real, strict=True)}
        kinds = defaultdict(list)
        for room, holds in rooms.items():
            if holds is not None:
                kinds[room_number(room) // 100].append(holds >= 0)
        shares = [np.mean(held, axis=0) for held in kinds.values()]
        return -np.log(np.max([np.full(scores.REFUSAL, RAREST), *shares], axis=0)).astype(np.float32)

    def _made_up(self, count: int) -> list[Example]:
        return [write() for write in (self._writer.command, self._writer.other) for _ in range(count)]

    def _text(self, example: Example) -> _Text:
        holds = (
            [
                (value in tasks.CLASSES) * (1 if value in example.inventory else -1)
                for value in scores.COLUMN_VALUES
            ]
            if example.inventory
            else None
        )
        return _Text(
            self.vocabulary.sentence(example.goal),
            list(map(self.vocabulary.sentence, example.steps)),
            [(self._labels[action], self._labels[thing]) for action, thing in example.subgoals],
            example.arguments and scores.cell_of(example.arguments),
            None if holds is None else np.array(holds, np.float32),
        )

    def _goals(self, count: int) -> Iterator[list[_Text]]:
        real = [text._replace(steps=[]) for text in self._real] * (GOALS_A_TEXT - 1)
        return self._batches(real + list(map(self._text, self._made_up(int(MADE_UP * len(real))))), count)

    def _batches(self, texts: list[_Text], count: int) -> Iterator[list[_Text]]:
        shuffled, pools = self._rng.sample(texts, len(texts)), -(-count // POOL)
        for pool in np.array_split(np.arange(count), pools):
            start, end = (len(texts) * index // count for index in (pool[0], pool[-1] + 1))
            ordered = sorted(shuffled[start:end], key=_Text.size)
            for index in self._rng.sample(range(len(pool)), len(pool)):
                yield ordered[len(ordered) * index // len(pool) : len(ordered) * (index + 1) // len(pool)]

    def _loss(self, reader: Reader, prior: Prior, table: torch.Tensor, batch: list[_Text]) -> torch.Tensor:
        words, parts, ends = self._padded(batch)
        tensor = partial(torch.as_tensor, device=self._device)
        rows, states = reader(tensor(words), tensor(parts))
        refused = tensor([text.cell is None for text in batch])
        real = tensor([text.holds is not None for text in batch])
        nothing = np.zeros(scores.REFUSAL, np.float32)
        told = [
            t.holds if t.holds is not None and self._rng.random() < WITH_INVENTORY else nothing for t in batch
        ]
        holds = tensor(np.stack(told))
        scored = prior.told(rows[:, : scores.REFUSAL], holds)
        cells = tensor([text.cell or (0, 0, 1) for text in batch])
        loss = torch.nn.functional.binary_cross_entropy_with_logits(rows[:, scores.REFUSAL], refused.float())
        # Made-up commands combine their arguments at random, so they must not teach the prior.
        for chosen, belief in ((real, table), (~real & ~refused, torch.zeros_like(table))):
            if chosen.any():
                loss = loss + surprise(scored[chosen], belief, cells[chosen]).sum() / len(batch)
        if ends:
            text, first, last, *labels = tensor(ends).T
            half = states.shape[2] // 2
            guesses = reader.subgoal(
                torch.cat([states[text, last, :half], states[text, first, half:]], dim=1)
            )
            loss = (
                loss
                - SUBGOAL_WEIGHT * guesses.log_softmax(dim=1).gather(1, torch.stack(labels, dim=1)).mean()
            )
        return loss

    def _padded(self, batch: list[_Text]) -> tuple[Array, Array, list[tuple[int, ...]]]:
        """Words, parts, and for each step its text, its first and last word, and its sub-goal."""
        words = np.full((len(batch), max(text.size() for text in batch)), END)
        parts = np.zeros_like(words)
        ends: list[tuple[int, ...]] = []
        for row, text in enumerate(batch):
            kept = [index for index in range(len(text.steps)) if self._rng.random() > STEP_DROPOUT]
            numbers, places = joined(text.goal, [text.steps[index] for index in kept])
            words[row, : len(numbers)], parts[row, : len(numbers)] = numbers, places
            parts[row, len(numbers) :] = places[-1]
            first = len(text.goal)
            for index in kept:
                last = first + len(text.steps[index]) - 1
                if index < len(text.subgoals):
                    ends.append((row, first, last, *text.subgoals[index]))
                first = last + 1
        return words, parts, ends


def _vocabulary(examples: Sequence[Example]) -> Vocabulary:
    uses = Counter(word for each in examples for text in (each.goal, *each.steps) for word in words_of(text))
    del uses[STRANGE_WORD]
    return Vocabulary([*RESERVED, *(word for word, count in uses.most_common() if count >= FEWEST_USES)])


def _found_at(examples: Sequence[Example]) -> Array:
    """For each target, how often it was picked up from each receptacle."""
    counts = np.zeros((len(tasks.TARGETS), len(tasks.RECEPTACLES)), np.int32)
    for example in examples:
        if example.arguments and example.source in tasks.RECEPTACLES:
            counts[
                tasks.TARGETS.index(example.arguments.target), tasks.RECEPTACLES.index(example.source)
            ] += 1
    return counts
