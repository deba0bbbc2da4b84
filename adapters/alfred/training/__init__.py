"""Trains the command parser. All but `made_up` needs PyTorch."""
