"""How often each skill was loaded."""

from sqlalchemy import BigInteger, Column, Table

from wellkept.storage.schema.columns import Key, Time, metadata, org_key

skill_loads = Table(
    "skill_loads",
    metadata,
    org_key(),
    Column("entry_id", Key, primary_key=True),  # or the id of a system skill
    Column("loads", BigInteger, nullable=False),
    Column("last_loaded_at", Time, nullable=False),
)
