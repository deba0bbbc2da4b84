"""Text files whose columns have names."""

import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from scenemem.io.text import Row, read_text, row_of
from scenemem.model.errors import InputError

_BRACKETS = re.compile(r"\s*[\[(](.*?)[\])]")
_NUMBERS = re.compile(r'[\s"]*(?:-?\d[\d.]*(?:e[-+]?\d+)?[\s",;]+){3}', re.IGNORECASE)


class Table(NamedTuple):
    """`header` is in lower case, without units, spaces or punctuation."""

    header: list[str]
    rows: list[Row]
    line: str  # the header as it was written

    def columns(self, names: Collection[str]) -> Iterator[tuple[str, dict[str, float]]]:
        """Each row's place, and its numbers in those of these columns that there are."""
        places = {name: self.header.index(name) for name in names if name in self.header}
        for row in self.rows:
            if not max(places.values()) < len(row.words) <= len(self.header):
                raise InputError(f"{row.where}: expected {len(self.header)} columns, got {len(row.words)}")
            numbers = Row(row.where, [row.words[index] for index in places.values()]).numbers()
            yield row.where, dict(zip(places, numbers, strict=True))


def read_table(path: Path, needed: Collection[str], aliases: Mapping[str, str] | None = None) -> Table | None:
    """What lies below the first line that names the `needed` columns. None if numbers come first.

    That line may be a comment, as in TUM's files, if it has a name for each column.
    """
    lines, aliases = read_text(path).splitlines(), aliases or {}
    for index, line in enumerate(lines):
        if _NUMBERS.match(line):
            return None
        for cells in _readings(line):
            names = [re.sub(r"[\W_]", "", cell).lower() for cell in cells]
            header = [aliases.get(name, name) for name in names]
            if not set(needed) <= set(header):
                continue
            below = enumerate(lines[index + 1 :], index + 2)
            rows = [row for number, text in below if (row := row_of(path, number, text))]
            if line.lstrip().startswith("#") and rows:
                known = [name for name in header if name in (*needed, *aliases.values())]
                header = known if len(known) == len(rows[0].words) else header
                if len(header) != len(rows[0].words):
                    continue
            return Table(header, rows, line)
    return None


def _readings(line: str) -> Iterator[list[str]]:
    """Brackets hold units, or group names. Commas part the columns, or are only punctuation."""
    text = line.strip("# \t").partition("#")[0]
    plain = _BRACKETS.sub("", text).strip()
    yield re.split("[,;]", plain)
    for each in (plain, _BRACKETS.sub(r" \1 ", text)):
        yield re.findall(r"[^\s,;]+", each)
