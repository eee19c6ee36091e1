"""Model-driven work: summaries, learning from conversations and websites, and research."""

JOBS: dict[str, str] = {}
