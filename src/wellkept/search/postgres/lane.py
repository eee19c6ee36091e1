"""Finds the likely passages in one lane of a large space, through the indexes."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.search.encoder import quantized
from wellkept.search.postgres.fetch import Fetch, Found, WholeFetch
from wellkept.search.postgres.pool import Pool, unpack
from wellkept.search.postgres.spaces import WHOLE, FilledSpace
from wellkept.search.postgres.statements import SAMPLED, LaneStatements
from wellkept.search.query import Query, rarity
from wellkept.search.selection import Selection
from wellkept.storage.postgres_setup import salted_words, signs_of
from wellkept.storage.prepared import Request
from wellkept.types.recent import Recent

_PASSAGES_A_SECOND = 200
_PROBED_TERMS, _JOINED_TERMS, _SETS = 64, 6, 4
# Salted terms differ from space to space, so they must not break ties.
_FIRST = itemgetter(0)
_Place = tuple[str, str, int]
_RARE = 2
"""A term is rare if its passages are at most this many times the seeds."""


@dataclass(frozen=True)
class _Census:
    """Counts that are slow to take and slow to change. They weigh terms, and never decide what is visible."""

    total: int
    unencoded: int
    terms: NDArray[np.uint32]
    frequencies: NDArray[np.int64]
    until: float
    last_passage: int

    @classmethod
    def of(cls, total: int, unencoded: int, sample: bytes | None, last_passage: int) -> "_Census":
        held = np.frombuffer(sample or bytes(4), "<u4")
        pairs = np.sort(held.astype(np.int64) << 31 | (held == 0).cumsum())
        terms, counts = np.unique(pairs[np.diff(pairs, prepend=-1) != 0] >> 31, return_counts=True)
        # Counting costs in proportion to the size, so it is repeated as much less often.
        until = time.monotonic() + total / _PASSAGES_A_SECOND
        return cls(total, unencoded, terms.astype(np.uint32), counts * SAMPLED, until, last_passage)

    def is_stale(self, last_passage: int) -> bool:
        return time.monotonic() > self.until or last_passage > self.last_passage + self.total // 4

    def estimates(self, terms: list[int]) -> NDArray[np.int64]:
        wanted = np.array(terms, np.uint32)
        at = self.terms.searchsorted(wanted).clip(max=len(self.terms) - 1)
        return np.where(self.terms[at] == wanted, self.frequencies[at], 0)


class Lane:
    def __init__(
        self, view: View, selection: Selection, space_id: str, lane: int, encoder_tag: int, censuses: Recent
    ) -> None:
        self._place = (view.org_id, space_id, lane)
        self._sql = LaneStatements(view, selection, space_id, lane, encoder_tag)
        self._censuses = censuses
        # Actors with the same grants share their counts.
        openings = tuple(opening for opening in view.openings if opening.space_id == space_id)
        self._key = (self._place, openings, replace(selection, space_id=None))

    def fetch(self, conn: Connection, space: FilledSpace, query: Query, count: int) -> Fetch:
        if fetch := self.fetch_if_counted(space, query, count):
            return fetch
        key = (self._key, space.generation)
        if self._censuses.get(key) is None:
            few = WholeFetch(Request(self._sql.whole, most=WHOLE + 1), query)
            if few.found(conn).total <= WHOLE:
                return few
        total, unencoded, sample = self._sql.census.rows(conn)[0]
        census = _Census.of(total, unencoded, sample, space.last_passage)
        self._censuses.put(key, census if total > WHOLE else None)
        return _Probing(self._sql, self._place, census, query, count)

    def fetch_if_counted(self, space: FilledSpace, query: Query, count: int) -> Fetch | None:
        census: _Census | None = self._censuses.get((self._key, space.generation))
        if census is None or census.is_stale(space.last_passage):
            return None
        return _Probing(self._sql, self._place, census, query, count)


class _Probing(Fetch):
    def __init__(self, sql: LaneStatements, place: _Place, census: _Census, query: Query, count: int) -> None:
        self._sql, self._place, self._census, self._query, self._count = sql, place, census, query, count
        self._estimates = census.estimates(query.terms)
        sets = _probes(salted_words(*place, query.terms), self._estimates.tolist(), census.total, count)
        probes, limits = _array(f'"{_array(words)}"' for words, _ in sets), _array(most for _, most in sets)
        self.by_words = Request(sql.by_words, probes=probes, limits=limits, counted=0 if query.degraded else WHOLE)

    @cached_property
    def by_meaning(self) -> Request | None:
        return Request(self._sql.by_graph, signs=self._signs, most=self._count) if self._query.trust else None

    def found(self, conn: Connection) -> Found:
        (by_words,) = self.by_words.rows(conn)
        pool, each = unpack(by_words, self._query).distinct(), _RARE * self._count
        # The pool has every passage of a rare term, so there the count is exact.
        exact = (self._estimates <= each) & (pool.frequencies < each)
        frequencies = np.where(exact, pool.frequencies, np.maximum(self._estimates, pool.frequencies))
        total = max(self._census.total, len(pool.ids) + 1)
        unencoded = by_words[3] if by_words[3] < WHOLE else max(by_words[3], self._census.unencoded)
        return Found(pool, total, np.minimum(frequencies, total), unencoded)

    def nearest(self, conn: Connection) -> Pool | None:
        if self.by_meaning is None:
            return None
        (row,) = self.by_meaning.rows(conn)
        if row[3] < self._count:  # The graph's search gave up.
            (row,) = self._sql.by_scan.rows(conn, signs=self._signs, most=self._count)
        return unpack(row, self._query)

    @cached_property
    def _signs(self) -> str:
        vector = quantized(self._query.focus(rarity(self._estimates, self._census.total)))
        return signs_of(*self._place, self._sql.encoder_tag, vector)


def _array(items: Iterable[object]) -> str:
    """PostgreSQL's text for an array, which the driver takes far longer to write."""
    return "{" + ",".join(map(str, items)) + "}"


def _probes(terms: list[int], frequencies: list[int], total: int, count: int) -> list[tuple[list[int], int]]:
    """Sets of terms to look up, each with the most passages to take. A rare term brings all its passages."""
    held = sorted(zip(frequencies, terms, strict=True), key=_FIRST)[:_PROBED_TERMS]
    rare = [([term], _RARE * count) for frequency, term in held if frequency <= _RARE * count]
    return rare + [(joined, count) for joined in _narrow_sets(held[len(rare) :][:_JOINED_TERMS], total, count)]


def _narrow_sets(common: list[tuple[int, int]], total: int, count: int) -> list[list[int]]:
    """The index gives matches in no order, so common terms are joined until about `count` passages should hold them."""
    wide: list[tuple[float, list[int]]] = [(total, [])]
    narrow: list[tuple[float, list[int]]] = []
    for frequency, term in common:
        for size, joined in wide.copy():
            expected = size * frequency / total
            (narrow if expected <= count else wide).append((expected, [*joined, term]))
    sets = [joined for _, joined in sorted(narrow, key=_FIRST, reverse=True)[:_SETS]]
    if common and len(sets) < _SETS:
        sets.append(min(wide[1:], key=_FIRST, default=(0, [common[0][1]]))[1])
    # Words go together more often than chance, and the best match of all should not be lost among the others.
    if len(common) > 2 and (rarest := [term for _, term in common[:4]]) not in sets:
        sets.append(rarest)
    return sets
