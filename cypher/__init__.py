"""Every Cypher statement, one a file. Values are always passed as parameters."""

from functools import cache
from importlib.resources import files


@cache
def statement(name: str) -> str:
    """The text of `cypher/<name>.cypher`, such as `statement("writes/add_nodes")`."""
    return files(__name__).joinpath(f"{name}.cypher").read_text(encoding="utf-8").strip()
