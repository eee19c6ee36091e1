"""Entries, their revisions, and what hangs on them."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text

from wellkept.storage.schema.columns import Json, Key, Time, metadata, org_key, partial_index

# A statement must repeat this word for word to use its index.
MAYBE_PUT_AWAY = "(status != 'active' OR expires IS NOT NULL)"

# The current state. The text is in the revision; the rest is repeated here because reads filter on it.
entries = Table(
    "entries",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("space_id", Key, nullable=False),
    Column("kind", Key, nullable=False),
    Column("status", Key, nullable=False),  # active, archived, forgotten, or proposed if it was never active
    Column("version", Integer, nullable=False),
    Column("revision_id", Key, nullable=False),
    Column("seq", BigInteger, nullable=False),
    # A hash of the key, path or text that makes a second save the same entry. Only active entries hold one.
    Column("identity", Key),
    Column("key", Key),
    Column("path", Text),  # a filed fact has its note's path, so that folder grants cover it
    Column("path_key", Key),
    Column("description", Text),
    Column("tags", Json),
    Column("metadata", Json),
    Column("at", Time),
    Column("expires", Time),
    Column("parent_id", Key),  # the note that a fact is filed under
    Column("conversation_id", Key),
    Column("position", BigInteger),
    Column("created_at", Time, nullable=False),
    Column("updated_at", Time, nullable=False),
    Index("entries_seq", "org_id", "space_id", "seq"),
    Index("entries_kind", "org_id", "space_id", "kind", "id"),
    partial_index("entries_put_away", "org_id", "space_id", "kind", "id", where=MAYBE_PUT_AWAY),
    partial_index("entries_identity", "org_id", "identity", where="identity IS NOT NULL", unique=True),
    partial_index("entries_path", "org_id", "space_id", "path_key", where="path_key IS NOT NULL"),
    partial_index("entries_parent", "org_id", "parent_id", where="parent_id IS NOT NULL"),
    partial_index("entries_conversation", "org_id", "conversation_id", "position", where="conversation_id IS NOT NULL"),
)

revisions = Table(
    "revisions",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("entry_id", Key, nullable=False),
    Column("version", Integer),  # none until it is applied
    Column("state", Key, nullable=False),  # applied, pending or rejected
    Column("action", Key, nullable=False),
    Column("digest", Key, nullable=False),
    Column("key", Key),
    Column("path", Text),
    Column("tags", Json),
    Column("metadata", Json),
    Column("at", Time),
    Column("expires", Time),
    Column("parent_id", Key),
    Column("origin", Key, nullable=False),
    Column("person_id", Key),
    Column("agent_id", Key),
    Column("run_id", Key),
    Column("source_kind", Key),
    Column("source_ref", Key),
    Column("idempotency_key", Key),
    Column("reason", Text),
    Column("base_version", Integer),  # set on whatever was proposed: the version that it changes
    Column("confirmer_id", Key),  # set while only this person may see and confirm a proposal
    Column("reviewer_id", Key),
    Column("review_note", Text),
    Column("created_at", Time, nullable=False),
    Column("decided_at", Time),
    # Last, so that SQLite reads the other columns without walking past long text.
    Column("details", Json),
    Column("text", Text, nullable=False),
    Index("revisions_entry", "org_id", "entry_id", "version"),
    partial_index("revisions_proposed", "org_id", "state", "id", where="base_version IS NOT NULL"),
    partial_index("revisions_run", "org_id", "run_id", where="run_id IS NOT NULL"),
    partial_index("revisions_agent", "org_id", "agent_id", where="agent_id IS NOT NULL"),
    partial_index("revisions_source", "org_id", "source_ref", where="source_ref IS NOT NULL"),
)

evidence = Table(
    "evidence",
    metadata,
    org_key(),
    Column("revision_id", Key, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("entry_id", Key, nullable=False),
    Column("cited_id", Key, nullable=False),
    Column("cited_version", Integer, nullable=False),
    Column("quote", Text, nullable=False),
    Index("evidence_entry", "org_id", "entry_id"),
    Index("evidence_cited", "org_id", "cited_id"),
)

# A private layer's replacement for one version of a fact that it may not change.
overrides = Table(
    "overrides",
    metadata,
    org_key(),
    Column("space_id", Key, primary_key=True),
    Column("shared_id", Key, primary_key=True),
    Column("shared_version", Integer, nullable=False),
    Column("entry_id", Key),  # none if the fact is only hidden
    Index("overrides_shared", "org_id", "shared_id"),
)

# Keyed hashes of what was forgotten or erased.
blocks = Table(
    "blocks",
    metadata,
    org_key(),
    Column("space_id", Key, primary_key=True),
    Column("hash", Key, primary_key=True),
    Column("erased", Boolean, nullable=False),
)

# So that a backup which is restored over the store can't bring erased entries back.
erasures = Table(
    "erasures",
    metadata,
    org_key(),
    Column("entry_id", Key, primary_key=True),
    Column("space_id", Key, nullable=False),
    Column("at", Time, nullable=False),
)

# What a write with an idempotency key did, as ids, so that a retry gets the same receipts.
replays = Table(
    "replays",
    metadata,
    org_key(),
    Column("key", Key, primary_key=True),
    Column("request", Key, nullable=False),
    Column("results", Json, nullable=False),
    Column("created_at", Time, nullable=False),
)
