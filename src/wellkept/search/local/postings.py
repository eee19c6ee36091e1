"""An inverted index that grows cheaply: sorted segments, merged when they come to a similar size."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int32]


@dataclass(frozen=True)
class _Segment:
    terms: NDArray[np.uint32]
    rows: Rows
    counts: NDArray[np.uint8]


class Postings:
    def __init__(self) -> None:
        self._segments: list[_Segment] = []

    @property
    def nbytes(self) -> int:
        return sum(9 * len(segment.terms) for segment in self._segments)

    def add(self, terms: NDArray[np.uint32], rows: NDArray[np.int64]) -> None:
        """One pair for each occurrence of a term in a row."""
        pairs, counts = np.unique(terms.astype(np.uint64) << np.uint64(32) | rows.astype(np.uint64), return_counts=True)
        segment = _Segment(
            (pairs >> np.uint64(32)).astype(np.uint32), pairs.astype(np.int32), np.minimum(counts, 255).astype(np.uint8)
        )
        while self._segments and len(self._segments[-1].terms) <= 2 * len(segment.terms):
            segment = _merge(self._segments.pop(), segment)
        self._segments.append(segment)

    def find(self, terms: NDArray[np.uint32]) -> tuple[NDArray[np.intp], Rows, NDArray[np.uint8]]:
        """Every posting of these terms: which term it is, its row, and its count."""
        which, rows, counts = [np.empty(0, np.intp)], [np.empty(0, np.int32)], [np.empty(0, np.uint8)]
        for segment in self._segments:
            starts, ends = segment.terms.searchsorted(terms), segment.terms.searchsorted(terms, side="right")
            which.append(np.arange(len(terms)).repeat(ends - starts))
            for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
                if end > start:
                    rows.append(segment.rows[start:end])
                    counts.append(segment.counts[start:end])
        return np.concatenate(which), np.concatenate(rows), np.concatenate(counts)


def _merge(older: _Segment, newer: _Segment) -> _Segment:
    terms = np.concatenate([older.terms, newer.terms])
    order = terms.argsort(kind="stable")
    return _Segment(
        terms[order],
        np.concatenate([older.rows, newer.rows])[order],
        np.concatenate([older.counts, newer.counts])[order],
    )
