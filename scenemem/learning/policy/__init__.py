"""Policies that are trained: the paper's LSTM, and a scorer of candidate viewpoints."""
