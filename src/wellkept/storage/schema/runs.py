"""Runs: pieces of agent work, with what was frozen when each was admitted."""

from sqlalchemy import Column, Integer, Table

from wellkept.storage.schema.columns import Json, Key, Time, metadata, org_key

runs = Table(
    "runs",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("person_id", Key),
    Column("agent_id", Key),
    Column("policy", Json, nullable=False),  # space id -> folder key -> rank
    Column("attempt", Integer, nullable=False),
    Column("status", Key, nullable=False),  # running until it ends
    Column("created_at", Time, nullable=False),
)
