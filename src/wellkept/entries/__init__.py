"""The one write path, review, and each kind's own rules."""

JOBS = {"scrub": "wellkept.entries.erase:scrub_job"}
