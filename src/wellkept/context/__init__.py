"""The prompt block and runs."""
