"""Runs of website learning and of company research."""

from sqlalchemy import Column, Index, Integer, Table, Text

from wellkept.storage.schema.columns import Json, Key, Time, metadata, org_key

studies = Table(
    "studies",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("space_id", Key, nullable=False),
    Column("kind", Key, nullable=False),  # website or research
    Column("state", Key, nullable=False),  # draft, started, done or cancelled; once started, its job tells the rest
    Column("starter_id", Key, nullable=False),  # not person_id, because the company's report outlives the person
    Column("name", Text, nullable=False),
    Column("website", Text, nullable=False),
    Column("focus", Text, nullable=False, default=""),
    Column("method", Text, nullable=False),
    Column("provider", Text),  # the one that was confirmed
    Column("reused", Json),  # ids of earlier studies' files
    Column("sources", Json),
    Column("questions", Json),
    Column("started_at", Time, nullable=False),
    Column("completed_at", Time),
    Index("studies_space", "org_id", "space_id", "kind", "started_at"),
)

# What a person supplied, with secrets masked. Only they can use it again, and it is erased with them.
study_inputs = Table(
    "study_inputs",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("study_id", Key, nullable=False),
    Column("space_id", Key, nullable=False),
    Column("person_id", Key, nullable=False),
    Column("name", Text),  # a file's; the private context has none
    Column("text", Text, nullable=False),
    Column("notice", Text),
    Index("study_inputs_study", "org_id", "study_id"),
)

# Erasing a fact takes it out of every report.
study_findings = Table(
    "study_findings",
    metadata,
    org_key(),
    Column("study_id", Key, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("space_id", Key, nullable=False),
    Column("entry_id", Key, nullable=False),
    Column("text", Text, nullable=False),
    Column("quote", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("url", Text),
    Column("outcome", Key, nullable=False),
    Index("study_findings_entry", "org_id", "entry_id"),
)
