"""Benchmarks: a memory is built in simulated rooms and scored against their truth."""
