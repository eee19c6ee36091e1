"""People, retention, erasure of a person, the audit log and notices to reviewers."""

JOBS = {
    "retention": "wellkept.governance.retention_rules:sweep_job",
    "webhook": "wellkept.governance.webhook:deliver_job",
}
