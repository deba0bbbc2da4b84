"""Data types, change sets, protocols and errors. Imports nothing else from the library."""
