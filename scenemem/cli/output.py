"""Results on standard output, as JSON or a table. Stored text is never read as markup or terminal codes."""

import base64
import dataclasses
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import typer

UNLIMITED_COLUMNS = 100_000  # a pipe has no width, so nothing is wrapped there


def print_json(value: Any) -> None:
    typer.echo(json.dumps(_plain(value), indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(Text(printable(column)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(_cell(_plain(value)))) for value in row))
    console = Console()
    if not console.is_terminal:
        console.width = UNLIMITED_COLUMNS
    console.print(table)


def printable(text: str) -> str:
    """`text` with its control characters spelt out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _plain(value: Any) -> Any:
    """`value` in JSON's types. JSON has no NaN or infinity, so they become null."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        # Millimetres for lengths, and milliseconds for timestamps, without hiding small numbers.
        return str(round(value, 3)) if abs(value) >= 0.1 else f"{value:.3g}"
    if isinstance(value, list):
        return f"[{', '.join(map(_cell, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_cell(item)}' for key, item in value.items())}}}"
    return json.dumps(value)
