"""A command and its steps as word numbers. Typing mistakes are mended on the way."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from string import ascii_lowercase

from scenemem.adapters.questions.lexicon import dictionary

END, UNKNOWN = 0, 1
RESERVED = ("<end>", "<unknown>")
# A word's part is the goal (0), or its step counted from the last (1). Earlier steps share one number.
PARTS = 6
SHORTEST_MENDED = 4  # letters; shorter words are all one slip away from each other
LONGEST_MENDED = 20

_WORD = re.compile(r"[^\W_]+|,")


def words_of(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text).casefold()
    return _WORD.findall(re.sub("['\u2019\u0300-\u036f]", "", plain))


def _one_slip_away(word: str) -> Iterator[str]:
    for cut in range(len(word) + 1):
        head, tail = word[:cut], word[cut:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in ascii_lowercase:
            yield head + letter + tail
            yield head + letter + tail[1:]


class Vocabulary:
    """`words` start with `RESERVED`, and the commonest come first."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.numbers = {word: number for number, word in enumerate(self.words)}
        self.read = lru_cache(maxsize=16384)(self._read)

    def _read(self, word: str) -> tuple[int, ...]:
        if word in self.numbers:
            return (self.numbers[word],)
        # A cake is no misspelt "take".
        if not SHORTEST_MENDED <= len(word) <= LONGEST_MENDED or dictionary().find((word,)):
            return (UNKNOWN,)
        if near := [self.numbers[other] for other in _one_slip_away(word) if other in self.numbers]:
            return (min(near, key=lambda number: (self.words[number][0] != word[0], number)),)
        halves = ((word[:cut], word[cut:]) for cut in range(2, len(word) - 2))
        pairs = [(self.numbers[a], self.numbers[b]) for a, b in halves if {a, b} <= self.numbers.keys()]
        return min(pairs, key=max, default=(UNKNOWN,))

    def sentence(self, text: str) -> list[int]:
        return [*(number for word in words_of(text) for number in self.read(word)), END]

    def mended(self, text: str) -> list[str]:
        """The words of `text`, with those that are not known as they were typed."""
        return [
            word if number == UNKNOWN else self.words[number]
            for word in words_of(text)
            for number in self.read(word)
        ]


def joined(goal: list[int], steps: Sequence[list[int]]) -> tuple[list[int], list[int]]:
    """The word numbers of the whole text, and the part of each."""
    numbers, parts = list(goal), [0] * len(goal)
    for index, step in enumerate(steps):
        numbers += step
        parts += [min(len(steps) - index, PARTS - 1)] * len(step)
    return numbers, parts
