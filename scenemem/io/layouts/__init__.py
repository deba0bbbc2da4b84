"""One module a folder layout. Each has `NAME`, `SIGN`, `matches(folder)` and `read(folder) -> Listing`."""
