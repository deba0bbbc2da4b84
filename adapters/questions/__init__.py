"""Questions in plain English: words, grammar, meaning, graph queries, and a sentence back."""
