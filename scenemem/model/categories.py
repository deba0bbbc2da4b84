"""How a label becomes a category."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from scenemem.model.errors import InputError

MAX_LABEL_LENGTH = 200

STRUCTURE_CATEGORIES = frozenset({"floor", "wall", "ceiling"})

# "CounterTop" and "TVStand" have two words each; "iPhone" and "DVDs" have one.
# A byte order mark clings to the first line of a class list saved on Windows.
_WORD_BREAK = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|[_\ufeff]")


def normalize_category(label: str) -> str:
    """Lower-case words: `CounterTop` and `counter_top` are `counter top`."""
    if not isinstance(label, str):
        raise InputError(f"a label must be text, got {label!r}; turn class numbers into names first")
    if len(label) > MAX_LABEL_LENGTH:
        raise InputError(f"a label may have {MAX_LABEL_LENGTH} characters, got {len(label)}")
    return _words(str(label))


def normalize_categories(name: str, labels: Iterable[str]) -> list[str]:
    """The categories of the argument `name`, in order and each once. There must be one at least."""
    listed = [] if isinstance(labels, str) or not isinstance(labels, Iterable) else list(labels)
    if not listed:
        raise InputError(f"{name} must be a list of one name or more, got {labels!r}")
    return list(dict.fromkeys(map(normalize_category, listed)))


@lru_cache(maxsize=4096)
def _words(label: str) -> str:
    category = " ".join(_WORD_BREAK.sub(" ", unicodedata.normalize("NFC", label)).lower().split())
    if not category:
        raise InputError(f"a label is empty: {label!r}")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in category):
        raise InputError(f"a label holds a control character or broken text: {label!r}")
    return category
