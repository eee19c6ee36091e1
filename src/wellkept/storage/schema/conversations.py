"""Conversations. Their messages and summaries are entries."""

from sqlalchemy import BigInteger, Column, Index, Table

from wellkept.storage.schema.columns import Json, Key, Time, metadata, org_key

conversations = Table(
    "conversations",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("space_id", Key, nullable=False),
    Column("workspace_id", Key, nullable=False),
    Column("label", Key, nullable=False),
    # The handle that recorded it decides who may reach it, and where what is learned from it goes.
    Column("session", Key),
    Column("agent_id", Key),
    Column("scope", Key, nullable=False),
    Column("agent_access", Key, nullable=False),
    Column("actor", Json, nullable=False),
    Column("message_count", BigInteger, nullable=False, default=0),
    Column("created_at", Time, nullable=False),
    Column("updated_at", Time, nullable=False),
    Index("conversations_label", "org_id", "space_id", "label"),
    Index("conversations_access", "org_id", "workspace_id", "agent_access", "space_id"),
)
