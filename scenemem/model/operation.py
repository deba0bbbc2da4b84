"""What a transaction does to a node or an edge. It imports no NumPy, so the command line starts fast."""

from enum import StrEnum


class Operation(StrEnum):
    ADD = "ADD"
    UPDATE = "UPDATE"
    REPLACE = "REPLACE"
    REMOVE = "REMOVE"
