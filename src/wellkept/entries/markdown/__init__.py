"""Notes: their paths, folders, indexes and links."""
