"""The doctor's checks of the database as a whole."""

from sqlalchemy import Connection, exists, inspect, select

from wellkept.maintenance.findings import Findings
from wellkept.storage.database import Database
from wellkept.storage.postgres_setup import SEARCH_INDEXES, set_up_postgres
from wellkept.storage.schema import whole_schema
from wellkept.storage.schema.access import spaces
from wellkept.storage.schema.entries import entries, revisions
from wellkept.storage.schema.jobs import jobs
from wellkept.storage.schema.passages import passages
from wellkept.types.errors import Unavailable

_UNSAFE_SETTINGS = """SELECT name FROM pg_settings
    WHERE name IN ('fsync', 'full_page_writes', 'synchronous_commit', 'autovacuum') AND setting = 'off'"""
_INDEXES = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'index'",
    "postgresql": "SELECT relname FROM pg_index JOIN pg_class ON oid = indexrelid"
    " WHERE indisvalid AND pg_table_is_visible(oid)",
}


def check_database(database: Database, findings: Findings) -> bool:
    """Returns whether it is sound."""
    with database.read() as conn:
        if conn.dialect.name == "postgresql":
            off = conn.exec_driver_sql(_UNSAFE_SETTINGS).scalars()
            findings.warn("Server settings that keep a store safe and quick are off", off)
            return True
    try:
        with database.read() as conn:
            faults = [line for line in conn.exec_driver_sql("PRAGMA integrity_check").scalars() if line != "ok"]
    except Unavailable as error:
        faults = [str(getattr(error.__cause__, "orig", error))]
    return not findings.damaged("The database file is corrupt", faults)


def check_schema(database: Database, findings: Findings) -> bool:
    """Returns whether every table is there."""
    tables = whole_schema().tables
    indexes = {str(index.name): index for table in tables.values() for index in table.indexes}
    with database.read() as conn:
        if findings.damaged("Tables are missing", sorted(set(tables) - set(inspect(conn).get_table_names()))):
            return False
        wanted = {*indexes, *(SEARCH_INDEXES if conn.dialect.name == "postgresql" else ())}
        missing = sorted(wanted - set(conn.exec_driver_sql(_INDEXES[conn.dialect.name]).scalars()))
    if findings.derived("Indexes are missing", missing):
        with database.write(exclusive=True) as conn:
            for name in missing:
                conn.exec_driver_sql(f"DROP INDEX IF EXISTS {name}")  # A build that failed leaves an invalid one.
                if name in indexes:
                    indexes[name].create(conn)
            set_up_postgres(conn)
    return True


def check_references(database: Database, findings: Findings) -> None:
    homeless = ~exists().where(spaces.c.org_id == entries.c.org_id, spaces.c.id == entries.c.space_id)
    strays = {
        table: ~exists().where(entries.c.org_id == table.c.org_id, entries.c.id == table.c.entry_id)
        for table in (revisions, passages)
    }
    with database.read() as conn:
        findings.damaged("Entries have no space", conn.scalars(select(entries.c.id).where(homeless)))
        findings.damaged("Revisions have no entry", conn.scalars(select(revisions.c.id).where(strays[revisions])))
        stray = conn.scalars(select(passages.c.entry_id).where(strays[passages])).all()
    if findings.derived("Search passages have no entry", stray):
        with database.write(exclusive=True) as conn:
            deleted = passages.delete().where(strays[passages]).returning(passages.c.org_id, passages.c.space_id)
            for org_id, space_id in set(conn.execute(deleted)):
                start_generation(conn, org_id, space_id)


def check_jobs(database: Database, findings: Findings) -> None:
    with database.read() as conn:
        failed = conn.execute(select(jobs.c.kind, jobs.c.id).filter_by(state="failed")).all()
    findings.warn("Background jobs have failed (`wellkept admin jobs` says why)", (" ".join(job) for job in failed))


def start_generation(conn: Connection, org_id: str, space_id: str) -> None:
    """Tells every process to drop what it has derived from the space."""
    seq = spaces.c.seq + 1
    space = spaces.update().filter_by(org_id=org_id, id=space_id)
    conn.execute(space.values(seq=seq, outline_seq=seq, generation=spaces.c.generation + 1))
