"""Alignment, votes, the map and change over time. There is no database in here."""
