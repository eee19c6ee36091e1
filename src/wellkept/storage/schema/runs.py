"""Runs: pieces of agent work, with what was frozen when each was admitted. No table here holds text."""

from sqlalchemy import Column, Index, Integer, Table

from wellkept.storage.schema.columns import Json, Key, Time, metadata, org_key, partial_index

runs = Table(
    "runs",
    metadata,
    org_key(),
    Column("id", Key, primary_key=True),
    Column("workspace_id", Key, nullable=False),
    Column("person_id", Key),
    Column("agent_id", Key),
    Column("scope", Key, nullable=False),
    Column("session", Key),
    Column("handle", Key, nullable=False),  # a keyed hash of the labels and options of the handle that started it
    Column("policy", Json, nullable=False),  # space id -> folder key -> rank
    Column("attempt", Integer, nullable=False),
    Column("status", Key, nullable=False),  # running until it ends
    Column("once", Key),  # keyed hashes of the idempotency key, and of the request that came with it
    Column("request", Key),
    Column("created_at", Time, nullable=False),
    Column("ended_at", Time),
    Index("runs_person", "org_id", "person_id", "id"),
    partial_index("runs_once", "org_id", "once", where="once IS NOT NULL", unique=True),
)

# Apart from the run's row, which every call in the run reads. It outlives erased entries, to report them.
run_snapshots = Table(
    "run_snapshots",
    metadata,
    org_key(),
    Column("run_id", Key, primary_key=True),
    Column("person_id", Key),
    Column("selected", Json, nullable=False),  # ids, versions and offsets, in the prompt's order
    Column("omitted", Json, nullable=False),
    Column("budget", Integer, nullable=False),
    Column("degraded", Key),
)

# What a run was given, at admission or later. The digest is here so that it is erased with its entry.
run_sightings = Table(
    "run_sightings",
    metadata,
    org_key(),
    Column("run_id", Key, primary_key=True),
    Column("entry_id", Key, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("person_id", Key),
    Column("digest", Key),  # set for what was frozen at admission
    Index("run_sightings_entry", "org_id", "entry_id", "run_id"),
)
