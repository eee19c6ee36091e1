"""The public facade: open(), Store and Memory."""
