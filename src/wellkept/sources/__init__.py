"""Files, folders and other places that entries come from."""

JOBS = {"sync": "wellkept.sources.sync:sync_job"}
