"""Writes one moment of a whole store to a file, while others go on using it."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import JSON, BigInteger, Connection, Table, Text, cast, select, type_coerce

from wellkept.maintenance.archive import Row, stored_type, write_archive
from wellkept.storage.database import Database
from wellkept.storage.schema import whole_schema
from wellkept.storage.schema.access import organizations
from wellkept.types.errors import Conflict, Invalid, Unavailable
from wellkept.types.ids import now
from wellkept.types.maintenance import Backup

# Few, because one row may hold a whole document.
_ROWS_AT_ONCE = 64


def back_up(database: Database, path: str | os.PathLike[str]) -> Backup:
    """The file appears only once it is whole and on disk. Only its owner can read it."""
    target = Path(path).expanduser()
    if target.exists():
        raise Conflict(f"{target} already exists, and a backup never replaces a file. Choose a new name.")
    try:
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=".wellkept-", suffix=".partial")
        try:
            with os.fdopen(descriptor, "wb") as file, database.read() as conn:
                if conn.scalar(select(organizations.c.id).limit(1)) is None:
                    raise Invalid(f"The store at {database.location} has never been used. Check that it is the one.")
                manifest = write_archive(file, now(), ((t, _rows(conn, t)) for t in whole_schema().sorted_tables))
                file.flush()
                os.fsync(descriptor)
            Path(name).replace(target)
            _sync_folder(target.parent)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise Unavailable(f"{target} can't be written: {error.strerror}. No backup was made.") from error
    rows = {name: listed.rows for name, listed in manifest.tables.items()}
    return Backup(str(target), manifest.taken_at, rows["entries"], sum(rows.values()), target.stat().st_size)


def _rows(conn: Connection, table: Table) -> Iterator[Row]:
    stored = [
        cast(column, Text)
        if isinstance(column.type, JSON)
        else type_coerce(column, BigInteger)
        if stored_type(column) is int
        else column
        for column in table.c
    ]
    with conn.execute(select(*stored).execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
        yield from map(tuple, rows)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
