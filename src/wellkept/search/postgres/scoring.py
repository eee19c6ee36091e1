"""Chooses the seeds from pools, by BM25 plus cosine, each standardized over all the passages that were searched."""

import numpy as np
from numpy.typing import NDArray

from wellkept.search.encoder import cosines_by_signs
from wellkept.search.postgres.pool import Pool
from wellkept.search.query import K1, SUBJECT_WORTH, VECTOR_WORTH, B, Query, rarity
from wellkept.storage.postgres_setup import SIGN_BITS

# Typical of a whole space, for when a pool holds only its best passages.
_USUAL_COSINE_SPREAD, _USUAL_SATURATION = 0.1, 0.45


class Shortlist:
    """The best passages of the pools so far. `total` and `frequencies` count all that the pools stand for."""

    def __init__(self, query: Query, count: int, total: int, frequencies: NDArray[np.int64]) -> None:
        self._query, self._count, self._total = query, count, total
        self._rare, share = rarity(frequencies, total), frequencies / max(total, 1)
        self._keyword_spread = _USUAL_SATURATION * float(np.sqrt(self._rare**2 @ (share * (1 - share))))
        self._subjects = np.array(query.subjects, np.uint32)[:, None]
        self._focus = query.focus(self._rare)[:SIGN_BITS] if query.trust else None
        self._usual_length = 0.0
        self._best: dict[int, tuple[float, int]] = {}

    def add(self, pool: Pool) -> None:
        if not len(pool.ids):
            return
        scores, usable = self._scores(pool)
        if len(rows := usable.nonzero()[0]) > self._count:
            rows = rows[scores[rows] >= np.partition(scores[rows], -self._count)[-self._count]]
        # Of equals, the later passage wins.
        ranks = zip(scores[rows].tolist(), pool.ids[rows].tolist(), strict=True)
        self._best.update(zip(pool.places[rows].tolist(), ranks, strict=True))

    def places(self) -> list[int]:
        return sorted(self._best, key=self._best.__getitem__, reverse=True)[: self._count]

    def _scores(self, pool: Pool) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        whole = self._total <= len(pool.ids)
        self._usual_length = self._usual_length or max(int(pool.lengths.sum()) / len(pool.ids), 1)
        norms = K1 * (1 - B) + K1 * B / self._usual_length * pool.lengths
        keywords = pool.counts / (pool.counts + norms[:, None]) @ self._rare
        spread = keywords.std() if whole else self._keyword_spread
        scores, usable = keywords / (spread if spread > 1e-6 else 1), keywords > 0
        scores += SUBJECT_WORTH * (pool.first_words == self._subjects).any(axis=0)
        if self._focus is not None and pool.encoded.any():
            cosines = cosines_by_signs(pool.signs, self._focus)
            spread = cosines[pool.encoded].std() if whole else _USUAL_COSINE_SPREAD
            # The database sets a bit where a dimension is negative, which turns each estimate round.
            scores -= VECTOR_WORTH * self._query.trust / (spread if spread > 1e-6 else 1) * cosines * pool.encoded
            usable |= pool.encoded
        return scores, usable
