"""Finds the likely passages in one lane of a large space, through the indexes."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from operator import itemgetter

import numpy as np
from sqlalchemy import Connection

from wellkept.access.view import View
from wellkept.search.encoder import quantized
from wellkept.search.postgres.census import Census, Counts, Ungraphed
from wellkept.search.postgres.fetch import Fetch, Found, WholeFetch
from wellkept.search.postgres.pool import Pool, unpack
from wellkept.search.postgres.spaces import WHOLE, FilledSpace
from wellkept.search.postgres.statements import LaneStatements
from wellkept.search.query import Query, rarity
from wellkept.search.selection import Selection
from wellkept.storage.postgres_setup import coded_signs, salted_words, signs_of
from wellkept.storage.prepared import Request
from wellkept.types.recent import Recent

_SURELY_MORE = 1.5
"""A period's passages are only estimated, so they must seem this many times too many."""
_PROBED_TERMS, _JOINED_TERMS, _SETS = 64, 6, 4
# Salted terms differ from space to space, so they must not break ties.
_FIRST = itemgetter(0)
_Place = tuple[str, str, int]
_RARE = 2
"""A term is rare if its passages are at most this many times the seeds."""


class Lane:
    def __init__(
        self, view: View, selection: Selection, space_id: str, lane: int, encoder_tag: int, censuses: Recent
    ) -> None:
        self._place, self._censuses = (view.org_id, space_id, lane), censuses
        timeless = selection.timeless
        self._period = None if timeless is selection else selection
        self._sql = LaneStatements(view, selection, space_id, lane, encoder_tag)
        self._timeless_sql = partial(LaneStatements, view, timeless, space_id, lane, encoder_tag)
        # Actors with the same grants share their counts.
        openings = tuple(opening for opening in view.openings if opening.space_id == space_id)
        self._key = (self._place, openings, replace(timeless, space_id=None))

    def fetch(self, conn: Connection, space: FilledSpace, query: Query, count: int) -> Fetch:
        if fetch := self.fetch_if_counted(space, query, count):
            return fetch
        key = (self._key, space.generation)
        census: Census | None = self._censuses.get(key)
        if census is None or self._period:
            few = WholeFetch(Request(self._sql.whole, most=WHOLE + 1), query)
            if few.found(conn).total <= WHOLE:
                return few
        # They are many. A census that finds few of them was taken before this period filled.
        if census is None or census.is_stale(space.last_passage) or census.counts([], self._period).total < WHOLE / 2:
            (counted,), ungraphed = self._timeless_sql().census.rows(conn), self._sql.ungraphed.rows(conn)
            census = Census(counted, ungraphed, space.last_passage)
            self._censuses.put(key, census if census.total > WHOLE else None)
        counts = census.counts(query.terms, self._period)
        return _Probing(self._sql, self._place, counts, census.ungraphed, query, count)

    def fetch_if_counted(self, space: FilledSpace, query: Query, count: int) -> Fetch | None:
        """None unless the passages are known to be too many to fetch whole."""
        census: Census | None = self._censuses.get((self._key, space.generation))
        if census is None or census.is_stale(space.last_passage):
            return None
        counts = census.counts(query.terms, self._period)
        if self._period and counts.total < _SURELY_MORE * WHOLE:
            return None
        return _Probing(self._sql, self._place, counts, census.ungraphed, query, count)


class _Probing(Fetch):
    def __init__(
        self, sql: LaneStatements, place: _Place, counts: Counts, ungraphed: Ungraphed, query: Query, count: int
    ) -> None:
        self._sql, self._place, self._query, self._count = sql, place, query, count
        self._ungraphed = ungraphed
        self._total, self._unencoded, self._estimates = max(counts.total, WHOLE), counts.unencoded, counts.estimates
        sets = _probes(salted_words(*place, query.terms), self._estimates.tolist(), self._total, count)
        probes, limits = _array(f'"{_array(words)}"' for words, _ in sets), _array(most for _, most in sets)
        self.by_words = Request(sql.by_words, probes=probes, limits=limits, counted=0 if query.degraded else WHOLE)

    @cached_property
    def by_meaning(self) -> Request | None:
        if not self._query.trust:
            return None
        distances = self._ungraphed.least_distances(self._signs)
        return Request(self._sql.by_graph, signs=self._coded_signs(), distances=distances, most=self._count)

    def found(self, conn: Connection) -> Found:
        (by_words,) = self.by_words.rows(conn)
        pool, each = unpack(by_words, self._query).distinct(), _RARE * self._count
        # The pool has every passage of a rare term, so there the count is exact.
        exact = (self._estimates <= each) & (pool.frequencies < each)
        frequencies = np.where(exact, pool.frequencies, np.maximum(self._estimates, pool.frequencies))
        total = max(self._total, len(pool.ids) + 1)
        unencoded = by_words[3] if by_words[3] < WHOLE else max(by_words[3], self._unencoded)
        return Found(pool, total, np.minimum(frequencies, total), unencoded)

    def nearest(self, conn: Connection) -> Pool | None:
        if self.by_meaning is None:
            return None
        (row,) = self.by_meaning.rows(conn)
        if row[3] < self._count:  # The graph's search gave up.
            (row,) = self._sql.by_scan.rows(conn, signs=self._coded_signs(), most=self._count)
        return unpack(row, self._query)

    @cached_property
    def _signs(self) -> bytes:
        return signs_of(quantized(self._query.focus(rarity(self._estimates, self._total))))

    def _coded_signs(self) -> str:
        return coded_signs(*self._place, self._sql.encoder_tag, self._signs)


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
