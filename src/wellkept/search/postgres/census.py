"""Counts that are slow to take and slow to change. They weigh terms, and never decide what is visible."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wellkept.search.postgres.statements import SAMPLED
from wellkept.search.selection import Selection
from wellkept.storage.postgres_setup import UNGRAPHED

_PASSAGES_A_SECOND = 200
_HEADER = np.dtype([("moment", ">i8"), ("term_bytes", ">i4")])


class Counts(NamedTuple):
    total: int
    unencoded: int
    estimates: NDArray[np.int64]
    """How many passages hold each of a query's terms."""


class Ungraphed:
    """The signs of the few passages that the graph leaves out. They never change, and spare reading each row."""

    def __init__(self, rows: Sequence[Any]) -> None:
        width = len(rows[0][1]) if rows else 0
        alike = [row for row in rows if len(row[1]) == width]  # An endpoint may change its model's size.
        self._ids = np.array([row[0] for row in alike], np.intp)
        self._signs = np.frombuffer(b"".join(row[1] for row in alike), np.uint8).reshape(len(alike), width)

    def least_distances(self, signs: bytes) -> bytes:
        """By id. Of a passage that was encoded since, nothing is known, so it may be at no distance."""
        distances = np.zeros(UNGRAPHED + 1, np.uint8)
        if len(signs) == self._signs.shape[1]:
            differing = np.bitwise_count(self._signs ^ np.frombuffer(signs, np.uint8)).sum(axis=1)
            distances[self._ids] = np.minimum(differing, 255)
        return distances.tobytes()


class Census:
    """Its sample keeps each passage's date, so that one census serves searches of any period."""

    def __init__(self, row: Sequence[Any], ungraphed: Sequence[Any], last_passage: int) -> None:
        self.total, self._unencoded, headers, terms = row
        header = np.frombuffer(headers or b"", _HEADER)
        self._moments = header["moment"].astype(np.int64)
        holders = np.arange(len(header)).repeat(header["term_bytes"] // 4)
        pairs = np.sort(np.frombuffer(terms or b"", "<u4").astype(np.int64) << 31 | holders)
        pairs = pairs[np.diff(pairs, prepend=-1) != 0]
        self._terms, self._holders = (pairs >> 31).astype(np.uint32), (pairs & (2**31 - 1)).astype(np.int32)
        self.ungraphed = Ungraphed(ungraphed)
        # Counting costs in proportion to the size, so it is repeated as much less often.
        self._until = time.monotonic() + self.total / _PASSAGES_A_SECOND
        self._last_passage = last_passage

    def is_stale(self, last_passage: int) -> bool:
        return bool(time.monotonic() > self._until or last_passage > self._last_passage + self.total // 4)

    def counts(self, terms: list[int], period: Selection | None) -> Counts:
        wanted = np.array(terms, np.uint32)
        starts, ends = self._terms.searchsorted(wanted), self._terms.searchsorted(wanted, side="right")
        if period is None:
            return Counts(self.total, self._unencoded, (ends - starts) * SAMPLED)
        inside = period.covers(self._moments)
        holding = [np.count_nonzero(inside[self._holders[start:end]]) for start, end in zip(starts, ends, strict=True)]
        share = np.count_nonzero(inside) / max(len(inside), 1)
        return Counts(int(self.total * share), int(self._unencoded * share), np.array(holding, np.int64) * SAMPLED)
