"""What `ask` gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from scenemem.model.graph import SceneObject

Value = bool | int | float | list[str] | None


@dataclass(frozen=True)
class Answer:
    """`value` is a bool (is there), an int (how many), a sorted list of categories (what, where), or a float
    (metres, or Unix seconds for when); a float that cannot be had is None.

    `objects` are the things that the answer is about, by id. `cypher` with `parameters` is the statement that
    fetched them. `certain` is False where the memory may lack what was asked about, and `text` then says why.
    """

    value: Value
    text: str
    objects: list[SceneObject] = field(repr=False)
    cypher: str = field(repr=False)
    parameters: Mapping[str, Any] = field(repr=False)
    certain: bool

    def __str__(self) -> str:
        return self.text
