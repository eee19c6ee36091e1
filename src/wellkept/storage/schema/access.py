"""Who there is, and what each may reach."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text

from wellkept.storage.schema.columns import Json, Key, Time, metadata, org_key

organizations = Table(
    "organizations",
    metadata,
    Column("id", Key, primary_key=True),
    Column("label", Key, nullable=False),
    # Raised by every change to access or settings. Each call compares it, so a revocation holds on every node.
    Column("epoch", BigInteger, nullable=False, default=0),
    # The key of the hashes that outlive erased text.
    Column("hash_key", Text, nullable=False),
    Column("settings", Json, nullable=False, default=dict),
    Column("created_at", Time, nullable=False),
    Index("organizations_label", "label", unique=True),
)

principals = Table(
    "principals",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("kind", Key, nullable=False),  # person, agent or service
    Column("label", Key, nullable=False),  # empty only for the local owner
    Column("name", Text),
    # For a person: guest, member or admin. For an agent or a service: its preset.
    Column("standing", Key, nullable=False),
    Column("disabled", Boolean, nullable=False, default=False),
    Column("settings", Json, nullable=False, default=dict),
    Column("created_at", Time, nullable=False),
    Index("principals_label", "org_id", "kind", "label", unique=True),
)

spaces = Table(
    "spaces",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("kind", Key, nullable=False),
    # What makes the space unique in its organization; see access.spaces.
    Column("identity", Key, nullable=False),
    Column("slug", Key, nullable=False),
    Column("name", Text, nullable=False),
    Column("workspace_id", Key),  # none for spaces of the whole organization
    Column("person_id", Key),  # whose private space this is
    Column("settings", Json, nullable=False, default=dict),
    # Counts changes, so that whatever is derived from the space can catch up.
    Column("seq", BigInteger, nullable=False, default=0),
    # The last change to anything that context() lists rather than searches.
    Column("outline_seq", BigInteger, nullable=False, default=0),
    # Raised when rows are deleted, after which catching up is not enough.
    Column("generation", Integer, nullable=False, default=0),
    Column("entry_count", BigInteger, nullable=False, default=0),
    Column("last_passage", BigInteger, nullable=False, default=0),
    Column("created_at", Time, nullable=False),
    Index("spaces_identity", "org_id", "identity", unique=True),
    Index("spaces_person", "org_id", "person_id"),
)

grants = Table(
    "grants",
    metadata,
    org_key(),
    Column("principal_id", Key, primary_key=True),
    Column("space_id", Key, primary_key=True),  # or one of an agent's wildcards; see access.rights
    Column("folder", Key, primary_key=True),  # a folder key, empty for the whole space
    Column("role", Key, nullable=False),
    Column("created_at", Time, nullable=False),
    Index("grants_space", "org_id", "space_id"),
)

# Ids and actions, never text: erasure leaves this table alone.
audit = Table(
    "audit",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("at", Time, nullable=False),
    Column("action", Key, nullable=False),
    Column("person_id", Key),
    Column("agent_id", Key),
    Column("run_id", Key),
    Column("space_id", Key),
    Column("target_id", Key),
    Column("version", Integer),
    Index("audit_target", "org_id", "target_id"),
)
