"""Trains the command parser. Only `fit` and `module` need PyTorch."""
