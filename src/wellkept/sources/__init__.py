"""Files, folders and other places that entries come from."""

JOBS: dict[str, str] = {}
