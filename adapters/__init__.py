"""Questions, commands and captions over a memory. They read by graph queries."""

from scenemem.adapters.alfred.ground import ground
from scenemem.adapters.alfred.grounding import Grounding
from scenemem.adapters.captions.caption import caption
from scenemem.adapters.captions.stream import CaptionStream
from scenemem.adapters.questions.answer import Answer
from scenemem.adapters.questions.ask import ask

__all__ = ["Answer", "CaptionStream", "Grounding", "ask", "caption", "ground"]
