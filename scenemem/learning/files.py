"""Writing a file so that an interruption leaves the old one whole."""

import tempfile
from pathlib import Path

from scenemem.io.files import replacing
from scenemem.model.errors import InputError

__all__ = ["replacing", "require_writable"]


def require_writable(path: Path) -> None:
    """So that a long job fails at its start, and not at its end."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
