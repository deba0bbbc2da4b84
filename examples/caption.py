"""Captions of the demo kitchen: one that grows during the walk, and a short one at its end."""

from importlib.resources import files

import scenemem as sm
from scenemem import adapters

with sm.SceneMemory(":memory:") as memory:
    # An image captioner may join in: CaptionStream(memory, "Salesforce/blip-image-captioning-base")
    stream = adapters.CaptionStream(memory, max_words=None)
    for number, frame in enumerate(sm.read_sequence(str(files("scenemem") / "demo_recording"))):
        stream.add(frame, memory.observe(frame))
        if number in (0, 5):
            print(f"After frame {number}: {stream.so_far()}\n")
    print(f"At the end: {stream.finish()}\n")
    print(f"In 40 words: {adapters.caption(memory, max_words=40)}")
