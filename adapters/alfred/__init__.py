"""Commands in plain English, grounded in a memory as ALFRED's tasks."""
