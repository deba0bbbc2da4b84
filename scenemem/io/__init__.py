"""Recordings in, graphs in and out."""
