"""An inverted index that grows cheaply: sorted segments, merged when they come to a similar size."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int32]

# Merging needs several times a segment's size in working memory, so large ones are left alone.
_LARGEST_MERGED = 1_500_000
_NO_ROWS, _NO_COUNTS = np.empty(0, np.int32), np.empty(0, np.uint8)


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
        while self._segments and len(self._segments[-1].terms) <= min(2 * len(segment.terms), _LARGEST_MERGED):
            segment = _merge(self._segments.pop(), segment)
        self._segments.append(segment)

    def find(self, terms: NDArray[np.uint32]) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.uint8]]:
        """How many postings each term has, and then the row and the count of each posting, term by term."""
        spans = [
            (segment, segment.terms.searchsorted(terms).tolist(), segment.terms.searchsorted(terms, "right").tolist())
            for segment in self._segments
        ]
        sizes, rows, counts = [0] * len(terms), [_NO_ROWS], [_NO_COUNTS]
        for number in range(len(terms)):
            for segment, starts, ends in spans:
                if (end := ends[number]) > (start := starts[number]):
                    sizes[number] += end - start
                    rows.append(segment.rows[start:end])
                    counts.append(segment.counts[start:end])
        return np.array(sizes, np.intp), np.concatenate(rows, dtype=np.intp), np.concatenate(counts)


def _merge(older: _Segment, newer: _Segment) -> _Segment:
    terms = np.concatenate([older.terms, newer.terms])
    order = terms.argsort(kind="stable")
    return _Segment(
        terms[order],
        np.concatenate([older.rows, newer.rows])[order],
        np.concatenate([older.counts, newer.counts])[order],
    )
