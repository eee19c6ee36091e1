"""Conversations. Their messages and summaries are entries."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text

from wellkept.storage.schema.columns import Json, Key, Time, metadata, org_key, partial_index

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
    Column("attentive", Boolean, nullable=False, default=False),
    Column("message_count", BigInteger, nullable=False, default=0),
    Column("created_at", Time, nullable=False),
    Column("updated_at", Time, nullable=False),
    Index("conversations_label", "org_id", "space_id", "label"),
    Index("conversations_access", "org_id", "workspace_id", "agent_access", "space_id"),
)

segments = Table(
    "segments",
    metadata,
    org_key(),
    Column("conversation_id", Key, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("space_id", Key, nullable=False),
    Column("first_position", BigInteger, nullable=False),
    Column("last_position", BigInteger, nullable=False),
    Column("tokens", BigInteger, nullable=False),
    Column("last_at", Time, nullable=False),
    Column("imported", Boolean, nullable=False),
    # open, shelved (imported and closed), waiting (for its turn), started (it has a job) or done
    Column("state", Key, nullable=False),
    Column("needs_summary", Boolean, nullable=False, default=True),
    Column("needs_learning", Boolean, nullable=False, default=True),
    Column("requested", Boolean, nullable=False, default=False),  # its person asked for it to be learned from
    Column("summary_id", Key),
    Column("detail", Text),
    Index("segments_state", "org_id", "space_id", "state", "conversation_id", "number"),
    partial_index("segments_summary", "org_id", "summary_id", where="summary_id IS NOT NULL"),
)
