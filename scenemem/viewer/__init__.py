"""Seeing a memory: `picture.save` draws it, and `live.Viewer` shows it in a browser."""
