"""Questions, commands and captions over a memory. They read by graph queries."""

from scenemem.adapters.questions.answer import Answer
from scenemem.adapters.questions.ask import ask

__all__ = ["Answer", "ask"]
