"""A scene in words: outline.py chooses the facts, sentences.py words them, caption.py keeps to a length."""
