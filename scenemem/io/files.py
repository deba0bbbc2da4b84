"""Writing a file so that an interruption leaves the old one whole."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scenemem.model.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write to, with the same ending, which then takes the place of `path`."""
    draft = path.parent / f".{secrets.token_hex(4)}.{path.name}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.touch()
        try:
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
