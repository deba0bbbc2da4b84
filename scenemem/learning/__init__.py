"""Learned models and their training. Most modules here need the `[learn]` extra."""
