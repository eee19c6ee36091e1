"""People, retention, erasure of a person, the audit log and notices to reviewers."""

JOBS: dict[str, str] = {}
