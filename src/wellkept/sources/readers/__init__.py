"""One parser for each file format. They run in a process of their own: see `sources.extraction`."""
