"""What must be kept, and what must go."""

from sqlalchemy import Column, Integer, Table, Text

from wellkept.storage.schema.columns import Key, Time, metadata, org_key

# A rule with no space covers every space, and one with no kind covers every kind.
retention_rules = Table(
    "retention_rules",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("space_id", Key),
    Column("kind", Key),
    Column("keep_days", Integer),
    Column("delete_days", Integer),
    Column("created_at", Time, nullable=False),
)

holds = Table(
    "holds",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("target", Key, nullable=False),  # organization, space, person or entry
    Column("target_id", Key, nullable=False),
    Column("reason", Text, nullable=False),
    Column("created_at", Time, nullable=False),
)

# So that a backup which is restored over the store can't bring erased people back.
erased_people = Table(
    "erased_people",
    metadata,
    org_key(),
    Column("erased_id", Key, primary_key=True),
    Column("at", Time, nullable=False),
)
