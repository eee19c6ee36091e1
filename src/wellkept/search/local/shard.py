"""The passages of one lane of one space, as arrays that catch up from the space's change sequence."""

import threading
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from wellkept.search.local.masks import NEVER, Judge, Mask, Visible
from wellkept.search.local.postings import Postings
from wellkept.storage.prepared import Prepared
from wellkept.storage.schema.columns import to_micros
from wellkept.storage.schema.passages import passages
from wellkept.types.ids import now

_KEPT_MASKS = 16
_CHANGED = Prepared(
    select(*passages.c["id", "place", "terms", "encoder", "vector"]).where(
        passages.c.org_id == bindparam("org"),
        passages.c.space_id == bindparam("space"),
        passages.c.lane == bindparam("lane"),
        passages.c.seq > bindparam("after"),
    )
)


class Shard:
    """Hold `lock` while changing it or reading its postings. Arrays are replaced when they grow, never resized."""

    def __init__(self, org_id: str, space_id: str, lane: int, generation: int, encoder_tag: int) -> None:
        self.lock = threading.Lock()
        self.generation = generation
        self.size = 0
        self.places = np.empty(0, np.int64)
        self.lengths = np.empty(0, np.float32)
        self.first_words = np.empty(0, np.uint32)
        self.moments = np.empty(0, np.int64)
        self.encoded = np.empty(0, np.bool_)
        self.signs = np.empty((0, 0), np.uint64)
        """Each vector's sign bits, a column to a passage, so that a scan runs along whole rows."""
        self.postings = Postings()
        self._expiries = np.empty(0, np.int64)
        self._row_by_id = np.empty(0, np.int32)
        """One more than the row, or zero. A space numbers its passages from one."""
        self._key = {"org": org_id, "space": space_id, "lane": lane}
        self._encoder_tag = encoder_tag
        self._seq, self._last_passage = -1, 0
        self._masks: dict[Hashable, Mask] = {}

    @property
    def nbytes(self) -> int:
        per_row = 33 + 9 * len(self._masks)
        return 6_000 + self.signs.nbytes + self.postings.nbytes + self._row_by_id.nbytes + len(self.places) * per_row

    def catch_up(self, conn: Connection, seq: int, last_passage: int) -> None:
        if seq > self._seq:
            for rows in _CHANGED.batches(conn, last_passage - self._last_passage, after=self._seq, **self._key):
                self._take(rows)
            self._seq, self._last_passage = seq, last_passage

    def visible(self, conn: Connection, judge: Judge, seq: int) -> Visible:
        mask = self._masks.pop(judge.key, None) or Mask()
        if len(mask.passes) < len(self.places):
            mask.passes = _grown(mask.passes, len(self.places))
        if seq > mask.seq:
            for rows in judge.verdicts(conn, mask.seq, self.size - mask.size):
                ids, passes, moments, expiries = np.array(list(zip(*rows, strict=True)), np.int64)
                at, known = self.rows_of(ids)
                at = at[known]
                mask.passes[at], self.moments[at], self._expiries[at] = passes[known], moments[known], expiries[known]
                mask.expires = min(mask.expires, int(expiries[passes > 0].min(initial=NEVER)))
            mask.seq, mask.size, mask.visible = seq, self.size, None
        if mask.expires != NEVER and mask.expires <= (moment := to_micros(now())):
            mask.passes &= self._expiries > moment
            mask.expires, mask.visible = int(self._expiries[mask.passes].min(initial=NEVER)), None
        if mask.visible is None or len(mask.visible.rows) != self.size:
            mask.visible = self.summarize(mask.passes[: self.size].copy())
        self._masks[judge.key] = mask
        if len(self._masks) > _KEPT_MASKS:
            del self._masks[next(iter(self._masks))]
        return mask.visible

    def summarize(self, rows: NDArray[np.bool_]) -> Visible:
        return Visible.of(rows, self.lengths[: len(rows)], self.encoded[: len(rows)])

    def rows_of(self, passage_ids: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The row of each passage, and whether it has one. The last element is always zero."""
        rows = self._row_by_id.take(passage_ids, mode="clip") if len(self._row_by_id) else np.zeros_like(passage_ids)
        return rows.astype(np.intp) - 1, rows > 0

    def _take(self, rows: Sequence[Any]) -> None:
        numbers, places, terms, encoders, vectors = zip(*rows, strict=True)
        ids = np.array(numbers, np.int64)
        at, known = self.rows_of(ids)
        if new := np.flatnonzero(~known).tolist():
            added = at[new] = np.arange(self.size, self.size + len(new))
            self._reserve(self.size + len(new), max(numbers))
            self.size += len(new)
            self._row_by_id[ids[new]] = added + 1
            lengths = self.lengths[added] = np.array([len(terms[index]) // 4 for index in new])
            held = np.frombuffer(b"".join([terms[index] for index in new]), "<u4")
            self.first_words[added] = held[lengths.cumsum() - lengths]
            self.postings.add(held, added.repeat(lengths))
        self.places[at], self.encoded[at] = places, False
        if encoded := [index for index, tag in enumerate(encoders) if tag == self._encoder_tag]:
            size = len(vectors[encoded[-1]])
            encoded = [index for index in encoded if len(vectors[index]) == size]
            signs = sign_words(np.frombuffer(b"".join([vectors[i] for i in encoded]), np.int8).reshape(-1, size))
            if len(self.signs) != signs.shape[1]:
                self.signs, self.encoded[:] = np.zeros((signs.shape[1], len(self.places)), np.uint64), False
            self.signs[:, at[encoded]], self.encoded[at[encoded]] = signs.T, True

    def _reserve(self, size: int, last_id: int) -> None:
        if last_id + 1 >= len(self._row_by_id):
            self._row_by_id = _grown(self._row_by_id, last_id + last_id // 4 + 8)
        if size > len(self.places):
            for name in ("places", "lengths", "first_words", "moments", "encoded", "signs", "_expiries"):
                setattr(self, name, _grown(getattr(self, name), size + size // 4 + 8))


def sign_words(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    packed = np.packbits(vectors > 0, axis=1)
    return _grown(packed, -(-packed.shape[1] // 8) * 8).view(np.uint64)


def _grown(array: NDArray[Any], size: int) -> NDArray[Any]:
    grown = np.zeros((*array.shape[:-1], size), array.dtype)
    grown[..., : array.shape[-1]] = array
    return grown
