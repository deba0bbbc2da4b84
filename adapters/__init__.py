"""Questions, commands and captions over a memory. They read by graph queries."""
