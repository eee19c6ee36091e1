"""The passages of one lane of one space, as arrays that catch up from the space's change sequence."""

import threading
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Select, bindparam, select

from wellkept.search.local.postings import Postings
from wellkept.storage.schema.passages import passages
from wellkept.types.ids import now

_KEPT_MASKS = 16
_CHANGED = (
    select(*passages.c["id", "place", "terms", "encoder", "vector"])
    .where(
        passages.c.org_id == bindparam("org"),
        passages.c.space_id == bindparam("space"),
        passages.c.lane == bindparam("lane"),
        passages.c.seq > bindparam("after"),
    )
    .order_by(passages.c.id)
)


@dataclass
class _Mask:
    visible: NDArray[np.bool_]
    seq: int = -1
    expires: datetime | None = None


class Shard:
    """Hold `lock` while using it."""

    def __init__(self, org_id: str, space_id: str, lane: int, generation: int, encoder_tag: int) -> None:
        self.lock = threading.Lock()
        self.generation = generation
        self.size = 0
        self.ids = np.empty(0, np.int64)
        self.places = np.empty(0, np.int64)
        self.lengths = np.empty(0, np.float32)
        self.scales = np.empty(0, np.float32)
        """One over each vector's length, or zero where there is no vector."""
        self.vectors = np.empty((0, 0), np.int8)
        self.postings = Postings()
        self._key = {"org": org_id, "space": space_id, "lane": lane}
        self._encoder_tag = encoder_tag
        self._seq = -1
        self._masks: dict[Hashable, _Mask] = {}

    @property
    def nbytes(self) -> int:
        return 2_000 + self.vectors.nbytes + self.postings.nbytes + len(self.ids) * (24 + len(self._masks))

    def catch_up(self, conn: Connection, seq: int) -> None:
        if seq > self._seq:
            for rows in conn.execute(_CHANGED, self._key | {"after": self._seq}).partitions(20_000):
                self._take(rows)
            self._seq = seq

    def mask(self, conn: Connection, key: Hashable, judge: Select[*tuple[Any, ...]], seq: int) -> NDArray[np.bool_]:
        """Which rows pass. `judge` gives (passage id, passes, expiry) for the entries changed since :after."""
        mask = self._masks.pop(key, None)
        if mask is None or (mask.expires is not None and mask.expires <= now()):
            mask = _Mask(np.empty(0, np.bool_))
        if len(mask.visible) < len(self.ids):
            mask.visible = _grown(mask.visible, len(self.ids))
        if seq > mask.seq:
            if rows := conn.execute(judge, {"after": mask.seq}).all():
                ids, passes, expiries = zip(*rows, strict=True)
                at, known = self.rows_of(ids)
                mask.visible[at[known]] = np.array(passes, np.bool_)[known]
                ends = [end for end, passed in zip(expiries, passes, strict=True) if end and passed]
                mask.expires = min([*ends, *([mask.expires] if mask.expires else [])], default=None)
            mask.seq = seq
        self._masks[key] = mask
        if len(self._masks) > _KEPT_MASKS:
            del self._masks[next(iter(self._masks))]
        return mask.visible[: self.size]

    def rows_of(self, passage_ids: Sequence[int]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The row of each passage, and whether it has one."""
        ids = np.array(passage_ids, np.int64)
        at = self.ids[: self.size].searchsorted(ids)
        known = at < self.size
        known[known] = self.ids[at[known]] == ids[known]
        return at, known

    def _take(self, rows: Sequence[Any]) -> None:
        ids, places, terms, encoders, vectors = zip(*rows, strict=True)
        at, known = self.rows_of(ids)
        if new := np.flatnonzero(~known).tolist():
            at[new] = np.arange(self.size, self.size + len(new))
            self._reserve(self.size + len(new))
            self.size += len(new)
            lengths = np.array([len(terms[index]) // 4 for index in new])
            self.lengths[at[new]] = lengths
            self.postings.add(np.frombuffer(b"".join(terms[index] for index in new), "<u4"), at[new].repeat(lengths))
        self.ids[at], self.places[at], self.scales[at] = ids, places, 0
        if encoded := [index for index, tag in enumerate(encoders) if tag == self._encoder_tag]:
            matrix = np.frombuffer(b"".join(vectors[index] for index in encoded), np.int8).reshape(len(encoded), -1)
            if not self.vectors.shape[1]:
                self.vectors = np.zeros((len(self.ids), matrix.shape[1]), np.int8)
            self.vectors[at[encoded]] = matrix
            self.scales[at[encoded]] = 1 / np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.int32).clip(1))

    def _reserve(self, size: int) -> None:
        if size > len(self.ids):
            for name in ("ids", "places", "lengths", "scales", "vectors"):
                setattr(self, name, _grown(getattr(self, name), size + size // 4 + 8))


def _grown(array: NDArray[Any], size: int) -> NDArray[Any]:
    grown = np.zeros((size, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown
