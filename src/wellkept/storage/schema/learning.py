"""Who takes part in learning, who may learn for a shared space, and what models have cost."""

from sqlalchemy import BigInteger, Boolean, Column, Table

from wellkept.storage.schema.columns import Json, Key, Time, metadata, org_key, partial_index
from wellkept.storage.schema.entries import entries

# Learning compares what it reads with what was forgotten.
partial_index("entries_forgotten", entries.c.org_id, entries.c.space_id, entries.c.kind, where="status = 'forgotten'")

# A person with no row takes part.
participation = Table(
    "participation",
    metadata,
    org_key(),
    Column("person_id", Key, primary_key=True),
    Column("takes_part", Boolean, nullable=False),
    Column("changed_at", Time, nullable=False),
)

learning_workers = Table(
    "learning_workers",
    metadata,
    org_key(),
    Column("space_id", Key, primary_key=True),
    Column("person_id", Key, nullable=False),  # the responsible owner
    Column("workspace", Key, nullable=False),  # the label of the workspace whose rules it works under
    Column("autonomy", Key, nullable=False),
    Column("sources", Json, nullable=False),
    Column("skills", Boolean, nullable=False),
    Column("activated_at", Time, nullable=False),
)

model_usage = Table(
    "model_usage",
    metadata,
    org_key(),
    Column("day", Key, primary_key=True),  # an ISO date, in UTC
    Column("model", Key, primary_key=True),
    Column("purpose", Key, primary_key=True),
    Column("requests", BigInteger, nullable=False, default=0),
    Column("failures", BigInteger, nullable=False, default=0),
    Column("input_tokens", BigInteger, nullable=False, default=0),
    Column("output_tokens", BigInteger, nullable=False, default=0),
)
