"""The targets of the wikilinks in each note's current text. Which note a target means depends on the reader."""

from sqlalchemy import Column, Index, Table

from wellkept.storage.schema.columns import Key, metadata, org_key

links = Table(
    "links",
    metadata,
    org_key(),
    Column("entry_id", Key, primary_key=True),
    Column("target", Key, primary_key=True),  # see entries.wikilinks.target_key
    Column("space_id", Key, nullable=False),
    Column("name", Key, nullable=False),  # the target's last part
    Index("links_name", "org_id", "space_id", "name"),
)
