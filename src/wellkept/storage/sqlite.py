"""The default store: one SQLite file that several processes share."""

import os
import sqlite3
import threading
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from sqlalchemy import Connection, QueuePool, create_engine

from wellkept.storage.database import ENGINE_OPTIONS, Database
from wellkept.types.errors import Unavailable
from wellkept.types.limits import MIB

_BUSY_SECONDS = 120
# Rewriting a file of this size takes a fraction of a second. Larger ones are rewritten by a job.
_QUICK_REWRITE = 64 * MIB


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
        with self._writer, self._connect() as conn:
            if rewrite:
                conn.exec_driver_sql("VACUUM")
            busy = conn.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        return rewrite and not busy

    def _begin_reading(self) -> str:
        return "BEGIN"

    def _begin_writing(self, org: str | None, exclusive: bool) -> str:
        return "BEGIN IMMEDIATE"  # A reader that upgrades would fail instead of waiting.

    def _turn_to_write(self) -> AbstractContextManager[object]:
        return self._writer

    def _open(self) -> sqlite3.Connection:
        conn = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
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
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
