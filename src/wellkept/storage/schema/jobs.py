"""Background work, and what the store knows about itself."""

from sqlalchemy import Column, Float, Index, Integer, Table, Text

from wellkept.storage.schema.columns import Json, Key, Time, metadata, org_key, partial_index

# A row is deleted when its job is done. A payload holds ids, never text.
jobs = Table(
    "jobs",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("kind", Key, nullable=False),
    Column("subject", Key, nullable=False),  # the id of the space, entry, source or whatever it works on
    Column("space_id", Key),
    Column("payload", Json, nullable=False),
    Column("state", Key, nullable=False),  # queued, running or failed
    Column("attempts", Integer, nullable=False, default=0),
    Column("run_at", Time, nullable=False),  # when it is due, or while it runs, when its lease ends
    Column("lease", Key),
    Column("progress", Float),
    Column("error", Text),
    Column("created_at", Time, nullable=False),
    partial_index("jobs_due", "run_at", where="state != 'failed'"),
    Index("jobs_subject", "org_id", "subject"),
)

store_facts = Table(
    "store_facts",
    metadata,
    Column("name", Key, primary_key=True),
    Column("value", Text, nullable=False),
)
