"""Folders and drives that are synced into a space, and what each has brought in."""

from sqlalchemy import Boolean, Column, Index, Integer, Table, Text

from wellkept.storage.schema.columns import Json, Key, Time, metadata, org_key

sources = Table(
    "sources",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("space_id", Key, nullable=False),
    Column("person_id", Key, nullable=False),  # who connected it; each sync has that person's rights of the moment
    Column("actor", Json, nullable=False),
    Column("kind", Key, nullable=False),  # folder or drive
    Column("location", Text, nullable=False),  # an absolute path, or the id of a Drive folder
    Column("folder", Text, nullable=False),  # where its documents are in the space
    Column("credentials", Json),
    Column("minutes", Integer, nullable=False),  # between syncs; 0 if it syncs only when asked
    Column("cursor", Json),  # what the connector needs to list only changes next time
    Column("turn", Key),  # set while a sync runs; a later sync takes it, which stops the earlier one
    Column("synced_at", Time),
    Column("counts", Json),
    Column("error", Text),
    Column("created_at", Time, nullable=False),
)

source_files = Table(
    "source_files",
    metadata,
    org_key(),
    Column("source_id", Key, primary_key=True),
    Column("key", Key, primary_key=True),  # a keyed hash of the file's id, so that an erased file's name is not kept
    Column("space_id", Key, nullable=False),
    Column("person_id", Key, nullable=False),
    Column("entry_id", Key),
    Column("path", Text),
    Column("fingerprint", Key),  # none if the file is to be tried again
    Column("sha256", Key),
    Column("gone", Boolean, nullable=False),  # it left the source, and the sync archived its document
    Column("problem", Text),
    Index("source_files_entry", "org_id", "entry_id"),
)

# The folders on the server's disk that may be connected.
allowed_folders = Table(
    "allowed_folders",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("path", Text, nullable=False),
    Column("space_id", Key),  # its managers may connect the folder there; with none, only administrators may
)
