"""What search reads. Every row can be derived again from its revision."""

from sqlalchemy import BigInteger, Column, Index, Integer, LargeBinary, Table, Text

from wellkept.storage.schema.columns import Key, Time, metadata, org_key

passages = Table(
    "passages",
    metadata,
    org_key(),
    Column("space_id", Key, primary_key=True),
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("entry_id", Key, nullable=False),
    Column("lane", Integer, nullable=False),  # see search.passages.lane_of
    Column("seq", BigInteger, nullable=False),
    # A number for the conversation or the entry. `place` counts up from it, so neighbours differ by one.
    # The place of a passage that stands alone is negative, which spares looking for its neighbours.
    Column("thread", BigInteger, nullable=False),
    Column("place", BigInteger, nullable=False),
    Column("digest", BigInteger, nullable=False),
    Column("start", Integer, nullable=False),
    Column("page", Integer),
    # Replaced passages stay, for searches as of an earlier time.
    Column("created_at", Time, nullable=False),
    Column("retired_at", Time),
    Column("encoder", Integer),  # which model made `vector` and `tokens`
    Column("terms", LargeBinary, nullable=False),
    Column("traits", LargeBinary, nullable=False),  # see search.traits
    Column("vector", LargeBinary),
    Column("tokens", LargeBinary),
    Column("lead", Text, nullable=False),  # the speaker, or the title and headings
    Column("text", Text, nullable=False),
    Index("passages_seq", "org_id", "space_id", "lane", "seq"),
    Index("passages_place", "org_id", "place"),
    Index("passages_entry", "org_id", "entry_id"),
)
