"""Connections and transactions. What differs by database is in `sqlite` and `postgres`."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError, IntegrityError, ProgrammingError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from wellkept.types.errors import Unavailable

Item = TypeVar("Item")

ENGINE_OPTIONS: dict[str, Any] = {
    # Parameters are users' text, which must not reach logs through an error message.
    "hide_parameters": True,
    "json_serializer": partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
}


def chunks(items: Sequence[Item], size: int = 500) -> Iterator[Sequence[Item]]:
    """Slices that are small enough for one IN list."""
    return (items[start : start + size] for start in range(0, len(items), size))


class Database(ABC):
    def __init__(self, engine: Engine, location: str) -> None:
        self.engine = engine
        self.location = location
        """The path or URL, with no password."""
        self.closed = False

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._connect() as conn:
            self._begin(conn, write=False)
            yield conn

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that is durable once the block ends. Lock the rows that it decides on."""
        with self._turn_to_write(), self._connect() as conn:
            self._begin(conn, write=True)
            yield conn
            conn.commit()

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
    def _begin(self, conn: Connection, *, write: bool) -> None: ...

    def _turn_to_write(self) -> AbstractContextManager[object]:
        return nullcontext()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        if self.closed:
            raise Unavailable("This store is closed. Open it again with wellkept.open().")
        try:
            with self.engine.connect() as conn:
                yield conn
        except (IntegrityError, ProgrammingError):
            raise  # These are faults in our own statements, not outages.
        except (DBAPIError, PoolTimeout) as error:
            cause = str(getattr(error, "orig", "every connection is busy")).strip().partition("\n")[0]
            raise Unavailable(
                f"The store at {self.location} can't be used: {cause}. Check it and try again."
            ) from error
