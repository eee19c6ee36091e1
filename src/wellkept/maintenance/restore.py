"""Replaces a store's contents with a backup's, in one transaction."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import Connection, Table, and_, exists, func, select
from sqlalchemy.exc import IntegrityError

from wellkept.access.directory import identify
from wellkept.access.resolve import resolve
from wellkept.entries import erase, report_erasure
from wellkept.governance.housekeeping import drop_empty_conversations, operator_in
from wellkept.governance.person_erasure import remove_person
from wellkept.maintenance.archive import Archive
from wellkept.search.indexing import queue_encoding
from wellkept.storage.database import Database, chunks
from wellkept.storage.postgres_setup import search_indexes_rebuilt
from wellkept.storage.schema import whole_schema
from wellkept.storage.schema.access import audit, organizations, principals, spaces
from wellkept.storage.schema.credentials import credentials
from wellkept.storage.schema.entries import blocks, entries, erasures
from wellkept.storage.schema.jobs import jobs, store_facts
from wellkept.storage.schema.retention import erased_people
from wellkept.types.errors import Conflict, Invalid, Unavailable
from wellkept.types.ids import new_id, now
from wellkept.types.maintenance import Restored

# Going back in time undoes no erasure and no record of who did what. These hold ids and keyed hashes only.
_MERGED = (erasures, erased_people, blocks, audit)
_ENCODER = select(store_facts.c.value).filter_by(name="encoder")


@dataclass(frozen=True)
class _Before:
    """What running servers may remember of the store that is replaced."""

    epoch: int
    seq: int
    generation: int
    encoder: str | None


def restore_backup(
    database: Database, path: str | os.PathLike[str], *, replace: bool = False, large: bool = False
) -> Restored:
    """`replace` allows a store that has entries. `large` lifts the limits on how far the file may unpack."""
    source = Path(path).expanduser()
    # Closing a second descriptor of a SQLite file would drop this process's locks on it.
    if not source.is_file() or str(source.resolve()) == database.location:
        raise Invalid(f"{source} is not a backup file. Make one with `wellkept backup`.")
    with source.open("rb") as file:
        archive = Archive(source, file, large=large)
        with database.write(exclusive=True) as conn:
            if not replace and conn.scalar(select(entries.c.id).limit(1)) is not None:
                raise Conflict(
                    f"The store at {database.location} has entries, and whatever is not in the backup would be lost. "
                    "Restore into a new store, or use --replace."
                )
            before = _remember(conn)
            with search_indexes_rebuilt(conn):
                _load(conn, archive)
            erased_entries, erased_persons = _erase_again(conn)
            _announce(conn, before)
            total = conn.execute(select(func.count()).select_from(entries)).scalar_one()
    with suppress(Unavailable):  # The restore stands, and erasing has queued a job that tries this again.
        database.scrub(thorough=erased_entries + erased_persons > 0)
    return Restored(database.location, archive.manifest.taken_at, total, erased_entries, erased_persons)


def _remember(conn: Connection) -> _Before:
    highest = (organizations.c.epoch, spaces.c.seq, spaces.c.generation)
    epoch, seq, generation = (conn.scalar(select(func.max(column))) or 0 for column in highest)
    return _Before(epoch, seq, generation, conn.scalar(_ENCODER))


def _load(conn: Connection, archive: Archive) -> None:
    tables = whole_schema().sorted_tables
    known_orgs = set(conn.scalars(select(organizations.c.id)))
    for table in reversed(tables):
        if table not in (*_MERGED, credentials):
            conn.execute(table.delete())
    conn.execute(blocks.delete().where(~blocks.c.erased))
    for table in tables:
        columns = archive.manifest.tables[table.name].columns
        for rows in archive.batches(table):
            if table is credentials:  # An organization keeps those that it has now, so that none is revoked in vain.
                rows = [row for row in rows if row[columns.index("org_id")] not in known_orgs]
            try:
                if rows:
                    conn.exec_driver_sql(_insert(conn, table, columns), rows)
            except IntegrityError:
                raise archive.damaged(f"{table.name} has rows that contradict each other") from None
    for table in (audit, credentials):
        conn.execute(table.delete().where(table.c.org_id.not_in(select(organizations.c.id))))
    for holder in (credentials.c.person_id, credentials.c.service_id):
        restored = exists().where(principals.c.org_id == credentials.c.org_id, principals.c.id == holder)
        conn.execute(credentials.delete().where(holder.is_not(None), ~restored))
    if conn.dialect.name == "postgresql":  # The statements that follow need plans for tables of this size.
        conn.exec_driver_sql("ANALYZE " + ", ".join(map(conn.dialect.identifier_preparer.format_table, tables)))


def _insert(conn: Connection, table: Table, columns: list[str]) -> str:
    """For values as the driver holds them. Every name is the schema's own: the archive has been checked for that."""
    quote, mark = conn.dialect.identifier_preparer.quote, "?" if conn.dialect.paramstyle == "qmark" else "%s"
    names, marks = ", ".join(map(quote, columns)), ", ".join([mark] * len(columns))
    return f"INSERT INTO {quote(table.name)} ({names}) VALUES ({marks})" + " ON CONFLICT DO NOTHING" * (
        table in _MERGED
    )


