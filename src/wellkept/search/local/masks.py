"""Which of a shard's rows an actor sees. The access predicate decides, so the index holds no rules of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    and_,
    bindparam,
    func,
    literal,
    select,
    type_coerce,
)

from wellkept.access.sight import granted, live, of_kinds
from wellkept.access.view import Opening
from wellkept.search.candidates import MOMENT
from wellkept.search.selection import Selection
from wellkept.storage.prepared import Prepared
from wellkept.storage.schema.entries import entries
from wellkept.storage.schema.passages import passages

NEVER = 2**63 - 1
_SAMPLE = 512
_EXPIRY = func.coalesce(type_coerce(entries.c.expires, BigInteger), NEVER)
_PASSAGES_OF_ENTRIES = entries.join(
    passages, and_(passages.c.org_id == entries.c.org_id, passages.c.entry_id == entries.c.id)
)


@dataclass(frozen=True)
class Visible:
    """Some of a shard's rows, and statistics that depend on no others."""

    rows: NDArray[np.bool_]
    count: int
    words: float
    unencoded: int
    sample: NDArray[np.intp]
    """Evenly spread rows among those that have vectors."""

    @classmethod
    def of(cls, rows: NDArray[np.bool_], lengths: NDArray[np.float32], encoded: NDArray[np.bool_]) -> "Visible":
        count, with_vectors = int(np.count_nonzero(rows)), (rows & encoded).nonzero()[0]
        words = float((lengths if count == len(rows) else lengths[rows]).sum())
        sample = with_vectors[:: len(with_vectors) // _SAMPLE + 1].copy()
        return cls(rows, count, words, count - len(with_vectors), sample)


@dataclass
class Mask:
    passes: NDArray[np.bool_] = field(default_factory=lambda: np.empty(0, np.bool_))
    seq: int = -1
    size: int = 0
    expires: int = NEVER
    """No row that passes expires before this."""
    visible: Visible | None = None


class Judge:
    """Asks the database which passages of a space pass. Actors with the same openings share the answer, by `key`."""

    def __init__(self, org_id: str, space_id: str, openings: Sequence[Opening], selection: Selection) -> None:
        self._org_id, self._space_id, self._openings = org_id, space_id, openings
        self._selection = replace(selection, space_id=None)
        self.key = (tuple(openings), self._selection)

    def verdicts(self, conn: Connection, after: int, expected: int) -> Iterator[Sequence[Any]]:
        """Batches of (passage id, passes, date, expiry), for the entries that changed since `after`."""
        if after < 0:
            return self._passing.batches(conn, expected)
        return self._changed.batches(conn, expected, after=after)

    @cached_property
    def _passing(self) -> Prepared:
        return Prepared(self._select(literal(1)).where(of_kinds(self._selection.kinds), self._passes()))

    @cached_property
    def _changed(self) -> Prepared:
        return Prepared(self._select(self._passes()).where(entries.c.seq > bindparam("after")))

    def _passes(self) -> ColumnElement[bool]:
        narrowed = self._selection.of_entries(), self._selection.of_passages()
        return and_(granted(self._org_id, self._openings), live(), *narrowed).is_(True)

    def _select(self, passes: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
        return (
            select(passages.c.id, passes, MOMENT, _EXPIRY)
            .select_from(_PASSAGES_OF_ENTRIES)
            .where(entries.c.org_id == self._org_id, entries.c.space_id == self._space_id)
        )
