"""What the first stage asks of the database, in two steps: first what needs no vector, and then what does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from wellkept.search.postgres.pool import Pool, unpack
from wellkept.search.postgres.scoring import Shortlist
from wellkept.search.query import Query, Seeds
from wellkept.storage.prepared import Request


@dataclass(frozen=True)
class Found:
    """A pool, and the passages that it stands for."""

    pool: Pool
    total: int
    frequencies: NDArray[np.int64]
    unencoded: int


class Fetch(ABC):
    """For some small spaces, or for one lane of a large one."""

    by_words: Request

    @property
    def by_meaning(self) -> Request | None:
        """Ask for this only once the query is encoded."""
        return None

    @abstractmethod
    def found(self, conn: Connection) -> Found: ...

    def nearest(self, conn: Connection) -> Pool | None:
        return None


class WholeFetch(Fetch):
    def __init__(self, everything: Request, query: Query) -> None:
        self.by_words, self._query = everything, query
        self._pool: Pool | None = None

    def found(self, conn: Connection) -> Found:
        pool = self._pool = self._pool or unpack(self.by_words.rows(conn)[0], self._query)
        return Found(pool, len(pool.ids), pool.frequencies, len(pool.ids) - int(pool.encoded.sum()))


class Gathering:
    """Each step runs the requests that were not sent ahead."""

    def __init__(self, fetches: Sequence[Fetch], query: Query, count: int) -> None:
        self.fetches, self._query, self._count = fetches, query, count
        self._by_words: tuple[Shortlist, Seeds] | None = None

    def score_words(self, conn: Connection) -> tuple[Shortlist, Seeds]:
        """The seeds have their counts, and no places yet."""
        if self._by_words is None:
            found = [fetch.found(conn) for fetch in self.fetches]
            total, frequencies = sum(each.total for each in found), reduce(add, [each.frequencies for each in found])
            shortlist = Shortlist(self._query, self._count, total, frequencies)
            shortlist.add(Pool.joined([each.pool for each in found]))
            self._by_words = shortlist, Seeds([], sum(each.unencoded for each in found), total, frequencies.tolist())
        return self._by_words

    def seeds(self, conn: Connection) -> Seeds:
        if not self.fetches:
            return Seeds([])
        shortlist, counts = self.score_words(conn)
        for fetch in self.fetches:
            if (pool := fetch.nearest(conn)) is not None:
                shortlist.add(pool)
        return Seeds(shortlist.places(), counts.unencoded, counts.total, counts.frequencies)
