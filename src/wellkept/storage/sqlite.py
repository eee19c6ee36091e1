"""The default store: one SQLite file that several processes share."""

import os
import sqlite3
import threading
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

from sqlalchemy import Connection, QueuePool, create_engine

from wellkept.storage.database import ENGINE_OPTIONS, Database
from wellkept.types.errors import Unavailable
from wellkept.types.limits import MIB

_BUSY_SECONDS = 120
_SCRUB_WAIT_SECONDS = 2
# Rewriting a file of this size takes a fraction of a second. Larger ones are rewritten by a job.
_QUICK_REWRITE = 64 * MIB


class _Connection(sqlite3.Connection):
    """Ends its statements with its transaction. One that is left half read would pin an old state of the store."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()

    def cursor(self, factory: Any = sqlite3.Cursor) -> Any:
        self._cursors.add(cursor := super().cursor(factory))
        return cursor

    def commit(self) -> None:
        self._close_cursors()
        super().commit()

    def rollback(self) -> None:
        self._close_cursors()
        super().rollback()

    def _close_cursors(self) -> None:
        for cursor in list(self._cursors):
            cursor.close()
        self._cursors.clear()


class SqliteDatabase(Database):
    def __init__(self, path: Path) -> None:
        self.path = path
        # Threads queue here rather than in SQLite's busy handler, which sleeps.
        self._writer = threading.Lock()
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Only a new file is opened here: closing any descriptor of a database drops this process's locks on it.
            with suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except OSError as error:
            raise Unavailable(
                f"The store at {path} can't be created: {error.strerror}. Choose another path."
            ) from error
        engine = create_engine(
            "sqlite://", creator=self._open, poolclass=QueuePool, max_overflow=-1, pool_use_lifo=True, **ENGINE_OPTIONS
        )
        super().__init__(engine, str(path))

    def lock(self, conn: Connection, name: str) -> None:
        """A write transaction already has the whole file to itself."""

    def scrub(self, *, thorough: bool) -> bool:
        # secure_delete zeroes deleted cells, but not the copies that splitting a page left behind. VACUUM does.
        rewrite = thorough or self.path.stat().st_size <= _QUICK_REWRITE
        try:
            with self._writer, self._connect() as conn:
                # Emptying the log keeps writers out while it waits for readers, and a backup reads for a long time.
                conn.exec_driver_sql(f"PRAGMA busy_timeout = {_SCRUB_WAIT_SECONDS * 1000}")
                try:
                    # While a reader pins the log, each rewrite would only add a copy of the store to it.
                    if not (_empty_log(conn) and rewrite):
                        return False
                    conn.exec_driver_sql("VACUUM")
                    return _empty_log(conn)
                finally:
                    conn.exec_driver_sql(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")
        except Unavailable as error:
            if thorough and not _is_busy(getattr(error.__cause__, "orig", None)):
                raise
            return False

    def _begin_reading(self) -> str:
        return "BEGIN"

    def _begin_writing(self, org: str | None, exclusive: bool) -> str:
        return "BEGIN IMMEDIATE"  # A reader that upgrades would fail instead of waiting.

    def _turn_to_write(self) -> AbstractContextManager[object]:
        return self._writer

    def _open(self) -> sqlite3.Connection:
        conn = sqlite3.connect(
            self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, factory=_Connection
        )
        _use_wal(conn)
        for pragma in ("synchronous=FULL", "secure_delete=ON", "foreign_keys=ON", "cache_size=-32768"):
            conn.execute(f"PRAGMA {pragma}")
        return conn


def _use_wal(conn: sqlite3.Connection) -> None:
    # Changing the journal mode ignores the busy timeout, and new processes race to do it.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            conn.execute("PRAGMA journal_mode=WAL")
            return
        except sqlite3.OperationalError as error:
            if not _is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _empty_log(conn: Connection) -> bool:
    return not conn.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()


def _is_busy(error: object) -> bool:
    return isinstance(error, sqlite3.OperationalError) and error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
