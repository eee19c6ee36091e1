"""What a file and its note held when they last agreed, which tells which side has changed since."""

from sqlalchemy import Column, Index, Integer, Table, Text

from wellkept.storage.schema.columns import Key, metadata, org_key

mirrors = Table(
    "mirrors",
    metadata,
    org_key(),
    Column("space_id", Key, primary_key=True),
    Column("folder", Key, primary_key=True),  # a digest of the folder's absolute path
    Column("file", Key, primary_key=True),
    Column("entry_id", Key),
    Column("version", Integer),
    Column("file_digest", Text, nullable=False),
    Column("offered", Text),  # a digest of the change in the folder that is waiting for review
    Index("mirrors_entry", "org_id", "entry_id"),
)
