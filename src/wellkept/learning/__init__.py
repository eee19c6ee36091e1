"""Model-driven work: summaries, learning from conversations and websites, and research."""

JOBS: dict[str, str] = {
    "conversation.segment": "wellkept.learning.conversations:segment_job",
    "conversation.idle": "wellkept.learning.conversations:idle_job",
    "website.run": "wellkept.learning.website.job:run",
    "research.run": "wellkept.learning.research.job:run",
    "research.expire": "wellkept.learning.research.requests:expire_job",
}