def _erase_again(conn: Connection) -> tuple[int, int]:
    report_erasure.erase_again(conn)
    erase.erase_proposals_again(conn)
    erased = select(*entries.c["org_id", "id", "space_id", "kind", "conversation_id"]).join_from(
        erasures, entries, and_(entries.c.org_id == erasures.c.org_id, entries.c.id == erasures.c.entry_id)
    )
    count = 0
    for org_id in conn.scalars(erased.with_only_columns(entries.c.org_id).distinct()).all():
        rows = conn.execute(erased.where(erasures.c.org_id == org_id)).all()
        count += len(rows)
        operator = operator_in(conn, org_id)
        identify(conn, operator, create=True)
        for some in chunks([row.id for row in rows]):  # Erasing records them anew.
            conn.execute(erasures.delete().where(erasures.c.org_id == org_id, erasures.c.entry_id.in_(some)))
        # The whole of erasure, so that summaries and proposals which repeat the text go too. Its blocks were kept.
        erase.erase_rows(conn, replace(resolve(conn, operator), person_id=None), rows, block=False)
        drop_empty_conversations(conn, org_id, rows)
    same = and_(principals.c.org_id == erased_people.c.org_id, principals.c.id == erased_people.c.erased_id)
    people = conn.execute(select(principals.c.org_id, principals.c.id).join_from(erased_people, principals, same)).all()
    for org_id, person_id in people:
        remove_person(conn, org_id, person_id)
    return count, len(people)


def _announce(conn: Connection, before: _Before) -> None:
    """Move every counter past any value that it has had, so that no server trusts what it holds in memory."""
    conn.execute(organizations.update().values(epoch=max(before.epoch + 1, time.time_ns() // 1_000)))
    seq = spaces.c.seq + before.seq + 1
    generation = spaces.c.generation + before.generation + 1
    conn.execute(spaces.update().values(seq=seq, outline_seq=seq, generation=generation))
    conn.execute(jobs.update().filter_by(state="running").values(state="queued", lease=None, attempts=0, run_at=now()))
    if before.encoder not in (None, conn.scalar(_ENCODER)):
        conn.execute(store_facts.delete().filter_by(name="encoder"))
        conn.execute(store_facts.insert().values(name="encoder", value=before.encoder))
        for space in conn.execute(select(spaces.c.org_id, spaces.c.id).where(spaces.c.last_passage > 0)).all():
            queue_encoding(conn, space.org_id, space.id)
    for org_id in conn.scalars(select(organizations.c.id)).all():
        conn.execute(audit.insert().values(org_id=org_id, id=new_id(), at=now(), action="store.restore"))
