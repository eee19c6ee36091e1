"""Model-driven work: summaries, learning from conversations and websites, and research."""

JOBS: dict[str, str] = {
    "conversation.segment": "wellkept.learning.conversations:segment_job",
    "conversation.idle": "wellkept.learning.conversations:idle_job",
}
