"""Simulated rooms with ground truth."""
