"""Finds the likely passages in one lane of a large space, through the indexes."""

import time
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.search.postgres.pool import Pool, unpack
from wellkept.search.postgres.statements import LaneStatements
from wellkept.search.query import Query
from wellkept.search.selection import Selection
from wellkept.storage.postgres_setup import salted_words, signs_of
from wellkept.types.recent import Recent

WHOLE = 2_000
"""Up to this many visible passages are fetched and scored one by one, exactly as on SQLite."""
_COUNTED = 5_000
_PROBED_TERMS = 24
_REMEMBERED_TERMS = 20_000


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


@dataclass(frozen=True)
class _Census:
    """Counts that are slow to take and slow to change. They weigh terms, and never decide what is visible."""

    total: int
    unencoded: int
    until: float
    common: dict[int, int] = field(default_factory=dict)
    """How many passages hold each term that was found to be common."""


class Lane:
    def __init__(
        self, view: View, selection: Selection, space_id: str, lane: int, encoder_tag: int, censuses: Recent
    ) -> None:
        self._place = (view.org_id, space_id, lane)
        self._encoder_tag = encoder_tag
        self._sql = LaneStatements(view, selection, space_id, lane, encoder_tag)
        self._censuses = censuses
        # Actors with the same grants share their counts.
        openings = tuple(opening for opening in view.openings if opening.space_id == space_id)
        self._key = (self._place, openings, replace(selection, space_id=None))

    def find(self, conn: Connection, generation: int, query: Query, count: int) -> Found:
        census: _Census | None = self._censuses.get((self._key, generation))
        if census is None or census.until < time.monotonic():
            if census is None:
                pool = unpack(conn.execute(self._sql.whole, {"most": WHOLE + 1}).one(), query)
                if len(pool.ids) <= WHOLE:
                    return Found.whole(pool)
            total, unencoded = conn.execute(self._sql.census).one()
            # Counting costs in proportion to the size, so it is repeated as much less often.
            census = _Census(total, unencoded, time.monotonic() + total / 500)
            self._censuses.put((self._key, generation), census if total > WHOLE else None)
        frequencies = self._frequencies(conn, census, query)
        pool = self._pool(conn, query, frequencies, count)
        frequencies = np.maximum(frequencies, pool.frequencies)
        total = max(census.total, len(pool.ids) + 1, int(frequencies.max(initial=0)))
        return Found(pool, total, frequencies, self._unencoded(conn, census) if query.encoding else 0)

    def _frequencies(self, conn: Connection, census: _Census, query: Query) -> NDArray[np.int64]:
        counts = dict.fromkeys(query.terms, 0) | {t: n for t in query.terms if (n := census.common.get(t))}
        if unknown := [term for term, count in counts.items() if not count]:
            terms = dict(zip(self._probes([[term] for term in unknown]), unknown, strict=True))
            for probe, count in conn.execute(self._sql.frequencies, {"probes": list(terms), "each": _COUNTED}):
                counts[terms[probe]] = count
                if count > 16 and len(census.common) < _REMEMBERED_TERMS:
                    census.common[terms[probe]] = count
        return np.array(list(counts.values()), np.int64)

    def _pool(self, conn: Connection, query: Query, frequencies: NDArray[np.int64], count: int) -> Pool:
        held = sorted((n, term) for n, term in zip(frequencies.tolist(), query.terms, strict=True) if n)
        values = {"probes": self._probes(_word_sets(held[:_PROBED_TERMS], 2 * count)), "each": 2 * count, "most": count}
        if query.encoding is None or not query.trust:
            return unpack(conn.execute(self._sql.by_words, values).one(), query).distinct()
        values["signs"] = signs_of(*self._place, self._encoder_tag, query.encoding.vector)
        row = conn.execute(self._sql.by_words_and_graph, values).one()
        if row[-1] < count:
            row = conn.execute(self._sql.by_words_and_scan, values).one()
        return unpack(row, query).distinct()

    def _unencoded(self, conn: Connection, census: _Census) -> int:
        counted: int = conn.execute(self._sql.unencoded, {"most": WHOLE}).scalar_one()
        return counted if counted < WHOLE else max(counted, census.unencoded)

    def _probes(self, sets: list[list[int]]) -> list[str]:
        return ["{" + ",".join(map(str, salted_words(*self._place, terms))) + "}" for terms in sets]


def _word_sets(held: list[tuple[int, int]], each: int) -> list[list[int]]:
    """Which sets of terms to look up, given (frequency, term) from the rarest on.

    A rare term brings all its passages. Common ones bring those that hold several of them.
    """
    rare = [term for frequency, term in held if frequency <= each]
    common = [term for frequency, term in held if frequency > each]
    sets = [[term] for term in rare]
    if len(common) > 2:
        sets += [common[:5], [common[0], common[2]], common[1:3]]
    if len(common) > 1:
        sets.append(common[:2])
    if common and (len(common) == 1 or not rare):
        sets.append(common[:1])
    return sets
