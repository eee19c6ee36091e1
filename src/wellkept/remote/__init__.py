"""A Memory whose store is on a server."""
