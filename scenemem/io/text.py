"""Text files of numbers, read alike however they were saved."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from scenemem.model.arrays import Array
from scenemem.model.errors import InputError

_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
_DECIMAL_COMMA = re.compile(r"\d,\d+(?:[eE][-+]?\d+)?[\s;]+[-+\d]|\d[\s;]+[-+]?\d+,\d")
# Windows programs print infinity as 1.#INF, and spreadsheets errors as #N/A or #DIV/0!. They are no comments.
_COMMENT = re.compile(r"(?<!1\.)#(?!N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?).*")
_WINDOWS_NOT_FINITE = re.compile(r"-?1\.#(INF|IND|QNAN)\d*")


class Row(NamedTuple):
    where: str  # file and line, for messages
    words: list[str]

    def numbers(self, count: int | None = None) -> list[float]:
        """The first `count` words, or all, as numbers."""
        try:
            return [np.nan if _WINDOWS_NOT_FINITE.match(word) else float(word) for word in self.words[:count]]
        except ValueError as error:
            raise InputError(f"{self.where}: expected numbers ({error})") from None


@contextmanager
def blaming(where: object) -> Iterator[None]:
    """Put a file's name on whatever goes wrong with it."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{where} is missing") from None
    except UnicodeError:
        raise InputError(f"{where} is not UTF-8 text") from None
    except (InputError, OSError, msgspec.MsgspecError) as error:
        if str(error).startswith(f"{where}"):
            raise InputError(str(error)) from None
        raise InputError(f"{where}: {getattr(error, 'strerror', None) or error}") from None


def read_text(path: Path) -> str:
    with blaming(path):
        return path.read_text(encoding="utf-8-sig")


def read_json[Value](path: Path, kind: type[Value]) -> Value:
    text = read_text(path)
    with blaming(path):
        return msgspec.json.decode(text, type=kind, strict=False)


def read_rows(path: Path) -> list[Row]:
    """The lines that hold something, split at spaces, tabs, commas or semicolons."""
    lines = enumerate(read_text(path).splitlines(), 1)
    return [row for number, line in lines if (row := row_of(path, number, line))]


def row_of(path: Path, number: int, line: str) -> Row | None:
    content = _COMMENT.sub("", line).replace('"', "").strip().rstrip(",; \t")
    where = f"{path}, line {number}"
    if _DECIMAL_COMMA.search(content):
        raise InputError(f"{where}: its commas look like decimal marks; write 0.5, not 0,5")
    return Row(where, _SEPARATOR.split(content)) if content else None


def read_numbers(path: Path, *counts: int) -> Array:
    """All the numbers in a file, which must hold one of `counts`."""
    numbers = [number for row in read_rows(path) for number in row.numbers()]
    if len(numbers) not in counts:
        raise InputError(f"{path} must hold {' or '.join(map(str, counts))} numbers, got {len(numbers)}")
    return np.array(numbers)
