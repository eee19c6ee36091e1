"""Connections and transactions. What differs by database is in `sqlite` and `postgres`."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeVar, cast

from sqlalchemy import Connection, Engine, QueuePool
from sqlalchemy.exc import DBAPIError, IntegrityError, ProgrammingError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from wellkept.types.errors import Error, Unavailable

Item = TypeVar("Item")

ENGINE_OPTIONS: dict[str, Any] = {
    # Parameters are users' text, which must not reach logs through an error message.
    "hide_parameters": True,
    "json_serializer": json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode,
}


def chunks(items: Sequence[Item], size: int = 500) -> Iterator[Sequence[Item]]:
    """Slices that are small enough for one IN list."""
    return (items[start : start + size] for start in range(0, len(items), size))


def run_directly(conn: Connection, sql: str, arguments: Sequence[Any] = ()) -> Sequence[Any]:
    """On the driver, which is several times quicker for a short statement. It fails as SQLAlchemy would."""
    driver: Any = conn.connection.dbapi_connection
    try:
        if conn.dialect.name == "sqlite":
            rows: Sequence[Any] = driver.execute(sql, arguments).fetchall()
            return rows
        cursor = send_directly(conn, sql, arguments)
        return [] if cursor.rownumber is None else cursor.fetchall()
    except conn.dialect.loaded_dbapi.Error as error:
        raise translated(conn, error, sql) from error


def send_directly(conn: Connection, sql: str, arguments: Sequence[Any] = ()) -> Any:
    """Returns psycopg's cursor. In a pipeline, this doesn't wait for the answer."""
    library: Any = conn.dialect.loaded_dbapi
    # As text, vectors would come in hexadecimal, which is slow to decode. Only text allows several statements.
    return library.RawCursor(conn.connection.dbapi_connection).execute(sql, arguments or None, binary=bool(arguments))


def translated(conn: Connection, error: Any, sql: str) -> Exception:
    """The driver's error as SQLAlchemy's. A lost connection leaves the pool."""
    dialect = conn.dialect
    if lost := dialect.is_disconnect(error, conn.connection.dbapi_connection, None):
        conn.invalidate(error)
    wrapped: Exception = DBAPIError.instance(sql, None, error, dialect.loaded_dbapi.Error, connection_invalidated=lost)
    return wrapped


class Deadlock(Unavailable):
    """The database undid this transaction so that another could go on. It is safe to run it again."""


class Database(ABC):
    def __init__(self, engine: Engine, location: str) -> None:
        self.engine = engine
        self.location = location
        """The path or URL, with no password."""
        self.closed = False

    def read(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one moment of the store."""
        return self._transaction(self._begin_reading())

    @contextmanager
    def write(self, org: str | None = None, *, exclusive: bool = False) -> Iterator[Connection]:
        """A transaction that is durable once the block ends. Lock the rows that it decides on.

        An `exclusive` one needs no row locks: it runs alone among the writers that name the same `org` label, or
        with no label, alone in the whole store.
        """
        with self._turn_to_write(), self._transaction(self._begin_writing(org, exclusive)) as conn:
            yield conn

    @abstractmethod
    def lock(self, conn: Connection, name: str) -> None:
        """Hold a named lock until this write transaction ends, for decisions that have no row to lock yet."""

    @abstractmethod
    def scrub(self, *, thorough: bool) -> bool:
        """Clear deleted rows from the files. Returns False if a thorough pass is still needed."""

    def close(self) -> None:
        self.closed = True
        self.engine.dispose()

    @abstractmethod
    def _begin_reading(self) -> str: ...

    @abstractmethod
    def _begin_writing(self, org: str | None, exclusive: bool) -> str: ...

    def _turn_to_write(self) -> AbstractContextManager[object]:
        return nullcontext()

    def _explain(self, error: DBAPIError) -> Error:
        cause = str(error.orig).strip().partition("\n")[0]
        return Unavailable(f"The store at {self.location} can't be used: {cause}. Check it and try again.")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._connect() as conn:
            self._begin(conn, begin)
            yield conn
            conn.commit()  # After reading too: a rollback makes psycopg drop its prepared statements.

    def _begin(self, conn: Connection, begin: str) -> None:
        # Connections may have been lost while they lay in the pool. Nothing has happened yet, so take the next.
        for spare in reversed(range(cast(QueuePool, self.engine.pool).size() + 1)):
            try:
                run_directly(conn, begin)
                break
            except DBAPIError as error:
                if not (error.connection_invalidated and spare):
                    raise
        conn.begin()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        if self.closed:
            raise Unavailable("This store is closed. Open it again with wellkept.open().")
        try:
            with self.engine.connect() as conn:
                yield conn
        except PoolTimeout as error:
            raise Unavailable(f"Every connection to the store at {self.location} is busy. Try again.") from error
        except DBAPIError as error:
            if self._is_our_fault(error):
                raise
            raise self._explain(error) from error

    def _is_our_fault(self, error: DBAPIError) -> bool:
        """A fault in one of our own statements must not pass for an outage."""
        return isinstance(error, IntegrityError | ProgrammingError)
