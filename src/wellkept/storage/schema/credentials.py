"""What callers prove themselves with. Only digests of secrets are kept."""

from sqlalchemy import Column, Index, Table, Text

from wellkept.storage.schema.columns import Json, Key, Time, metadata, org_key

credentials = Table(
    "credentials",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("kind", Key, nullable=False),
    Column("digest", Key, nullable=False),
    # The ids of the credentials that this one came from, then its own, each followed by a slash.
    Column("lineage", Key, nullable=False),
    Column("name", Text),
    Column("person_id", Key),
    Column("service_id", Key),  # the back end that it belongs to, or that minted it
    Column("actor", Json, nullable=False),
    Column("details", Json, nullable=False),
    Column("created_at", Time, nullable=False),
    Column("expires_at", Time, nullable=False),
    Index("credentials_digest", "digest", unique=True),
    Index("credentials_lineage", "org_id", "lineage"),
    Index("credentials_person", "org_id", "person_id"),
    Index("credentials_expiry", "org_id", "expires_at"),
)

# OAuth clients, and their requests that wait for consent. Both precede sign-in, so no organization has them.
oauth_records = Table(
    "oauth_records",
    metadata,
    Column("kind", Key, primary_key=True),
    Column("id", Key, primary_key=True),
    Column("details", Json, nullable=False),
    Column("expires_at", Time, nullable=False),
    Index("oauth_records_expiry", "expires_at"),
)
