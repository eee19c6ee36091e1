"""One part of the first stage's work: what it asks of the database, and what it makes of the answers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from wellkept.search.postgres.pool import Pool, unpack
from wellkept.search.query import Query
from wellkept.storage.prepared import Prepared, Request


class FilledSpace(NamedTuple):
    id: str
    last_passage: int
    generation: int
    seq: int


@dataclass(frozen=True)
class Found:
    """A pool, and the passages that it stands for."""

    pool: Pool
    total: int
    frequencies: NDArray[np.int64]
    unencoded: int

    @classmethod
    def whole(cls, pool: Pool) -> "Found":
        return cls(pool, len(pool.ids), pool.frequencies, len(pool.ids) - int(pool.encoded.sum()))


class Fetch(ABC):
    by_words: Request | None = None
    """This can be sent before the query is encoded."""

    @property
    def by_meaning(self) -> Request | None:
        """Ask for this only afterwards."""
        return None

    @abstractmethod
    def finish(self, conn: Connection) -> Found:
        """Runs whatever was not sent ahead."""


class WholeFetch(Fetch):
    def __init__(self, everything: Prepared, query: Query) -> None:
        self.by_words: Request = Request(everything)
        self._query = query

    def finish(self, conn: Connection) -> Found:
        return Found.whole(unpack(self.by_words.rows(conn), self._query))
