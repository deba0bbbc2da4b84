"""Every error that the library raises on purpose."""

import importlib
from types import ModuleType


class SceneMemoryError(Exception):
    """Base of all the library's errors."""


class InputError(SceneMemoryError, ValueError):
    """A bad argument or file. The memory is as it was."""


class NotUnderstood(SceneMemoryError):
    """A question or command that cannot be answered from the graph."""


class StoreError(SceneMemoryError):
    """The database cannot be reached, opened or written."""


class QueryError(InputError):
    """The database refused a Cypher statement."""


class ReadOnlyError(SceneMemoryError):
    """A write where only reading is allowed."""


class MissingExtra(SceneMemoryError, ImportError):
    """A feature needs packages that are not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtra(
            f"this needs the '{extra}' extra: in the checkout, run pip install \".[{extra}]\" ({error})"
        ) from error
