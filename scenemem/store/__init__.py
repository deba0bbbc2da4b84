"""The Bolt store and the private local server."""
