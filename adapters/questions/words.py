"""Text to words, and singular to plural and back."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files
from typing import Any

Words = tuple[str, ...]

_TOKEN = re.compile(
    r"\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d(?::\d\d)?(?:z|[+-]\d\d:\d\d)?)?"  # a date, perhaps with a time
    r"|\d\d?:\d\d(?::\d\d)?"
    r"|(?<!\w)-?\d*\.\d+|(?<!\w)-\d+|\d+"
    r"|[^\W\d_]+(?:'[^\W\d_]+)*"
    r"|[^\w\s]"
)
_APOSTROPHES = str.maketrans("\u2018\u2019\u02bc`", "''''")
_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"))


def data_text(name: str) -> str:
    return (files(__package__) / "data" / name).read_text(encoding="utf-8")


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads(data_text(f"{name}.toml"))


def items(text: str) -> list[str]:
    """The entries of a comma-separated list in a data file."""
    return [" ".join(entry.split()) for entry in text.split(",") if entry.strip()]


def split(text: str) -> Words:
    """Lower-case words without punctuation. Symbols stay, since they may carry meaning."""
    text = unicodedata.normalize("NFKC", text.translate(_APOSTROPHES)).casefold()
    spelt_out = table("words")["spelt_out"]
    words: list[str] = []
    for token in _TOKEN.findall(text):
        if token in spelt_out:
            words += spelt_out[token].split()
        elif token.endswith("'s"):
            words += [token[:-2], "'s"]
        elif len(token) > 1 or not unicodedata.category(token).startswith("P"):
            words.append(token)
    return tuple(words)


def singulars(word: str) -> list[str]:
    """What `word` could be the plural of. A dictionary decides which of them is a word."""
    irregular = [
        word.removesuffix(many) + one
        for one, many in table("words")["plurals"].items()
        if word.endswith(many)
    ]
    if word.endswith("ss") or len(word) < 3:
        return irregular
    return irregular + [
        word.removesuffix(ending) + stem
        for ending, stem in _ENDINGS
        if word.endswith(ending) and (ending != "es" or word[:-2].endswith(("s", "x", "z", "h", "o")))
    ]


def looks_plural(noun: str) -> bool:
    head = noun.split(" of ")[0]
    return head.endswith("s") and not head.endswith(("ss", "us", "is", "lens", "canvas", "thermos"))


def plural(noun: str) -> str:
    head, of, rest = noun.partition(" of ")
    start, space, word = head.rpartition(" ")
    if word in table("words")["plurals"]:
        word = table("words")["plurals"][word]
    elif looks_plural(word):
        pass
    elif word.endswith(("s", "x", "z", "ch", "sh")):
        word += "es"
    elif re.search("[^aeiou]y$", word):
        word = word[:-1] + "ies"
    else:
        word += "s"
    return start + space + word + of + rest
