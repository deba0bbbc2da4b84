"""The relation vocabulary and the geometric rules."""
